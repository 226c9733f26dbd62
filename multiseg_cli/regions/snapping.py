"""Moving the borders of a label map onto the pixels' own edges."""

import numpy as np

from multiseg_cli.arrays import Doubles, Floats, Ints, Mask
from multiseg_cli.kernels import kernel
from multiseg_cli.regions.adjacency import region_sums

SMOOTHNESS = np.float32(0.5)  # What each of the eight neighbours' labels is worth, in variances.
LEAST_VARIANCE = 1e-5
# The eight neighbours in turn; the even ones share a side with the pixel.
RING_ROWS, RING_COLUMNS = (-1, -1, 0, 1, 1, 1, 0, -1), (0, 1, 1, 1, 0, -1, -1, -1)


def describe_regions(labels: Ints, count: int, planes: Floats) -> Floats:
    """(count + 1, C + 1): each region's mean of every plane, then its total variance."""
    squares = np.einsum("chw,chw->hw", planes, planes)[None]
    return models_from_sums(region_sums(labels, count, np.concatenate([planes, squares])))


def models_from_sums(sums: Floats | Doubles) -> Floats:
    """The same, from each region's area, its sum of every plane, and their summed squares."""
    means = sums[:, 1:] / np.maximum(sums[:, :1], 1)
    means[:, -1] = np.maximum(means[:, -1] - np.square(means[:, :-1]).sum(1), 0) + LEAST_VARIANCE
    return means.astype(np.float32, order="C")


def snap(labels: Ints, planes: Floats, valid: Mask, models: Floats, keep_topology: bool) -> None:
    """Give each border pixel to the neighbouring region that it resembles most, in place.

    A border moves by at most one pixel. With ``keep_topology``, every region stays connected and
    keeps its neighbours, so a hierarchy over the regions still holds.
    """
    ring, waiting = np.empty(8, np.int32), np.empty((2, labels.shape[1] + 1), np.int32)
    _snap(labels, planes, valid, models, keep_topology, ring, waiting)


@kernel(reorder=True, borrows=True)
def _snap(
    labels: Ints,
    planes: Floats,
    valid: Mask,
    models: Floats,
    keep_topology: bool,
    ring: Ints,
    waiting: Ints,
) -> None:
    height, width = labels.shape
    listed = 0
    for y in range(-1, height):
        count = listed
        if y + 1 < height:  # Listed before this row changes, or a border could run away downward.
            listed = _list_border(labels, y + 1, valid[y + 1], waiting[~y & 1])
        for place in range(count):
            x = waiting[y & 1, place]
            framed = y == 0 or x == 0 or y == height - 1 or x == width - 1
            for i in range(8):
                v, u = y + RING_ROWS[i], x + RING_COLUMNS[i]
                outside = framed and not (0 <= v < height and 0 <= u < width)
                ring[i] = 0 if outside else labels[np.uint32(v), np.uint32(u)]
            own = labels[y, np.uint32(x)]
            best = _best_label(ring, own, planes, y, np.uint32(x), models)
            if best != own and (not keep_topology or _can_leave(ring, own, best)):
                labels[y, x] = best


@kernel(borrows=True)
def _list_border(labels: Ints, y: int, valid: Mask, found: Ints) -> np.int64:
    above, row, below = labels[max(y - 1, 0)], labels[y], labels[min(y + 1, len(labels) - 1)]
    count = np.uint64(0)
    for x in range(len(row)):
        if valid[x]:
            own, left = row[x], row[np.uint64(max(x - 1, 0))]
            right, found[count] = row[np.uint64(min(x + 1, len(row) - 1))], x
            differs = (own ^ above[x]) | (own ^ below[x]) | (own ^ left) | (own ^ right)
            count += np.uint64(differs != 0)
    return np.int64(count)


@kernel(inline=True, reorder=True, borrows=True)
def _best_label(ring: Ints, own: int, planes: Floats, y: int, x: int, models: Floats) -> int:
    best, most, tried = own, np.float32(0), own
    for side in range(0, 8, 2):
        other = ring[side]
        if (other == own) | (other == tried) | (other == 0):
            continue
        tried, votes, closer = other, np.int64(0), np.float32(0)
        mine, theirs = models[np.uint32(own)], models[np.uint32(other)]
        for i in range(8):
            votes += np.int64(ring[i] == other) - np.int64(ring[i] == own)
        for c in range(len(planes)):
            closer += (planes[c, y, x] - mine[c]) ** 2 - (planes[c, y, x] - theirs[c]) ** 2
        gain = closer / (mine[len(planes)] + theirs[len(planes)]) + SMOOTHNESS * np.float32(votes)
        best, most = (other, gain) if gain > most else (best, most)
    return best


@kernel(borrows=True)
def _can_leave(ring: Ints, own: int, new: int) -> bool:
    """True if the pixel's region stays joined around it, and still touches all that it did."""
    arcs = 0
    for side in range(0, 8, 2):
        continued = ring[side + 1] == own and ring[(side + 2) & 7] == own
        arcs += ring[side] == own and not continued
        other = ring[side]
        if (other != own) & (other != new) & (other != 0):
            touches = False
            for i in range(8):
                is_beside = (ring[(i + 1) & 7] == own) | (ring[(i + 7) & 7] == own)
                touches |= (ring[i] == other) & is_beside
            if not touches:
                return False
    return arcs == 1
