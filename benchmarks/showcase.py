"""Draw the README's picture: our default cuts, and the peers as `make bench` times them."""

import numpy as np
from common import FELZENSZWALB, OPENCV, PEERS, ours
from drawing import panels, save_figures
from matplotlib.figure import Figure

from multiseg_cli.files.write.painting import paint_overlay
from multiseg_cli.image import Image

SHOWN = ours(["swa", "swa-best"]) | {name: PEERS[name] for name in (FELZENSZWALB, OPENCV)}


def draw(images: list[Image]) -> dict[str, Figure]:
    figure, axes = panels(len(images), len(SHOWN))
    for row, image in zip(axes, images, strict=True):
        low, high = image.ranges[0]
        photo = np.dstack(list(np.rint(low + image.channels * (high - low)).astype(np.uint8)))
        for panel, (name, run) in zip(row, SHOWN.items(), strict=True):
            labels = run(photo)
            labels = (labels - labels.min() + 1).astype(np.int32)
            panel.imshow(paint_overlay(image.channels, labels))
            panel.set_title(f"{name}: {labels.max()} regions", fontsize=10)
    return {"comparison": figure}


if __name__ == "__main__":
    save_figures(__doc__, draw)
