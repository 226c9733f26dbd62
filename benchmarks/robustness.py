"""Scores on photos that are grey, noisy or dark, and at the default cut."""

from collections.abc import Callable

import numpy as np
from common import heading, parser, read_photos, row

from multiseg_cli import segment
from multiseg_cli.arrays import Bytes
from multiseg_cli.cues.colour import LUMA
from multiseg_cli.evaluate import score_hierarchy, score_label_maps, summarise

RNG = np.random.default_rng(0)
CHANGES: dict[str, Callable[[Bytes], Bytes]] = {
    "As they are": lambda photo: photo,
    "Grey": lambda photo: np.rint(photo @ LUMA).astype(np.uint8),
    "Noise of σ 10": lambda p: np.rint(RNG.normal(p, 10)).clip(0, 255).astype(np.uint8),
    "Quarter brightness": lambda photo: np.rint(photo / 4).astype(np.uint8),
}


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("preset", nargs="?", default="swa")
    options = arguments.parse_args()
    photos, truths = read_photos(options)
    heading("Photos", "F", "Covering", "Covering with no -k")
    for name, change in CHANGES.items():
        swept, default = [], []
        for photo, truth in zip(photos, truths, strict=True):
            result = segment(change(photo), options.preset)
            assert result.hierarchy is not None
            swept.append(score_hierarchy(result.hierarchy, truth))
            default.append(score_label_maps([result.cut()], truth))
        best = summarise(swept)
        row(name, best.f_ods, best.cover_ods, summarise(default).cover_ods)


if __name__ == "__main__":
    main()
