"""Draw the manual's pictures: a photo and a micrograph, by us and by the timed peers."""

import numpy as np
from common import FELZENSZWALB, OPENCV, OTSU, PEERS, Segmenter, labels_of, otsu_watershed, ours
from drawing import panels, save_figures
from matplotlib.figure import Figure

from multiseg_cli import segment
from multiseg_cli.arrays import Bytes
from multiseg_cli.files.write.painting import paint_overlay
from multiseg_cli.image import Image

FOR_PHOTOS = ours(["swa", "swa-best"]) | {name: PEERS[name] for name in (FELZENSZWALB, OPENCV)}
FOR_COUNTING = ours(["swa-objects"]) | {OTSU: otsu_watershed}
POINTS = ((290, 150), (130, 250), (350, 290))  # On the sample's cup, saucer and spoon


def _pixels(image: Image) -> Bytes:
    low, high = image.ranges[0]
    return np.dstack(list(np.rint(low + image.channels * (high - low)).astype(np.uint8)))


def compare(image: Image, segmenters: dict[str, Segmenter], noun: str) -> Figure:
    figure, axes = panels(1, len(segmenters))
    for panel, (name, run) in zip(axes[0], segmenters.items(), strict=True):
        labels = run(_pixels(image)).astype(np.int32)
        if noun == "regions":  # The peers count from 0.
            labels += 1 - labels.min()
        panel.imshow(paint_overlay(image.channels, labels))
        panel.set_title(f"{name}: {labels.max()} {noun}", fontsize=10)
    return figure


def three_jobs(photo: Image, micrograph: Image) -> Figure:
    """What the README's commands give."""
    figure, [(regions, count, cutout)] = panels(1, 3)
    labels = labels_of("swa", _pixels(photo), 10)
    regions.imshow(paint_overlay(photo.channels, labels))
    regions.set_title(f"{labels.max()} regions")
    labels = labels_of("swa-objects", _pixels(micrograph))
    count.imshow(paint_overlay(micrograph.channels, labels))
    count.set_title(f"{labels.max()} nuclei")
    seeds = np.zeros(photo.shape, int)
    seeds[tuple(np.transpose(POINTS))[::-1]] = 1
    picked = segment(_pixels(photo), "swa-best").pick(seeds) == 1
    cutout.imshow(np.dstack([_pixels(photo), 255 * picked]))
    cutout.scatter(*np.transpose(POINTS), c="lime", edgecolors="black")
    cutout.set_title(f"A cut-out from {len(POINTS)} points")
    return figure


def draw(images: list[Image]) -> dict[str, Figure]:
    photo, micrograph = images
    counted = compare(micrograph, FOR_COUNTING, "objects")
    counted.set_size_inches(8, 4.2)
    return {
        "jobs": three_jobs(photo, micrograph),
        "comparison": compare(photo, FOR_PHOTOS, "regions"),
        "counting": counted,
    }


if __name__ == "__main__":
    save_figures(__doc__, draw)
