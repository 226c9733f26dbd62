"""Finish a largest matching in a few sweeps, after Hopcroft and Karp (1973).

A search from each unpaired pixel in turn crosses a crowded picture once for each of them. Here one
sweep finds every pixel's distance from a spare one, and all unpaired pixels then walk downhill.

Pixels are indices into a rising list of flat positions, and ``rank`` counts those before each
position, so a row of the disc is a range. ``skip`` leads from each pixel to the next unvisited one.
"""

import numpy as np

from multiseg_cli.arrays import Ints, Longs
from multiseg_cli.kernels import kernel

# Distances are told apart modulo this. A step to a wrong distance only makes a path longer.
CLASSES = 3
SEEKERS_PER_SPARE = 4


@kernel
def complete_matching(
    found: Longs, drawn: Longs, partner: Longs, found_rank: Ints, drawn_rank: Ints, rows: Longs
) -> None:
    """Add pairs to ``partner``, which holds each found pixel's drawn position or −1."""
    mate = np.full(len(drawn), -1, np.int64)
    for pixel in range(len(found)):
        if partner[pixel] >= 0:
            mate[drawn_rank[partner[pixel]]] = pixel
    seekers = np.flatnonzero(mate < 0)
    path = np.empty((len(found) + 1, 3), np.int64)
    while len(seekers):
        skips, distance, is_whole = _sweep(
            found, drawn, partner, mate, drawn_rank, rows, len(seekers)
        )
        reached = seekers[distance[seekers] >= 0]
        if is_whole:  # With no path now, the others will never have one.
            seekers = reached
        for seeker in reached[np.argsort(distance[reached], kind="mergesort")]:
            _descend(
                seeker, drawn, partner, mate, found_rank, drawn_rank, rows, skips, distance, path
            )
        seekers = seekers[mate[seekers] < 0]


@kernel
def _sweep(
    found: Longs, drawn: Longs, partner: Longs, mate: Longs, rank: Ints, rows: Longs, seekers: int
) -> tuple[Ints, Ints, bool]:
    """Search outwards from the spare found pixels, until enough of the seekers are reached.

    Return a ``skip`` over the found pixels of each class of distance, each drawn pixel's distance
    or −1, and whether the search ran to its end.
    """
    skips = np.empty((CLASSES, len(found) + 1), np.int32)
    for row in skips:
        for pixel in range(len(row)):
            row[pixel] = min(pixel + 1, len(found))
    skip = np.arange(len(drawn) + 1, dtype=np.int32)
    distance = np.full(len(drawn), -1, np.int32)
    queue = np.empty(len(found), np.int64)
    tail = 0
    for pixel in range(len(found)):
        queue[tail] = pixel
        tail += partner[pixel] < 0
    head, seekers = 0, min(seekers, SEEKERS_PER_SPARE * tail)
    while head < tail and seekers > 0:
        pixel = queue[head]
        head += 1
        steps = 0 if partner[pixel] < 0 else distance[rank[partner[pixel]]] + 1
        skips[steps % CLASSES, pixel] = pixel
        reached, row = _visit_next(found[pixel], 0, skip, rank, rows)
        while reached >= 0:
            distance[reached] = steps
            if mate[reached] < 0:
                seekers -= 1
            else:
                queue[tail] = mate[reached]
                tail += 1
            reached, row = _visit_next(found[pixel], row, skip, rank, rows)
    return skips, distance, head == tail


@kernel(borrows=True)
def _descend(
    seeker: int,
    drawn: Longs,
    partner: Longs,
    mate: Longs,
    found_rank: Ints,
    drawn_rank: Ints,
    rows: Longs,
    skips: Ints,
    distance: Ints,
    path: Longs,
) -> None:
    """Walk to a spare pixel and shift the pairs on the way.

    Each entry of ``path`` is a drawn pixel, the row that its search is at, and the pixel it takes.
    """
    depth = 0
    path[0, 0], path[0, 1] = seeker, 0
    while depth >= 0:
        pixel = path[depth, 0]
        skip = skips[distance[pixel] % CLASSES]
        taken, row = _visit_next(drawn[pixel], path[depth, 1], skip, found_rank, rows)
        path[depth, 1], path[depth, 2] = row, taken
        if taken < 0:
            depth -= 1
        elif partner[taken] >= 0:
            depth += 1
            path[depth, 0], path[depth, 1] = drawn_rank[partner[taken]], 0
        else:
            for i in range(depth + 1):
                mate[path[i, 0]], partner[path[i, 2]] = path[i, 2], drawn[path[i, 0]]
            return


@kernel(inline=True, borrows=True)
def _visit_next(
    centre: int, first_row: int, skip: Ints, rank: Ints, rows: Longs
) -> tuple[int, int]:
    """Return an unvisited pixel in the disc, or −1, and the row to go on from."""
    for row in range(first_row, len(rows)):
        middle, half = centre + rows[row, 1], rows[row, 2]
        pixel, stop = rank[np.uint64(middle - half)], rank[np.uint64(middle + half + 1)]
        while pixel < stop:
            following = skip[np.uint64(pixel)]
            if following == pixel:
                skip[np.uint64(pixel)] = pixel + 1
                return pixel, row
            skip[np.uint64(pixel)] = skip[np.uint64(following)]
            pixel = skip[np.uint64(following)]
    return -1, len(rows)
