"""Which regions touch, and sums over regions and their borders."""

from typing import NamedTuple

import numpy as np

from multiseg_cli.arrays import Doubles, Floats, Ints
from multiseg_cli.kernels import kernel
from multiseg_cli.regions.grid import as_slices

GOLDEN_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


class Borders(NamedTuple):
    """The borders of a label map.

    ``pairs`` (E, 2) holds the two labels of each border, lower first. A crack is the side shared by
    two pixels or voxels; ``cracks`` (M, 3) holds their flat indices and the border that it lies on.
    """

    pairs: Ints
    cracks: Ints

    def lengths(self) -> Floats:
        return np.bincount(self.cracks[:, 2], minlength=len(self.pairs)).astype(np.float32)

    def sums(self, plane: Floats) -> Floats:
        """Add up, along each border, the mean of a map on the two sides of each crack."""
        return _sum_along(self.cracks, plane.reshape(-1), len(self.pairs))


def find_borders(labels: Ints, count: int) -> Borders:
    """Find the borders between the regions 1..count of a picture or volume. Label 0 has none."""
    return _group_cracks(labels, _find_cracks(as_slices(labels)), count)


def find_overlaps(labels: Ints, count: int) -> Borders:
    """Only the borders between the two slices of (2, H, W) labels, which share no label but 0."""
    places = np.flatnonzero((labels[0] != 0) & (labels[1] != 0))
    cracks = np.empty((len(places), 3), np.int32)
    cracks[:, 0], cracks[:, 1] = places, places + labels[0].size
    return _group_cracks(labels, cracks, count)


def region_sums(labels: Ints, count: int, planes: Floats) -> Doubles:
    """(count + 1, 1 + C): each label's area, then its sum of each of the C ``planes``."""
    return _sum_over(labels.reshape(-1), count, planes.reshape(len(planes), labels.size))


def _group_cracks(labels: Ints, cracks: Ints, count: int) -> Borders:
    room = 4 * count + 1  # Enough for a planar graph and a ground.
    while len(pairs := _name_borders(labels.reshape(-1), cracks, count, room)) == room:
        room *= 4
    return Borders(pairs, cracks)


@kernel
def _find_cracks(labels: Ints) -> Ints:
    depth, height, width = labels.shape
    rows = labels.reshape(depth * height, width)
    total = 0
    for y in range(len(rows)):
        total += _count_changes(rows[y], rows[y, 1:])
        total += _count_changes(rows[y], rows[min(y + 1, len(rows) - 1)])
        if y + height < len(rows):
            total += _count_changes(rows[y], rows[y + height])
    cracks = np.empty((total + 1, 3), np.int32)
    found = np.uint64(0)
    for y in range(len(rows)):
        row, start = rows[y], y * width
        found = _list_changes(row, row[1:], start, 1, cracks, found)
        if (y + 1) % height:
            found = _list_changes(row, rows[y + 1], start, width, cracks, found)
        if y + height < len(rows):
            found = _list_changes(row, rows[y + height], start, height * width, cracks, found)
    return cracks[:found]


@kernel(inline=True, borrows=True)
def _count_changes(row: Ints, other: Ints) -> int:
    total = 0
    for x in range(len(other)):
        total += row[x] != other[x]
    return total


@kernel(inline=True, borrows=True)
def _list_changes(
    row: Ints, other: Ints, start: int, step: int, cracks: Ints, found: np.uint64
) -> np.uint64:
    for x in range(len(other)):
        # Always written and only sometimes kept: a branch here would be unpredictable.
        cracks[found, 0], cracks[found, 1] = start + x, start + x + step
        found += np.uint64((row[x] != other[x]) & (row[x] != 0) & (other[x] != 0))
    return found


@kernel
def _name_borders(labels: Ints, cracks: Ints, count: int, room: int) -> Ints:
    """Fill in each crack's border through a hash table, and return the borders' labels.

    It stops once they fill the ``room``.
    """
    pairs = np.empty((room, 2), np.int32)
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
                break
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
