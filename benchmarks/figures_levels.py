"""Draw the levels of `swa-paper` on one picture, as docs/swa.md shows them."""

from drawing import panels, save_figures
from matplotlib.figure import Figure

from multiseg_cli.cues.colour import grey
from multiseg_cli.files.write.painting import paint_overlay
from multiseg_cli.image import Image
from multiseg_cli.presets import load_preset

SHOWN = (6, 8, 10)


def draw(images: list[Image]) -> dict[str, Figure]:
    describe_levels = load_preset("swa-paper").segment(images[0]).levels
    assert describe_levels is not None
    levels, planes = list(describe_levels().pictures.items()), grey(images[0])
    figure, axes = panels(1, len(SHOWN))
    figure.set_size_inches(7, 1.8)
    for panel, number in zip(axes.flat, SHOWN, strict=True):
        title, aggregates = levels[min(number, len(levels) - 1)]
        panel.imshow(paint_overlay(planes, aggregates.astype("int32")))
        panel.set_title(f"{title} aggregates", fontsize=9)
    return {"swa-levels": figure}


if __name__ == "__main__":
    save_figures(__doc__, draw)
