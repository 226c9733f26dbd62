"""Joining the tiles of a large picture into one graph, in which no trace of their seams is left."""

from typing import NamedTuple

import numpy as np

from multiseg_cli.arrays import Floats, Ints, Longs
from multiseg_cli.engines.swa.learned.objects.tile_merging import (
    Merged,
    add_up,
    add_up_borders,
    join_pairs,
)


class Stitched(NamedTuple):
    """As ``Merged``, for the whole picture. Arrays by leaf or node have an entry for 0.

    ``leaf_of_part`` is the leaf of each tile's leaves, counted on from one tile to the next.
    """

    leaf_of_part: Ints
    starts: Longs
    nodes: Ints
    links: Ints
    heights: Floats
    regions: Floats
    pairs: Ints
    borders: Floats


def stitch(tiles: list[Merged]) -> Stitched:
    """A basin that both tiles see on both sides of a seam is one leaf. Others have a border."""
    before = np.cumsum([0, *(len(tile.nodes) for tile in tiles)], dtype=np.int32)
    nodes_before = np.cumsum([0, *(len(tile.regions) for tile in tiles)], dtype=np.int32)

    def counted_on(arrays: list[Ints], offsets: Ints = before) -> Ints:
        return np.concatenate([each + at for each, at in zip(arrays, offsets, strict=False)])

    keys = np.concatenate([tile.seam.keys for tile in tiles])
    order = np.argsort(keys, kind="stable")
    twice = np.flatnonzero(np.diff(keys[order]) == 0)
    sides = np.column_stack([order[twice], order[twice + 1]])
    across = counted_on([tile.seam.leaves for tile in tiles])[sides]
    is_shared = np.concatenate([tile.seam.is_shared for tile in tiles])[sides].all(axis=1)
    seam_sums = np.concatenate([tile.seam.sums for tile in tiles])[sides[~is_shared]].mean(axis=1)

    leaf_of_part, _ = join_pairs(across[is_shared], int(before[-1]))
    starts = np.full(leaf_of_part.max() + 1, np.iinfo(np.int64).max)
    np.minimum.at(starts, leaf_of_part[1:], np.concatenate([tile.starts for tile in tiles]))

    of_part = np.insert(counted_on([tile.nodes for tile in tiles], nodes_before), 0, 0)
    joined, _ = join_pairs(of_part[across[is_shared]], int(nodes_before[-1]))
    nodes = np.zeros(len(starts), np.int32)
    nodes[leaf_of_part] = joined[of_part]
    no_region = np.zeros((1, tiles[0].regions.shape[1]), np.float32)
    regions = add_up(joined, np.concatenate([no_region, *(tile.regions for tile in tiles)]))

    pairs = leaf_of_part[
        np.vstack([counted_on([tile.pairs for tile in tiles]), across[~is_shared]])
    ]
    sums = np.concatenate([*(tile.borders for tile in tiles), seam_sums])
    first, borders = add_up_borders(nodes[pairs], sums)
    links = leaf_of_part[counted_on([tile.links for tile in tiles])]
    heights = np.concatenate([tile.heights for tile in tiles])
    return Stitched(leaf_of_part, starts, nodes, links, heights, regions, pairs[first], borders)
