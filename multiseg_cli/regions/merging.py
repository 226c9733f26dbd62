"""Best-first merging of neighbouring regions, for any cost that is a function of sums.

A cost brings its own short loop::

    while True:
        for border in stale_borders(merger):
            enqueue(merger, border, cost(border))
        if not merge_cheapest(merger):
            break
"""

from typing import NamedTuple

import numpy as np

from multiseg_cli.arrays import Doubles, Floats, Ints, Longs
from multiseg_cli.kernels import kernel
from multiseg_cli.regions.hierarchy import Hierarchy

AREA, LENGTH = 0, 0  # The first column of the region sums, and of the border sums.
GONE = -1
# Entries of `Merger.counts`; the last is the region that the latest merge made.
MERGED, STALE, QUEUED, GROWN = range(4)
# All of a region's borders are rescored once it has grown this much, not at every merge, which
# would be quadratic for a background with many neighbours.
REGROWTH = 1.1
BRANCHING = 4  # Of the heap.


class Merger(NamedTuple):
    """The state of a merge. A region keeps the number of one of its leaves."""

    regions: Floats  # (n + 1, R) sums, which add when regions merge
    borders: Floats  # (E, B) sums, which add when borders merge
    ends: Ints  # (E, 2) the regions at each border; GONE once it is merged away
    perimeter: Floats  # (n + 1,) the length of each region's borders
    merges: Ints
    costs: Floats
    counts: Longs
    stale: Ints
    node: Ints  # Each region's node in the hierarchy
    scored_area: Floats
    first_side: Ints  # Side 2·border + end starts each region's linked list
    next_side: Ints
    degree: Ints
    table: Ints  # Hash chains of borders by their two ends
    next_in_table: Ints
    heap: Longs  # Cost bits above, border below: one comparison orders them, ties included
    place: Ints  # Each border's index in the heap


def start_merging(pairs: Ints, regions: Floats | Doubles, borders: Floats | Doubles) -> Merger:
    """Begin with leaves 1..n, given (n + 1, R) region sums and (E, B) sums for distinct pairs."""
    size, border_count = len(regions), len(pairs)
    merger = Merger(
        regions=np.array(regions, np.float32, order="C"),
        borders=np.array(borders, np.float32, order="C"),
        ends=np.array(pairs, np.int32, order="C"),
        perimeter=np.zeros(size, np.float32),
        merges=np.empty((size, 2), np.int32),
        costs=np.empty(size, np.float32),
        counts=np.array([0, border_count, 0, 0], np.int64),
        stale=np.arange(border_count, dtype=np.int32),
        node=np.arange(size, dtype=np.int32),
        scored_area=regions[:, AREA].astype(np.float32),
        first_side=np.full(size, GONE, np.int32),
        next_side=np.empty(2 * border_count, np.int32),
        degree=np.zeros(size, np.int32),
        table=np.full(4 << border_count.bit_length(), GONE, np.int32),
        next_in_table=np.empty(border_count, np.int32),
        heap=np.empty(border_count, np.int64),
        place=np.full(border_count, GONE, np.int32),
    )
    _link_borders(merger)
    return merger


def merged_costs(merger: Merger) -> Floats:
    """The running maximum of the costs of the merges made so far."""
    return np.maximum.accumulate(merger.costs[: merger.counts[MERGED]])


def finish_merging(merger: Merger, leaves: Ints, heights: Floats | Doubles) -> Hierarchy:
    """``heights`` is a monotone map of ``merged_costs`` into [0, 1]."""
    rising = np.maximum.accumulate(heights.astype(np.float32))  # Rounding must not undo order.
    return Hierarchy(leaves, merger.merges[: len(rising)], rising, len(merger.regions) - 1)


@kernel
def stale_borders(merger: Merger) -> Ints:
    """The borders that need a cost before the next merge."""
    return merger.stale[: merger.counts[STALE]]


@kernel(inline=True, borrows=True)
def enqueue(merger: Merger, border: int, cost: float) -> None:
    """Set a border's cost, which must not be negative."""
    key = (np.int64(np.float32(abs(cost)).view(np.int32)) << 32) | border
    if merger.place[border] == GONE:
        merger.place[border] = merger.counts[QUEUED]
        merger.counts[QUEUED] += 1
    _settle(merger.heap, merger.place, merger.counts[QUEUED], merger.place[border], key)


@kernel(inline=True, borrows=True)
def cheapest_cost(merger: Merger) -> np.float32:
    """Infinite when no border is left."""
    if merger.counts[QUEUED] == 0:
        return np.float32(np.inf)
    return np.int32(merger.heap[0] >> 32).view(np.float32)


@kernel(borrows=True)
def merge_cheapest(merger: Merger) -> bool:
    """Join the two regions at the cheapest border. Return False when no border is left."""
    merger.counts[STALE] = 0
    if merger.counts[QUEUED] == 0:
        return False
    border = merger.heap[0] & 0xFFFFFFFF
    kept, lost = merger.ends[border, 0], merger.ends[border, 1]
    if merger.degree[kept] < merger.degree[lost]:
        kept, lost = lost, kept
    step = merger.counts[MERGED]
    merger.counts[MERGED], merger.counts[GROWN] = step + 1, kept
    merger.merges[step, 0], merger.merges[step, 1] = merger.node[kept], merger.node[lost]
    merger.costs[step] = cheapest_cost(merger)
    merger.node[kept] = len(merger.regions) + step
    _add_row(merger.regions, kept, lost)
    merger.perimeter[kept] += merger.perimeter[lost] - 2 * merger.borders[border, LENGTH]
    _remove_from_table(merger, border)
    _drop(merger, border)
    _hand_over_borders(merger, kept, lost)
    if merger.regions[kept, AREA] >= REGROWTH * merger.scored_area[kept]:
        merger.scored_area[kept] = merger.regions[kept, AREA]
        _mark_all_stale(merger, kept)
    return True


@kernel(borrows=True)
def _link_borders(merger: Merger) -> None:
    for border in range(len(merger.ends)):
        _add_to_table(merger, border)
        for end in range(2):
            _add_side(merger, merger.ends[border, end], 2 * border + end)
            merger.perimeter[merger.ends[border, end]] += merger.borders[border, LENGTH]


@kernel(inline=True, borrows=True)
def _hand_over_borders(merger: Merger, kept: int, lost: int) -> None:
    side = merger.first_side[lost]
    while side != GONE:
        following, border = merger.next_side[side], side >> 1
        neighbour = merger.ends[border, 1 - (side & 1)]
        if neighbour != GONE:
            _remove_from_table(merger, border)
            twin = _find_border(merger, kept, neighbour)
            if twin == GONE:
                merger.ends[border, side & 1] = kept
                _add_to_table(merger, border)
                _add_side(merger, kept, side)
            else:
                _add_row(merger.borders, twin, border)
                _drop(merger, border)
            _mark_stale(merger, border if twin == GONE else twin)
        side = following


@kernel(inline=True, borrows=True)
def _mark_all_stale(merger: Merger, region: int) -> None:
    """Also clears the region's list of borders that are gone."""
    side = merger.first_side[region]
    merger.counts[STALE], merger.first_side[region], merger.degree[region] = 0, GONE, 0
    while side != GONE:
        following = merger.next_side[side]
        if merger.ends[side >> 1, 0] != GONE:
            _add_side(merger, region, side)
            _mark_stale(merger, side >> 1)
        side = following


@kernel(inline=True, borrows=True)
def _mark_stale(merger: Merger, border: int) -> None:
    merger.stale[merger.counts[STALE]] = border
    merger.counts[STALE] += 1


@kernel(inline=True, borrows=True)
def _add_side(merger: Merger, region: int, side: int) -> None:
    merger.next_side[side], merger.first_side[region] = merger.first_side[region], side
    merger.degree[region] += 1


@kernel(inline=True, borrows=True)
def _add_row(sums: Floats, target: int, source: int) -> None:
    into, added = sums[target], sums[source]
    for column in range(len(into)):
        into[column] += added[column]


@kernel(inline=True, borrows=True)
def _drop(merger: Merger, border: int) -> None:
    merger.ends[border, 0] = merger.ends[border, 1] = GONE
    merger.counts[QUEUED] -= 1
    size = merger.counts[QUEUED]
    if merger.place[border] < size:
        _settle(merger.heap, merger.place, size, merger.place[border], merger.heap[size])


@kernel(inline=True, borrows=True)
def _bucket(table: Ints, one: int, other: int) -> int:
    return (min(one, other) * 5 + max(one, other) * 31) & (len(table) - 1)


@kernel(inline=True, borrows=True)
def _find_border(merger: Merger, one: int, other: int) -> int:
    border = merger.table[_bucket(merger.table, one, other)]
    while border != GONE:
        a, b = merger.ends[border, 0], merger.ends[border, 1]
        if (a == one and b == other) or (a == other and b == one):
            break
        border = merger.next_in_table[border]
    return border


@kernel(inline=True, borrows=True)
def _add_to_table(merger: Merger, border: int) -> None:
    bucket = _bucket(merger.table, merger.ends[border, 0], merger.ends[border, 1])
    merger.next_in_table[border], merger.table[bucket] = merger.table[bucket], border


@kernel(inline=True, borrows=True)
def _remove_from_table(merger: Merger, border: int) -> None:
    bucket = _bucket(merger.table, merger.ends[border, 0], merger.ends[border, 1])
    before = merger.table[bucket]
    if before == border:
        merger.table[bucket] = merger.next_in_table[border]
        return
    while merger.next_in_table[before] != border:
        before = merger.next_in_table[before]
    merger.next_in_table[before] = merger.next_in_table[border]


@kernel(borrows=True)
def _settle(heap: Longs, place: Ints, size: int, index: int, key: int) -> None:
    """Put ``key`` into the hole at ``index`` and restore the heap's order."""
    while index > 0 and heap[(index - 1) // BRANCHING] > key:
        heap[index] = heap[(index - 1) // BRANCHING]
        place[heap[index] & 0xFFFFFFFF] = index
        index = (index - 1) // BRANCHING
    while BRANCHING * index + 1 < size:
        least = heap[BRANCHING * index + 1]
        for child in range(2, BRANCHING + 1):
            least = min(least, heap[min(BRANCHING * index + child, size - 1)])
        if least >= key:
            break
        below = place[least & 0xFFFFFFFF]
        heap[index], place[least & 0xFFFFFFFF] = least, index
        index = below
    heap[index], place[key & 0xFFFFFFFF] = key, index
