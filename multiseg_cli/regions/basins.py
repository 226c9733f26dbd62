"""Leaves from a height map."""

import numpy as np

from multiseg_cli.arrays import Floats, Ints, Mask
from multiseg_cli.kernels import kernel
from multiseg_cli.regions.grid import as_slices

MASKED = np.float32(np.inf)


def basins(height: Floats, valid: Mask, slice_gap: float = 1.0) -> tuple[Ints, int]:
    """Label the steepest-descent basins 1..n in raster order; masked pixels are 0.

    Steps go through sides, not corners. The slices of a volume are ``slice_gap`` pixels apart.
    """
    heights, inside = as_slices(height), as_slices(valid)
    labels = np.empty(inside.shape, np.int32)
    walled = np.empty((inside.shape[1] + 2, inside.shape[2] + 2), np.float32)
    for z, targets in enumerate(labels):
        walled.fill(MASKED)
        np.copyto(walled[1:-1, 1:-1], heights[z], where=inside[z])
        _step_within(walled, z * targets.size, targets)
    if len(labels) > 1:
        flat = (array.reshape(-1) for array in (height, valid, labels))
        _step_across(*flat, labels[0].size, float(slice_gap))
    return labels.reshape(valid.shape), _label_sinks(labels.reshape(-1), valid.reshape(-1))


@kernel(borrows=True)
def _step_within(walled: Floats, start: int, targets: Ints) -> None:
    """The flat index that each pixel drains to. Level ground drains toward the start."""
    height, width = targets.shape
    for y in range(height):
        above, row, below, out = walled[y], walled[y + 1], walled[y + 2], targets[y]
        for x in range(width):
            lowest, step = row[x + 1], 0
            lowest, step = (below[x + 1], width) if below[x + 1] < lowest else (lowest, step)
            lowest, step = (row[x + 2], 1) if row[x + 2] < lowest else (lowest, step)
            lowest, step = (row[x], -1) if row[x] <= lowest else (lowest, step)
            lowest, step = (above[x + 1], -width) if above[x + 1] <= lowest else (lowest, step)
            out[x] = start + y * width + x + (step if row[x + 1] < MASKED else 0)


@kernel(borrows=True)
def _step_across(height: Floats, valid: Mask, targets: Ints, area: int, gap: float) -> None:
    """Drain to the slice before or after instead, where that is steeper."""
    for i in range(len(targets)):
        if not valid[i]:
            continue
        fall, before, after = gap * (height[i] - height[targets[i]]), i - area, i + area
        if after < len(targets) and valid[after] and height[i] - height[after] > fall:
            fall, targets[i] = height[i] - height[after], after
        if before >= 0 and valid[before] and height[i] - height[before] >= fall:
            targets[i] = before


@kernel(borrows=True)
def _label_sinks(targets: Ints, valid: Mask) -> int:
    """Replace each pointer of a forest by the label of its root, in place."""
    # A few branch-free jumps shorten nearly every path, so the walks below are predictable.
    for _ in range(2):
        for i in range(len(targets)):
            targets[i] = targets[np.uint32(targets[np.uint32(targets[i])])]
    count = 0
    for i in range(len(targets)):
        if not valid[i]:
            targets[i] = -1
            continue
        node = np.uint32(i)
        while targets[node] >= 0 and targets[node] != node:
            node = np.uint32(targets[node])
        if targets[node] >= 0:
            count += 1
            targets[node] = ~count  # Complemented labels cannot be mistaken for pointers.
        label, node = targets[node], np.uint32(i)
        while targets[node] >= 0:
            following = np.uint32(targets[node])
            targets[node], node = label, following
    for i in range(len(targets)):
        targets[i] = ~targets[i]
    return count
