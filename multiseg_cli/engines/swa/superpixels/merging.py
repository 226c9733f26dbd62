"""Merging that keeps regions compact and of like size at every count.

For areas a and b, centres d apart, a border of length l and mean strength e::

    cost = (ab / (a + b))^(5/4) · (1 + compactness · d² / (a + b)) · (min(a, b) / l²)^(1/4)
           · (1 + colour · ‖Δ mean colour‖ + edge · e²)

The first factor is Ward's, raised so that specks go early. The next two ask for a round union and a
long border. A merge that would make a region too large beside the mean waits, and one of a region
that has become too small goes first.
"""

import numpy as np

from multiseg_cli.arrays import Floats
from multiseg_cli.engines.swa.superpixels.leaves import COLUMN, LAB, ROW, Leaves
from multiseg_cli.engines.swa.superpixels.parameters import Superpixels
from multiseg_cli.kernels import kernel
from multiseg_cli.regions.hierarchy import Hierarchy
from multiseg_cli.regions.merging import (
    AREA,
    LENGTH,
    MERGED,
    QUEUED,
    Merger,
    cheapest_cost,
    enqueue,
    finish_merging,
    merge_cheapest,
    stale_borders,
    start_merging,
)

STRENGTH = 1  # The column of the border sums after LENGTH
CHROMA = np.float32(2)  # What a* and b* count for, beside L*
HALF_WIDTH = 16  # Regions are this wide on average at height 0.5.
# A merge waits until the cost has risen by this much at least, and at most to this times its area².
LEAST_WAIT, LONGEST_WAIT = 1.1, 1e4
# Small regions are sought whenever the mean has grown by this much, and then cost this share.
ROUND, HURRY = 1.15, np.float32(1e-3)
BORDER_BITS = 0xFFFFFFFF  # Of an entry of the heap


def merge_evenly(leaves: Leaves, rules: Superpixels) -> Hierarchy:
    """A height tells the regions' mean width."""
    pairs, borders = leaves.borders()
    merger = start_merging(pairs, leaves.sums, borders)
    area = float(leaves.sums[:, AREA].sum(dtype=float))
    weights = np.array([rules.compactness, rules.colour, rules.edge], np.float32)
    _merge_all(merger, weights, rules.smallest * area, rules.largest * area)
    widths = np.sqrt(area / (leaves.leaf_count - 1 - np.arange(merger.counts[MERGED])))
    return finish_merging(merger, leaves.labels, widths / (widths + HALF_WIDTH))


@kernel(reorder=True)
def _merge_all(merger: Merger, weights: Floats, least: float, room: float) -> None:
    """A region's area times the count of regions stays between ``least`` and ``room``."""
    floor = 0.0
    while True:
        for border in stale_borders(merger):
            haste = HURRY if _smaller_area(merger, border) < floor else np.float32(1)
            enqueue(merger, border, haste * _cost(merger, border, weights))
        count = max(len(merger.regions) - 1 - merger.counts[MERGED], 1)
        if least / count > ROUND * floor:
            floor = least / count
            _hurry(merger, weights, floor)
        while merger.counts[QUEUED] and _must_wait(merger, room):
            pass
        if not merge_cheapest(merger):
            break


@kernel(inline=True, reorder=True, borrows=True)
def _cost(merger: Merger, border: int, weights: Floats) -> np.float32:
    one, other = np.uint32(merger.ends[border, 0]), np.uint32(merger.ends[border, 1])
    a, b = merger.regions[one, AREA], merger.regions[other, AREA]
    length, unit = merger.borders[border, LENGTH], np.float32(1)
    apart = _gap(merger, one, other, ROW) + _gap(merger, one, other, COLUMN)
    chroma = _gap(merger, one, other, LAB + 1) + _gap(merger, one, other, LAB + 2)
    colour = np.sqrt(_gap(merger, one, other, LAB) + CHROMA * CHROMA * chroma)
    edge, ward = merger.borders[border, STRENGTH] / length, a * b / (a + b)
    size = ward * np.sqrt(np.sqrt(ward * min(a, b)) / length)
    shape = unit + weights[0] * apart / (a + b)
    return size * shape * (unit + weights[1] * colour + weights[2] * edge * edge)


@kernel(inline=True, reorder=True, borrows=True)
def _gap(merger: Merger, one: int, other: int, column: int) -> np.float32:
    """The squared difference of two regions' means."""
    sums = merger.regions
    gap = sums[one, column] / sums[one, AREA] - sums[other, column] / sums[other, AREA]
    return gap * gap


@kernel(inline=True, borrows=True)
def _smaller_area(merger: Merger, border: int) -> np.float32:
    ends = merger.ends[border]
    return min(merger.regions[ends[0], AREA], merger.regions[ends[1], AREA])


@kernel(reorder=True, borrows=True)
def _hurry(merger: Merger, weights: Floats, floor: float) -> None:
    """A cheaper border moves toward the heap's start, so the walk misses none."""
    for place in range(merger.counts[QUEUED]):
        border = merger.heap[place] & BORDER_BITS
        if _smaller_area(merger, border) < floor:
            enqueue(merger, border, HURRY * _cost(merger, border, weights))


@kernel(inline=True, borrows=True)
def _must_wait(merger: Merger, room: float) -> bool:
    """Put off the cheapest merge if its region, times the count that it leaves, exceeds ``room``.

    Where a mask leaves no other merge, the waits run out, and the smallest unions go first.
    """
    border, cost = merger.heap[0] & BORDER_BITS, cheapest_cost(merger)
    ends, left = merger.ends[border], len(merger.regions) - 2 - merger.counts[MERGED]
    area = merger.regions[ends[0], AREA] + merger.regions[ends[1], AREA]
    excess, latest = float(area) * left / room, np.float32(LONGEST_WAIT * area * area)
    if excess <= 1 or cost >= latest:
        return False
    enqueue(merger, border, min(np.float32(cost * excess * LEAST_WAIT), latest))
    return True
