"""Which regions touch, and sums over regions and their borders."""

from typing import NamedTuple

import numpy as np

from multiseg_cli.arrays import Doubles, Floats, Ints
from multiseg_cli.kernels import kernel

GOLDEN_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


class Borders(NamedTuple):
    """The borders of a label map.

    ``pairs`` (E, 2) holds the two labels of each border, lower first. A crack is the side shared by
    two pixels; ``cracks`` (M, 3) holds their flat indices and the border that the crack lies on.
    """

    pairs: Ints
    cracks: Ints

    def lengths(self) -> Floats:
        return np.bincount(self.cracks[:, 2], minlength=len(self.pairs)).astype(np.float32)

    def sums(self, plane: Floats) -> Floats:
        """Add up, along each border, the mean of an (H, W) map on the two sides of each crack."""
        return _sum_along(self.cracks, plane.reshape(-1), len(self.pairs))


def find_borders(labels: Ints, count: int) -> Borders:
    """Find the borders between the 4-connected regions 1..count. Label 0 has none."""
    cracks = _find_cracks(labels)
    return Borders(_name_borders(labels.reshape(-1), cracks, count), cracks)


def region_sums(labels: Ints, count: int, planes: Floats) -> Doubles:
    """(count + 1, 1 + C): each label's area, then its sum of each (C, H, W) plane."""
    return _sum_over(labels.reshape(-1), count, planes.reshape(len(planes), labels.size))


@kernel
def _find_cracks(labels: Ints) -> Ints:
    height, width = labels.shape
    total = 0
    for y in range(height):
        row, below = labels[y], labels[min(y + 1, height - 1)]
        for x in range(width - 1):
            total += row[x] != row[x + 1]
        for x in range(width):
            total += row[x] != below[x]
    cracks = np.empty((total + 1, 3), np.int32)
    found = np.uint64(0)
    for y in range(height):
        row = labels[y]
        for step, other in ((1, row[1:]), (width, labels[min(y + 1, height - 1)])):
            for x in range(len(other)):
                # Always written and only sometimes kept: a branch here would be unpredictable.
                cracks[found, 0], cracks[found, 1] = y * width + x, y * width + x + step
                found += np.uint64((row[x] != other[x]) & (row[x] != 0) & (other[x] != 0))
    return cracks[:found]


@kernel
def _name_borders(labels: Ints, cracks: Ints, count: int) -> Ints:
    """Fill in each crack's border through a hash table, and return the borders' labels."""
    pairs = np.empty((4 * count + 1, 2), np.int32)  # A planar graph and a ground have no more.
    bits = int(np.log2(len(pairs))) + 3
    slots = np.full(1 << bits, -1, np.int32)
    found = 0
    for crack in cracks:
        one, other = labels[np.uint32(crack[0])], labels[np.uint32(crack[1])]
        low, high = min(one, other), max(one, other)
        slot = (np.uint64(low * (count + 1) + high) * GOLDEN_MULTIPLIER) >> np.uint64(64 - bits)
        while slots[slot] >= 0 and (pairs[slots[slot], 0] != low or pairs[slots[slot], 1] != high):
            slot = (slot + np.uint64(1)) & np.uint64(len(slots) - 1)
        if slots[slot] < 0:
            if found == len(pairs):
                raise ValueError("regions must be connected")
            slots[slot], pairs[found, 0], pairs[found, 1] = found, low, high
            found += 1
        crack[2] = slots[slot]
    return pairs[:found]


@kernel
def _sum_along(cracks: Ints, values: Floats, border_count: int) -> Floats:
    sums = np.zeros(border_count, np.float32)
    for i in range(len(cracks)):
        both = values[np.uint32(cracks[i, 0])] + values[np.uint32(cracks[i, 1])]
        sums[np.uint32(cracks[i, 2])] += np.float32(0.5) * both
    return sums


@kernel
def _sum_over(labels: Ints, count: int, planes: Floats) -> Doubles:
    sums = np.zeros((count + 1, 1 + len(planes)))
    for i in range(len(labels)):
        label = np.uint32(labels[i])
        sums[label, 0] += 1
        for c in range(len(planes)):
            sums[label, 1 + c] += planes[c, i]
    return sums
