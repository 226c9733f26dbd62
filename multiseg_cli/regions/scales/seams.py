"""One set of leaves and borders from all the patches, with the leaves that seams cut rejoined."""

import itertools
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from multiseg_cli.arrays import Doubles, Floats, Ints, Mask
from multiseg_cli.kernels import kernel
from multiseg_cli.regions.adjacency import Borders, find_overlaps
from multiseg_cli.regions.ancestry import merges_across
from multiseg_cli.regions.hierarchy import Hierarchy
from multiseg_cli.regions.scales.contours import Contours
from multiseg_cli.regions.scales.patches import REACH, Patch, border_sums


class Quilt(NamedTuple):
    """Leaves in raster order. ``tables`` give the leaf of each piece, patch by patch."""

    tables: list[Ints]
    moments: Doubles
    pairs: Ints
    sums: Floats


def sew(patches: Sequence[Patch], contours: Sequence[Contours]) -> Quilt:
    offsets = np.cumsum([0, *(len(patch.starts) for patch in patches)], dtype=np.int32)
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

    starts = np.concatenate([patch.starts for patch in patches])
    leaf_of = _number_leaves(np.concatenate(cut), starts[:, 0] << 32 | starts[:, 1])
    count = int(leaf_of.max())
    moments = _pooled(np.concatenate([patch.moments for patch in patches]), leaf_of[1:], count + 1)
    tables = [
        np.append(leaf_of[0], leaf_of[1 + start : 1 + stop])
        for start, stop in itertools.pairwise(offsets)
    ]
    ends = leaf_of[np.concatenate(pairs)]
    ends[ends[:, 0] == ends[:, 1]] = 0
    borders = find_overlaps(ends.T.copy(), count)
    rows, _, border = borders.cracks.T
    pooled = _pooled(np.concatenate(sums).take(rows, axis=0), border.copy(), len(borders.pairs))
    return Quilt(tables, moments, borders.pairs.copy(), pooled)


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
    sharers = sharers[np.argsort(overlaps.lengths(), kind="stable")]
    seen = [
        patch.tree.apart(np.column_stack([own, _last_partner(matches)[theirs]]))
        for patch, own, theirs, matches in (
            (first, one, other, sharers[:, ::-1]),
            (second, other, one, sharers),
        )
    ]
    heights = (seen[0] + seen[1]) / 2
    line = slice(first.core[axis].stop - 1, first.core[axis].stop)
    window = (first.core[0], line) if axis else (line, first.core[1])
    is_one = heights <= max(first.tree.floor, second.tree.floor)
    return pairs, border_sums(borders, heights, contours, window), is_one


def _meetings(one: Ints, other: Ints) -> tuple[Borders, Ints]:
    """Where two rows of labels are both set, and the pairs in each row's own numbers."""
    shift = one.max()
    both = np.stack([one, np.where(other, other + shift, other)])
    borders = find_overlaps(both, int(both.max()))
    return borders, borders.pairs - np.array([0, shift], np.int32)


def _last_partner(pairs: Ints) -> Ints:
    """For each label of the first column, the second column at its last row."""
    last = np.zeros(pairs[:, 0].max(initial=0) + 1, np.intp)
    np.maximum.at(last, pairs[:, 0], np.arange(len(pairs)))
    return pairs[last, 1] if len(pairs) else pairs[:, 1]


def _number_leaves(cut: Ints, starts: Ints) -> Ints:
    """Each piece's leaf, where each pair of ``cut`` is one. Entry 0 is the mask's."""
    ranks = np.zeros(len(starts) + 1, np.int32)
    ranks[1 + np.argsort(starts)] = np.arange(1, len(ranks), dtype=np.int32)
    merges, _ = merges_across(ranks[cut], len(starts))
    joined = Hierarchy(ranks, merges, np.zeros(len(merges), np.float32), len(starts))
    return joined.leaf_labels(threshold=0)[ranks]


@kernel
def _pooled(rows: NDArray[Any], groups: Ints, count: int) -> NDArray[Any]:
    sums = np.zeros((count, rows.shape[1]), rows.dtype)
    for i in range(len(rows)):
        for column in range(rows.shape[1]):
            sums[groups[i], column] += rows[i, column]
    return sums
