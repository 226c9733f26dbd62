"""Dropping the regions of a cut that are too small, too large, or cut off."""

import numpy as np

from multiseg_cli.arrays import Ints, Mask
from multiseg_cli.kernels import kernel
from multiseg_cli.regions.hierarchy import relabel
from multiseg_cli.regions.properties import areas


def drop_regions(labels: Ints, least: int, most: int | None, whole_within: Mask | None) -> Ints:
    """Give 0 to the regions whose area is out of bounds, and number the rest from 1.

    With ``whole_within``, also drop those that touch the frame or a pixel outside that mask.
    """
    sizes = areas(labels, int(labels.max()))
    kept = (sizes >= least) & (sizes <= (labels.size if most is None else most))
    if whole_within is not None:
        _clear_cut_off(labels, whole_within, kept)
    kept[0] = False
    return relabel(labels, (np.cumsum(kept) * kept).astype(np.int32))


@kernel(borrows=True)
def _clear_cut_off(labels: Ints, valid: Mask, kept: Mask) -> None:
    height, width = labels.shape
    for y in range(height):
        for x in range(width):
            inner = 0 < y < height - 1 and 0 < x < width - 1
            if not (
                inner and valid[y - 1, x] & valid[y + 1, x] & valid[y, x - 1] & valid[y, x + 1]
            ):
                kept[labels[y, x]] = False
