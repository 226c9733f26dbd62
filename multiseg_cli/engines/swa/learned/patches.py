"""Joining basins across their weakest borders. Most merges are plain, and need no network."""

from typing import NamedTuple

import numpy as np

from multiseg_cli.arrays import Doubles, Floats, Ints
from multiseg_cli.engines.swa.learned.features import HIGH_SIDE
from multiseg_cli.regions.averaging import merge_by_mean
from multiseg_cli.regions.hierarchy import Hierarchy, relabel
from multiseg_cli.regions.merging import (
    AREA,
    GONE,
    Merger,
    finish_merging,
    merged_costs,
    start_merging,
)

PLAIN_EDGE = 0.15  # A border with more than this mean edge is left to the merger.
PATCH_AREA = 300  # On average, in pixels: a faint picture keeps enough borders to judge.
LEAST_PATCHES = 250


class Patches(NamedTuple):
    """The (H, W) ``labels`` of the patches, and their sums. ``joined`` made them from the basins.

    ``nodes`` holds each patch's node in that forest, whose heights are mean edge strengths.
    """

    labels: Ints
    pairs: Ints
    regions: Floats
    borders: Floats
    joined: Hierarchy
    nodes: Ints


def join_basins(basins: Ints, pairs: Ints, regions: Floats, borders: Floats) -> Patches:
    merger = start_merging(pairs, regions, borders)
    fewest = max(int(regions[1:, AREA].sum()) // PATCH_AREA, LEAST_PATCHES)
    merge_by_mean(merger, HIGH_SIDE, len(regions) - 1 - fewest, PLAIN_EDGE)
    joined = finish_merging(merger, basins, merged_costs(merger))
    patch_of = joined.leaf_labels(k=1)
    is_merged = np.zeros(len(regions) + len(joined.merges), bool)
    is_merged[joined.merges] = True
    holders = np.empty(len(regions) - len(joined.merges), np.int32)
    left = np.flatnonzero(~is_merged[merger.node])
    holders[patch_of[left]] = left
    live = np.flatnonzero(merger.ends[:, 0] != GONE)
    return Patches(
        relabel(basins, patch_of),
        patch_of.take(merger.ends.take(live, axis=0)),
        merger.regions.take(holders, axis=0),
        merger.borders.take(live, axis=0),
        joined,
        merger.node[holders],
    )


def above_patches(patches: Patches, merger: Merger, heights: Doubles) -> Hierarchy:
    """One hierarchy of the basins: the joins, below the first of the patches' own merges."""
    joined, upper = patches.joined, finish_merging(merger, patches.labels, heights)
    first = joined.leaf_count + 1 + len(joined.merges)
    nodes = np.append(patches.nodes, np.arange(first, first + len(upper.merges), dtype=np.int32))
    lower = joined.heights / np.float32(PLAIN_EDGE) * upper.heights.min(initial=PLAIN_EDGE)
    return Hierarchy(
        joined.leaves,
        np.concatenate([joined.merges, nodes[upper.merges]]),
        np.concatenate([lower, upper.heights]),
        joined.leaf_count,
    )
