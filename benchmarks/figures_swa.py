"""Draw figure 1 of Sharon, Brandt and Basri, and overlays like their others, with `swa-paper`."""

import numpy as np
from drawing import panels, save_figures
from matplotlib.figure import Figure
from scipy import sparse
from skimage.transform import resize

from multiseg_cli.cues.colour import grey
from multiseg_cli.engines.swa.descent import owners
from multiseg_cli.engines.swa.foot import foot_of_pixels
from multiseg_cli.engines.swa.pyramid import build_pyramid
from multiseg_cli.files.write.painting import paint_overlay
from multiseg_cli.image import Image
from multiseg_cli.image.resample import shrink, stretch
from multiseg_cli.presets import load_preset

PRESET = "swa-paper"
MEAN_ONLY = {"variance": None, "sharpening.from_level": None, "continuation": None}
SQUARE = 10
REGIONS = 8


def aggregates_against_squares(image: Image) -> Figure:
    """Means over squares blur the edges; means over as many aggregates keep them."""
    planes, parameters = grey(image), load_preset(PRESET).parameters
    squares = shrink(planes, image.valid, (image.shape[0] // SQUARE, image.shape[1] // SQUARE))[0][
        0
    ]
    pyramid = build_pyramid(foot_of_pixels(planes, image.valid, parameters), parameters)
    levels = pyramid.levels
    top = int(np.argmin([abs(np.log(len(level) / squares.size)) for level in levels]))
    means = interpolated = levels[top].measurements.mean[:, 0]
    for level in levels[top:0:-1]:
        interpolated = sparse.csr_array(level.interpolation[::-1]) @ interpolated
    painted = means[owners(levels, top, 0, parameters.sharpening)]
    pictures = {
        f"means of {squares.size} squares": stretch(squares, image.shape),
        "their bilinear interpolation": resize(squares, image.shape, order=1),
        f"means of {len(means)} aggregates (level {top})": np.append(0, painted)[pyramid.nodes],
        "their interpolation by P": np.append(0, interpolated)[pyramid.nodes],
    }
    figure, axes = panels(2, 2)
    for panel, (title, picture) in zip(axes.flat, pictures.items(), strict=True):
        panel.imshow(picture, cmap="gray", vmin=0, vmax=1)
        panel.set_title(title, fontsize=10)
    return figure


def overlays(images: list[Image]) -> Figure:
    figure, axes = panels(len(images), 3)
    for row, image in zip(axes, images, strict=True):
        row[0].imshow(grey(image)[0], cmap="gray")
        for panel, title, overrides in (
            (row[1], "the paper", {}),
            (row[2], "mean only", MEAN_ONLY),
        ):
            labels = load_preset(PRESET, overrides).segment(image).cut(REGIONS)
            panel.imshow(paint_overlay(grey(image), labels))
            panel.set_title(f"{title}, K = {REGIONS}")
    return figure


def draw(images: list[Image]) -> dict[str, Figure]:
    return {"swa-figure-1": aggregates_against_squares(images[0]), "swa-overlays": overlays(images)}


if __name__ == "__main__":
    save_figures(__doc__, draw)
