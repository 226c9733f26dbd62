"""One set of leaves and borders from all the patches, with the leaves that seams cut rejoined."""

import itertools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from multiseg_cli.arrays import Doubles, Floats, Ints, Longs, Mask
from multiseg_cli.kernels import kernel
from multiseg_cli.regions.adjacency import Borders, find_overlaps
from multiseg_cli.regions.grouping import add_up, join_pairs
from multiseg_cli.regions.scales.contours import Contours
from multiseg_cli.regions.scales.patches import FIRST, MIDDLE, REACH, Patch, border_sums
from multiseg_cli.regions.scales.starkness import starkness

# A leaf that one tile sees whole is rejoined, unless the other parts it at this height.
MOST_DISPUTED = 0.25


class Quilt(NamedTuple):
    """Leaves in raster order. ``tables`` give the leaf of each piece, patch by patch.

    The rest is as in a patch, but ``moments`` and ``middles`` have a row 0 for the mask.
    """

    tables: list[Ints]
    moments: Floats
    middles: Ints
    pairs: Ints
    sums: Floats


def sew(patches: Sequence[Patch], contours: Sequence[Contours]) -> Quilt:
    offsets = np.cumsum([0, *(len(patch.places) for patch in patches)], dtype=np.int32)
    pairs = [patch.pairs + offset for patch, offset in zip(patches, offsets, strict=False)]
    sums, cut = [patch.sums for patch in patches], [np.empty((0, 2), np.int32)]
    at_corner = {(p.core[0].start, p.core[1].start): i for i, p in enumerate(patches)}
    for i, patch in enumerate(patches):
        rows, columns = patch.core
        for axis, corner in enumerate([(rows.stop, columns.start), (rows.start, columns.stop)]):
            if (j := at_corner.get(corner)) is not None:
                across, seam_sums, is_one = _seam(patch, patches[j], axis, contours)
                pairs.append(across + offsets[[i, j]])
                sums.append(seam_sums)
                cut.append(pairs[-1][is_one])

    places = np.concatenate([patch.places for patch in patches])
    moments = np.concatenate([patch.moments for patch in patches])
    leaf_of = _number_leaves(np.concatenate(cut), places[:, FIRST] @ np.array([1 << 32, 1]))
    count = int(leaf_of.max())
    middles = np.zeros((count + 1, 2), np.int32)
    middles[1:] = places[_heaviest(leaf_of[1:], moments[:, 0].copy(), count + 1)[1:], MIDDLE]
    tables = [
        np.append(leaf_of[0], leaf_of[1 + start : 1 + stop])
        for start, stop in itertools.pairwise(offsets)
    ]
    ends = leaf_of[np.concatenate(pairs)]
    ends[ends[:, 0] == ends[:, 1]] = 0
    borders = find_overlaps(ends.T.copy(), count)
    rows, _, border = borders.cracks.T
    pooled = add_up(border, np.concatenate(sums).take(rows, axis=0))
    return Quilt(tables, add_up(leaf_of[1:], moments, 1), middles, borders.pairs.copy(), pooled)


def _seam(
    first: Patch, second: Patch, axis: int, contours: Sequence[Contours]
) -> tuple[Ints, Floats, Mask]:
    """The pairs of pieces that meet, their borders' sums, and which of them are one leaf.

    Two tiles may set an edge a pixel apart, so neither is asked about the crack itself. Each says
    how far apart its own leaf is from the one that best matches the other's.
    """
    near, far = first.sides[axis][1], second.sides[axis][0]
    assert near is not None and far is not None
    borders, pairs = _meetings(near.pieces, far.pieces)
    places = np.empty(len(pairs), np.int32)
    places[borders.cracks[:, 2]] = borders.cracks[:, 0]
    one, other = near.band[REACH - 1, places], far.band[REACH, places]

    overlaps, sharers = _meetings(near.band.reshape(-1), far.band.reshape(-1))
    shared, seen = overlaps.lengths().astype(float), []
    for side, (patch, own, theirs) in enumerate([(first, one, other), (second, other, one)]):
        best = _heaviest(sharers[:, 1 - side].copy(), shared, int(sharers.max(initial=0)) + 1)
        seen.append(patch.tree.apart(np.column_stack([own, sharers[best[theirs], side]])))
    heights = (seen[0] + seen[1]) / 2
    line = slice(first.core[axis].stop - 1, first.core[axis].stop)
    window = (first.core[0], line) if axis else (line, first.core[1])
    is_one = heights <= max(first.tree.floor, second.tree.floor)
    is_one |= (np.minimum(*seen) == 0) & (np.maximum(*seen) < MOST_DISPUTED)
    stark = starkness(first.moments, second.moments, pairs)
    return pairs, border_sums(borders, heights, stark, contours, window), is_one


def _meetings(one: Ints, other: Ints) -> tuple[Borders, Ints]:
    """Where two rows of labels are both set, and the pairs in each row's own numbers."""
    shift = one.max()
    both = np.stack([one, np.where(other, other + shift, other)])
    borders = find_overlaps(both, int(both.max()))
    return borders, borders.pairs - np.array([0, shift], np.int32)


def _number_leaves(cut: Ints, starts: Longs) -> Ints:
    """Each piece's leaf, where each pair of ``cut`` is one. Entry 0 is the mask's."""
    ranks = np.zeros(len(starts) + 1, np.int32)
    ranks[1 + np.argsort(starts)] = np.arange(1, len(ranks), dtype=np.int32)
    return join_pairs(ranks[cut], len(starts))[0][ranks]


@kernel
def _heaviest(groups: Ints, weights: Doubles, count: int) -> Ints:
    """The row of the greatest weight in each group."""
    rows, most = np.zeros(count, np.int32), np.zeros(count)
    for i, group in enumerate(groups):
        if weights[i] > most[group]:
            rows[group], most[group] = i, weights[i]
    return rows
