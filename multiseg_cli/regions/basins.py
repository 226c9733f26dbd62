"""Leaves from a height map."""

import numpy as np

from multiseg_cli.arrays import Floats, Ints, Mask
from multiseg_cli.kernels import kernel

MASKED = np.float32(np.inf)


def basins(height: Floats, valid: Mask) -> tuple[Ints, int]:
    """Label the 4-connected steepest-descent basins 1..n in raster order; masked pixels are 0."""
    walled = np.full((valid.shape[0] + 2, valid.shape[1] + 2), MASKED)
    np.copyto(walled[1:-1, 1:-1], height, where=valid)
    labels = _steepest_steps(walled)
    return labels, _label_sinks(labels.reshape(-1), valid.reshape(-1))


@kernel
def _steepest_steps(walled: Floats) -> Ints:
    """The flat index that each pixel drains to. Level ground drains toward the start."""
    height, width = walled.shape[0] - 2, walled.shape[1] - 2
    targets = np.empty((height, width), np.int32)
    for y in range(height):
        above, row, below, out = walled[y], walled[y + 1], walled[y + 2], targets[y]
        for x in range(width):
            lowest, step = row[x + 1], 0
            lowest, step = (below[x + 1], width) if below[x + 1] < lowest else (lowest, step)
            lowest, step = (row[x + 2], 1) if row[x + 2] < lowest else (lowest, step)
            lowest, step = (row[x], -1) if row[x] <= lowest else (lowest, step)
            lowest, step = (above[x + 1], -width) if above[x + 1] <= lowest else (lowest, step)
            out[x] = y * width + x + (step if row[x + 1] < MASKED else 0)
    return targets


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
