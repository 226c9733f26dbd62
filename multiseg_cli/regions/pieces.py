"""The pieces of a picture's or a volume's labels, connected through sides and not corners."""

import numpy as np

from multiseg_cli.arrays import Ints
from multiseg_cli.kernels import kernel
from multiseg_cli.regions.grid import as_slices


def label_pieces(labels: Ints) -> tuple[Ints, Ints]:
    """Number the pieces in raster order, keeping 0. Also return each piece's label."""
    pieces = np.empty(labels.shape, np.int32)
    label_of_piece = np.zeros(_number_pieces(as_slices(labels), pieces.reshape(-1)) + 1, np.int32)
    label_of_piece[pieces] = labels
    return pieces, label_of_piece


@kernel(inline=True)
def find_root(parents: Ints, node: int) -> int:
    while parents[node] != node:
        parents[node] = parents[parents[node]]
        node = parents[node]
    return node


@kernel(inline=True)
def _unite(parents: Ints, one: int, other: int) -> None:
    a, b = find_root(parents, one), find_root(parents, other)
    parents[max(a, b)] = min(a, b)


@kernel
def _number_pieces(labels: Ints, parents: Ints) -> int:
    """Each pixel's entry of ``parents`` points to an earlier one, until it is numbered."""
    depth, height, width = labels.shape
    for z in range(depth):
        for y in range(height):
            row, above, before = labels[z, y], labels[z, y - 1], labels[z - 1, y]
            for x in range(width):
                here = (z * height + y) * width + x
                parents[here] = parents[here - 1] if x > 0 and row[x - 1] == row[x] else here
                if y > 0 and above[x] == row[x]:
                    _unite(parents, here, here - width)
                if z > 0 and before[x] == row[x]:
                    _unite(parents, here, here - height * width)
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
    flat = leaves.reshape(-1)
    for i in range(len(flat)):
        old = np.uint32(flat[i])
        if numbers[old] == 0 and old != 0:
            seen += 1
            numbers[old] = seen
        flat[i] = numbers[old]
    return numbers
