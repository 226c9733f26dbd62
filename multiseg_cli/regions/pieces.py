"""The 4-connected pieces of a label map."""

import numpy as np

from multiseg_cli.arrays import Ints
from multiseg_cli.kernels import kernel


def label_pieces(labels: Ints) -> tuple[Ints, Ints]:
    """Number the pieces in raster order, keeping 0. Also return each piece's label."""
    pieces = np.empty(labels.shape, np.int32)
    label_of_piece = np.zeros(_number_pieces(labels, pieces) + 1, np.int32)
    label_of_piece[pieces] = labels
    return pieces, label_of_piece


@kernel(inline=True)
def find_root(parents: Ints, node: int) -> int:
    while parents[node] != node:
        parents[node] = parents[parents[node]]
        node = parents[node]
    return node


@kernel
def _number_pieces(labels: Ints, pieces: Ints) -> int:
    height, width = labels.shape
    parents = pieces.reshape(-1)  # Each pixel points to an earlier one, until it is numbered.
    for y in range(height):
        for x in range(width):
            here = y * width + x
            continues = x > 0 and labels[y, x - 1] == labels[y, x]
            parents[here] = parents[here - 1] if continues else here
            if y > 0 and labels[y - 1, x] == labels[y, x]:
                a, b = find_root(parents, here), find_root(parents, here - width)
                parents[max(a, b)] = min(a, b)
    count = 0
    for here, label in enumerate(labels.reshape(-1)):
        if label == 0:
            parents[here] = 0
        elif parents[here] == here:
            count += 1
            parents[here] = count
        else:
            parents[here] = parents[parents[here]]
    return count


@kernel
def number_in_raster_order(leaves: Ints, count: int) -> Ints:
    """Renumber in place, and return each old number's new one."""
    numbers, seen = np.zeros(count + 1, np.int32), 0
    for row in leaves:
        for x in range(len(row)):
            old = np.uint32(row[x])
            if numbers[old] == 0 and old != 0:
                seen += 1
                numbers[old] = seen
            row[x] = numbers[old]
    return numbers
