"""Joining the tiles of a large picture into one graph, in which no trace of their seams is left."""

import numpy as np

from multiseg_cli.arrays import Floats, Ints, Mask
from multiseg_cli.engines.swa.learned.objects.tile_merging import Graph, Merged, Seam
from multiseg_cli.regions.grouping import add_up, add_up_borders, join_pairs


def stitch(tiles: list[Merged]) -> tuple[Graph, list[Ints]]:
    """A basin that both tiles see on both sides of a seam is one leaf. Others have a border.

    Also return, for each tile, the leaves that its own have become, from its leaf 1.
    """
    graphs = [tile.graph for tile in tiles]
    before = np.cumsum([0, *(len(graph.nodes) - 1 for graph in graphs)], dtype=np.int32)
    nodes_before = np.cumsum([0, *(len(graph.regions) - 1 for graph in graphs)], dtype=np.int32)
    across, is_shared, seam_sums = _match([tile.seam for tile in tiles], before)

    leaf_of, _ = join_pairs(across[is_shared], int(before[-1]))
    starts = np.full(leaf_of.max() + 1, np.iinfo(np.int64).max)
    np.minimum.at(starts, leaf_of[1:], np.concatenate([graph.starts[1:] for graph in graphs]))

    node_of = np.insert(_counted_on([graph.nodes[1:] for graph in graphs], nodes_before), 0, 0)
    joined, _ = join_pairs(node_of[across[is_shared]], int(nodes_before[-1]))
    nodes = np.zeros(len(starts), np.int32)
    nodes[leaf_of] = joined[node_of]
    regions = add_up(
        joined, np.concatenate([graphs[0].regions, *(g.regions[1:] for g in graphs[1:])])
    )

    inside = _counted_on([graph.pairs for graph in graphs], before)
    pairs = leaf_of[np.vstack([inside, across[~is_shared]])]
    sums = np.concatenate([*(graph.borders for graph in graphs), seam_sums])
    first, borders = add_up_borders(nodes[pairs], sums)
    links = leaf_of[_counted_on([graph.links for graph in graphs], before)]
    heights = np.concatenate([graph.heights for graph in graphs])
    whole = Graph(starts, nodes, links, heights, regions, pairs[first], borders)
    return whole, np.split(leaf_of[1:], before[1:-1])


def _match(seams: list[Seam], before: Ints) -> tuple[Ints, Mask, Floats]:
    """The leaves at each crack that both sides list, whether they are one, and if not its sums."""
    keys = np.concatenate([seam.keys for seam in seams])
    order = np.argsort(keys, kind="stable")
    twice = np.flatnonzero(np.diff(keys[order]) == 0)
    sides = np.column_stack([order[twice], order[twice + 1]])
    is_shared = np.logical_and(*np.concatenate([seam.is_shared for seam in seams])[sides.T])
    sums = np.concatenate([seam.sums for seam in seams])[sides[~is_shared]].mean(axis=1)
    return _counted_on([seam.leaves for seam in seams], before)[sides], is_shared, sums


def _counted_on(numbers: list[Ints], before: Ints) -> Ints:
    """Each tile's numbers go on from the last of the tile before it."""
    return np.concatenate([each + start for each, start in zip(numbers, before, strict=False)])
