"""The 4-connected pieces of a label map, and the borders between labels."""

import numpy as np

from multiseg_cli.arrays import Ints, Longs
from multiseg_cli.kernels import kernel


def label_pieces(labels: Ints) -> tuple[Ints, Ints]:
    """Number the pieces in raster order, keeping 0. Also return each piece's label."""
    pieces = np.empty(labels.shape, np.int32)
    label_of_piece = np.zeros(_number_pieces(labels, pieces) + 1, np.int32)
    label_of_piece[pieces] = labels
    return pieces, label_of_piece


def borders_by_length(labels: Ints) -> Ints:
    """The (n, 2) pairs of labels that touch, longest border first. The mask touches nothing."""
    keys = np.empty(_list_cracks(labels, np.empty(0, np.int64)), np.int64)
    _list_cracks(labels, keys)
    keys, lengths = np.unique(keys, return_counts=True)
    keys = keys[np.argsort(-lengths, kind="stable")]
    return np.stack([keys >> 32, keys & 0xFFFFFFFF], axis=1).astype(np.int32)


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
def _list_cracks(labels: Ints, keys: Longs) -> int:
    """Count the pixel sides between two labels and, given room, write each one's pair."""
    height, width = labels.shape
    count = 0
    for y in range(height):
        for x in range(width):
            a = labels[y, x]
            for b in (labels[y, min(x + 1, width - 1)], labels[min(y + 1, height - 1), x]):
                if a != b and a != 0 and b != 0:
                    if len(keys):
                        keys[count] = np.int64(min(a, b)) << 32 | max(a, b)
                    count += 1
    return count
