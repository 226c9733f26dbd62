"""Dropping the regions of a cut that are too small, too large, or cut off."""

import numpy as np

from multiseg_cli.arrays import Ints, Mask
from multiseg_cli.image.rasters import Array, strips
from multiseg_cli.kernels import kernel
from multiseg_cli.regions.grid import as_slices
from multiseg_cli.regions.hierarchy import relabel
from multiseg_cli.regions.properties import areas


def drop_regions(labels: Ints, least: int, most: int | None, whole_within: Array | None) -> Ints:
    """Give 0 to the regions whose area is out of bounds, and number the rest from 1.

    With ``whole_within``, also drop those that touch the frame or a pixel outside that mask. The
    first and last slices of a volume are part of its frame.
    """
    sizes = areas(labels, int(labels.max()))
    kept = (sizes >= least) & (sizes <= (labels.size if most is None else most))
    if whole_within is not None:
        for rows, valid, own in strips(whole_within, halo=1):
            judged = np.zeros(valid.shape, np.int32)  # To the kernel, the halo is on the frame.
            judged[own] = labels[rows]
            _clear_cut_off(as_slices(judged), as_slices(valid), kept)
    kept[0] = False
    return relabel(labels, (np.cumsum(kept) * kept).astype(np.int32))


@kernel(borrows=True)
def _clear_cut_off(labels: Ints, valid: Mask, kept: Mask) -> None:
    depth, height, width = labels.shape
    for z in range(depth):
        plane, before, after = valid[z], valid[max(z - 1, 0)], valid[min(z + 1, depth - 1)]
        is_inner = 0 < z < depth - 1 or depth == 1
        for y in range(height):
            for x in range(width):
                if not (
                    is_inner
                    and 0 < y < height - 1
                    and 0 < x < width - 1
                    and plane[y - 1, x] & plane[y + 1, x] & plane[y, x - 1] & plane[y, x + 1]
                    and before[y, x] & after[y, x]
                ):
                    kept[labels[z, y, x]] = False
