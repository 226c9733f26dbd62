"""A least region size that holds on the final labels.

Only an island that the mask cuts off, or a whole image, can stay smaller: it has no neighbour.
"""

import numpy as np

from multiseg_cli.arrays import Ints, Longs, Mask
from multiseg_cli.image.rasters import Array, map_strips
from multiseg_cli.kernels import kernel
from multiseg_cli.regions.adjacency import find_borders
from multiseg_cli.regions.ancestry import joining_merge, link_leaves, merges_across
from multiseg_cli.regions.grouping import join_pairs
from multiseg_cli.regions.hierarchy import Hierarchy, relabel
from multiseg_cli.regions.pieces import find_root, label_pieces
from multiseg_cli.regions.properties import areas


def prune_hierarchy(hierarchy: Hierarchy, min_size: int) -> Hierarchy:
    """Make every merge that has a small side part of the leaves, and keep the others.

    The small side joins the leaf across the longest border of that merge, so leaves stay connected,
    and large regions still part in the same order at the same heights.
    """
    merges, leaf_count = hierarchy.merges, hierarchy.leaf_count
    bridges = _bridges(merges, leaf_count, _borders_by_length(hierarchy.leaves))
    sizes = areas(hierarchy.leaves, leaf_count)
    kept = _has_two_large_sides(merges, sizes, min(min_size, hierarchy.leaves.size + 1))
    new_leaf, _ = join_pairs(bridges[~kept], leaf_count)
    new_count = int(new_leaf.max())
    new_merges, _ = merges_across(new_leaf[bridges[kept]], new_count)
    leaves = relabel(hierarchy.leaves, new_leaf)
    return Hierarchy(leaves, new_merges, hierarchy.heights[kept], new_count)


def absorb_small_pieces(labels: Ints, min_size: int) -> Ints:
    """Give each small 4-connected piece to a neighbour, longest border first, and renumber."""
    pieces, label_of_piece = label_pieces(labels)
    sizes = areas(pieces, len(label_of_piece) - 1)
    owners = _absorb(_borders_by_length(pieces), sizes, min(min_size, labels.size + 1))
    return relabel(pieces, _renumber(label_of_piece[owners]))


def _borders_by_length(labels: Array) -> Ints:
    """The (n, 2) pairs of labels that touch, longest border first."""

    def of_strip(rows: slice) -> tuple[Ints, Ints]:
        pieces, label_of_piece = label_pieces(labels[rows.start : rows.stop + 1])
        pairs, cracks = find_borders(pieces, len(label_of_piece) - 1)
        is_own = cracks[:, 0] < (rows.stop - rows.start) * pieces[0].size
        lengths = np.bincount(cracks[is_own, 2], minlength=len(pairs)).astype(np.int32)
        return np.sort(label_of_piece[pairs], axis=1), lengths

    pairs, lengths = map(np.concatenate, zip(*map_strips(of_strip, labels.shape), strict=True))
    _, first, which = np.unique(pairs.view(np.int64)[:, 0], return_index=True, return_inverse=True)
    return pairs[first[np.lexsort((first, -np.bincount(which, lengths)))]]


def _renumber(groups: Ints) -> Ints:
    """Number the groups by first appearance. Entry 0, the mask, is alone in its group."""
    _, first, inverse = np.unique(groups, return_index=True, return_inverse=True)
    return np.argsort(np.argsort(first)).astype(np.int32)[inverse]


@kernel
def _bridges(merges: Ints, leaf_count: int, borders: Ints) -> Ints:
    """For each merge, a leaf of either side: the pair with the longest border, if any touch."""
    links = link_leaves(merges, leaf_count)
    bridges = np.empty((len(merges) + 1, 2), np.int32)  # The last row takes what never joins.
    for leaf in range(leaf_count + 1):
        bridges[links[leaf, 1], 0], bridges[links[leaf, 1], 1] = leaf, links[leaf, 0]
    for i in range(len(borders) - 1, -1, -1):
        merge = joining_merge(links, borders[i, 0], borders[i, 1])
        bridges[merge, 0], bridges[merge, 1] = borders[i, 0], borders[i, 1]
    return bridges[:-1]


@kernel
def _has_two_large_sides(merges: Ints, leaf_sizes: Longs, min_size: int) -> Mask:
    sizes = np.empty(len(leaf_sizes) + len(merges), np.int64)
    for leaf in range(len(leaf_sizes)):
        sizes[leaf] = leaf_sizes[leaf]
    kept = np.empty(len(merges), np.bool_)
    for i in range(len(merges)):
        a, b = sizes[merges[i, 0]], sizes[merges[i, 1]]
        sizes[len(leaf_sizes) + i] = a + b
        kept[i] = min(a, b) >= min_size
    return kept


@kernel
def _absorb(borders: Ints, sizes: Longs, min_size: int) -> Ints:
    """One pass is enough: a piece that ends small was small at each of its borders."""
    owners = np.arange(len(sizes), dtype=np.int32)
    for i in range(len(borders)):
        large, small = find_root(owners, borders[i, 0]), find_root(owners, borders[i, 1])
        if sizes[large] < sizes[small]:
            large, small = small, large
        if large != small and sizes[small] < min_size:
            owners[small] = large
            sizes[large] += sizes[small]
    for piece in range(len(owners)):
        owners[piece] = find_root(owners, piece)
    return owners
