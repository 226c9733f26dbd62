"""Draw the README's pictures: a photo and a micrograph, by us and by the timed peers."""

import numpy as np
from common import FELZENSZWALB, OPENCV, OTSU, PEERS, Segmenter, otsu_watershed, ours
from drawing import panels, save_figures
from matplotlib.figure import Figure

from multiseg_cli.files.write.painting import paint_overlay
from multiseg_cli.image import Image

FOR_PHOTOS = ours(["swa", "swa-best"]) | {name: PEERS[name] for name in (FELZENSZWALB, OPENCV)}
FOR_COUNTING = ours(["swa-objects"]) | {OTSU: otsu_watershed}


def compare(image: Image, segmenters: dict[str, Segmenter], noun: str) -> Figure:
    figure, axes = panels(1, len(segmenters))
    low, high = image.ranges[0]
    picture = np.dstack(list(np.rint(low + image.channels * (high - low)).astype(np.uint8)))
    for panel, (name, run) in zip(axes[0], segmenters.items(), strict=True):
        labels = run(picture).astype(np.int32)
        if noun == "regions":  # The peers count from 0.
            labels += 1 - labels.min()
        panel.imshow(paint_overlay(image.channels, labels))
        panel.set_title(f"{name}: {labels.max()} {noun}", fontsize=10)
    return figure


def draw(images: list[Image]) -> dict[str, Figure]:
    photo, micrograph = images
    counted = compare(micrograph, FOR_COUNTING, "objects")
    counted.set_size_inches(8, 4.2)
    return {"comparison": compare(photo, FOR_PHOTOS, "regions"), "counting": counted}


if __name__ == "__main__":
    save_figures(__doc__, draw)
