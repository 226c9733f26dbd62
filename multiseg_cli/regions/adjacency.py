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
    room = 4 * int(count) + 1  # Enough for a planar graph and a ground.
    while True:
        bits = room.bit_length() + 2
        slots, pairs = np.full(1 << bits, -1, np.int32), np.empty((room, 2), np.int32)
        found = _name_borders(labels.reshape(-1), cracks, count, bits, slots, pairs)
        if found < room:
            return Borders(pairs[:found], cracks)
        room *= 4


def _find_cracks(labels: Ints) -> Ints:
    flat, (_, height, width) = labels.reshape(-1), labels.shape
    steps = (1, width, height * width) if flat.size else ()
    most = sum(np.count_nonzero(flat[step:] != flat[:-step]) for step in steps)
    cracks = np.empty((most + 1, 3), np.int32)
    return cracks[: _list_cracks(flat, *labels.shape, cracks)]


@kernel(borrows=True)
def _list_cracks(labels: Ints, depth: int, height: int, width: int, cracks: Ints) -> np.uint64:
    """Row by row: along it, to the row below, and to the next slice."""
    found = np.uint64(0)
    for y in range(depth * height):
        for axis in range(3):
            if axis == 0:
                step, length = 1, width - 1
            elif axis == 1:
                step, length = width, width if (y + 1) % height else 0
            else:
                step, length = height * width, width if y < (depth - 1) * height else 0
            found = _list_changes(labels, y * width, length, step, cracks, found)
    return found


@kernel(borrows=True)
def _list_changes(
    labels: Ints, start: int, length: int, step: int, cracks: Ints, found: np.uint64
) -> np.uint64:
    row, other = labels[start : start + length], labels[start + step :]
    for x in range(len(row)):
        # Always written and only sometimes kept: a branch here would be unpredictable.
        cracks[found, 0], cracks[found, 1] = start + x, start + x + step
        found += np.uint64((row[x] != other[x]) & (row[x] != 0) & (other[x] != 0))
    return found


@kernel(borrows=True)
def _name_borders(
    labels: Ints, cracks: Ints, count: int, bits: int, slots: Ints, pairs: Ints
) -> int:
    """Fill in each crack's border through a hash table, and count the borders' ``pairs`` of labels.

    It stops once those are full.
    """
    found = 0
    for i in range(len(cracks)):
        one, other = labels[np.uint32(cracks[i, 0])], labels[np.uint32(cracks[i, 1])]
        low, high = min(one, other), max(one, other)
        slot = (np.uint64(low * (count + 1) + high) * GOLDEN_MULTIPLIER) >> np.uint64(64 - bits)
        while slots[slot] >= 0 and (pairs[slots[slot], 0] != low or pairs[slots[slot], 1] != high):
            slot = (slot + np.uint64(1)) & np.uint64(len(slots) - 1)
        if slots[slot] < 0:
            if found == len(pairs):
                break
            slots[slot], pairs[found, 0], pairs[found, 1] = found, low, high
            found += 1
        cracks[i, 2] = slots[slot]
    return found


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
