"""Bringing a hierarchy from the working scale to full size, with borders accurate to the pixel."""

import numpy as np

from multiseg_cli.arrays import Ints, Mask
from multiseg_cli.image import Image
from multiseg_cli.image.resample import fill_holes, shrink, stretch
from multiseg_cli.regions.adjacency import find_borders
from multiseg_cli.regions.ancestry import joining_merges, link_leaves, merges_across
from multiseg_cli.regions.hierarchy import Hierarchy, relabel
from multiseg_cli.regions.pieces import label_pieces, number_in_raster_order
from multiseg_cli.regions.segmentation import SalientSegment, Segmentation
from multiseg_cli.regions.snapping import describe_regions, snap

SWEEPS = 2


def enlarge(hierarchy: Hierarchy, working: Image, image: Image) -> Hierarchy:
    """Double the leaves' size again and again, snapping their borders at each size."""
    if working.shape == image.shape:
        return hierarchy
    sizes = [(image.channels, image.valid)]
    while (height := len(sizes[-1][1])) > 2 * working.shape[0] + 1:
        half = (height + 1) // 2, max((sizes[-1][1].shape[1] + 1) // 2, working.shape[1])
        sizes.append(shrink(*sizes[-1], half))
    models = describe_regions(hierarchy.leaves, hierarchy.leaf_count, working.channels)
    leaves = fill_holes(hierarchy.leaves, working.valid)
    while sizes:
        planes, valid = sizes.pop()
        leaves = stretch(leaves, valid.shape)
        for _ in range(SWEEPS):
            snap(leaves, planes, valid, models, True)
    return fit_to_mask(hierarchy, leaves, image.valid)


def enlarge_salient(small: Segmentation, valid: Mask) -> list[SalientSegment]:
    assert small.salient is not None
    return [one._replace(mask=stretch(one.mask, valid.shape) & valid) for one in small.salient()]


def with_moved_leaves(hierarchy: Hierarchy, leaves: Ints) -> Hierarchy:
    """The same merges over leaves whose borders have moved. ``leaves`` is renumbered in place."""
    return renumbered(hierarchy, leaves, number_in_raster_order(leaves, hierarchy.leaf_count))


def renumbered(hierarchy: Hierarchy, leaves: Ints, numbers: Ints) -> Hierarchy:
    """The same merges over ``leaves``, in which the old leaf i has ``numbers[i]``."""
    nodes = np.arange(hierarchy.leaf_count + 1 + len(hierarchy.merges), dtype=np.int32)
    nodes[: hierarchy.leaf_count + 1] = numbers
    merges, ground = nodes[hierarchy.merges], int(nodes[hierarchy.ground])
    return Hierarchy(leaves, merges, hierarchy.heights, hierarchy.leaf_count, ground)


def fit_to_mask(hierarchy: Hierarchy, leaves: Ints, valid: Mask) -> Hierarchy:
    """A fine mask can cut enlarged ``leaves`` and borders, so merge the pieces anew, in order."""
    if valid.all():
        return with_moved_leaves(hierarchy, leaves)
    leaves *= valid
    pieces, leaf_of_piece = label_pieces(leaves)
    if hierarchy.ground in leaf_of_piece[1:]:  # It stays one leaf, into which any piece may sink.
        is_ground = leaf_of_piece == hierarchy.ground
        firsts = np.where(is_ground, is_ground.argmax(), np.arange(len(is_ground)))
        kept, numbers = np.unique(firsts, return_inverse=True)
        pieces, leaf_of_piece = relabel(pieces, numbers.astype(np.int32)), leaf_of_piece[kept]
    count, ground = len(leaf_of_piece) - 1, int((leaf_of_piece == hierarchy.ground).argmax())
    pairs = find_borders(pieces, count).pairs
    if ground:
        others = np.setdiff1d(np.arange(1, count + 1), ground)
        pairs = np.vstack([pairs, np.column_stack([others, 0 * others + ground])], dtype=np.int32)
    links = link_leaves(hierarchy.merges, hierarchy.leaf_count)
    steps = joining_merges(links, leaf_of_piece[pairs])
    order = np.argsort(steps, kind="stable")
    merges, used = merges_across(pairs[order], count)
    heights = np.append(hierarchy.heights, np.float32(1))
    return Hierarchy(pieces, merges, heights[steps[order[used]]], count, ground)
