"""Where each region of a volume lies. Row i is label i, and row 0 means nothing."""

from typing import NamedTuple

import numpy as np

from multiseg_cli.arrays import Doubles, Ints, Mask
from multiseg_cli.kernels import kernel
from multiseg_cli.regions.properties import areas


class Extents(NamedTuple):
    """Places are (z, y, x) of voxel centres, from 0. ``stop`` is one past the last."""

    centroid: Doubles
    start: Ints
    stop: Ints
    touches_frame: Mask


def measure_extents(labels: Ints, count: int) -> Extents:
    """The first and last slices are part of the frame, unless they are the same."""
    sums, stop = np.zeros((count + 1, 3)), np.zeros((count + 1, 3), np.int32)
    start = np.full((count + 1, 3), labels.shape, np.int32)
    _add_runs(labels, sums, start, stop)
    at_ends = ((start == 0) | (stop == labels.shape))[:, int(len(labels) == 1) :]
    centroid = sums / np.maximum(areas(labels, count), 1)[:, np.newaxis]
    return Extents(centroid, start, stop, np.asarray(at_ends.any(axis=1)))


@kernel(borrows=True)
def _add_runs(labels: Ints, sums: Doubles, start: Ints, stop: Ints) -> None:
    depth, height, width = labels.shape
    for z in range(depth):
        for y in range(height):
            row, first = labels[z, y], 0
            for end in range(1, width + 1):
                if end < width and row[end] == row[first]:
                    continue
                label, lows, highs = row[first], (z, y, first), (z + 1, y + 1, end)
                for axis in range(3):
                    sums[label, axis] += (end - first) * (lows[axis] + highs[axis] - 1) / 2
                    start[label, axis] = min(start[label, axis], lows[axis])
                    stop[label, axis] = max(stop[label, axis], highs[axis])
                first = end
