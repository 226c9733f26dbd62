"""Best-first merging, with a small network's chance that two regions are different objects."""

import numpy as np

from multiseg_cli.arrays import Floats, Ints
from multiseg_cli.engines.swa.learned.features import (
    FEATURES,
    PROFILE_COLUMNS,
    describe_border,
    profile_region,
)
from multiseg_cli.engines.swa.learned.scorer import Scorer, Tile, empty_tile, enqueue_tile
from multiseg_cli.engines.swa.learned.tiles import TILE
from multiseg_cli.kernels import kernel
from multiseg_cli.regions.merging import (
    GROWN,
    MERGED,
    STALE,
    Merger,
    merge_cheapest,
)


def merge_by_score(merger: Merger, scorer: Scorer, until: int) -> None:
    """Merge until ``until`` merges are made, or no border is left."""
    profiles = np.zeros((len(merger.regions), PROFILE_COLUMNS), np.float32)
    _merge_by_score(merger, scorer, until, profiles, empty_tile(FEATURES))


@kernel(reorder=True, borrows=True)
def _merge_by_score(
    merger: Merger, scorer: Scorer, until: int, profiles: Floats, tile: Tile
) -> None:
    _profile_all(merger, profiles)
    while merger.counts[MERGED] < until:
        for start in range(0, merger.counts[STALE], TILE):
            borders = merger.stale[start : min(start + TILE, merger.counts[STALE])]
            for i in range(len(borders)):
                describe_border(merger, profiles, borders[i], tile.features[i])
            enqueue_tile(merger, scorer, tile, borders)
        if not merge_cheapest(merger):
            break
        profile_region(merger, merger.counts[GROWN], profiles[merger.counts[GROWN]])


@kernel
def describe_borders(merger: Merger, borders: Ints) -> Floats:
    profiles = np.zeros((len(merger.regions), PROFILE_COLUMNS), np.float32)
    features = np.zeros((len(borders), FEATURES), np.float32)
    _profile_all(merger, profiles)
    for i in range(len(borders)):
        describe_border(merger, profiles, borders[i], features[i])
    return features


@kernel(borrows=True)
def _profile_all(merger: Merger, profiles: Floats) -> None:
    for region in range(1, len(profiles)):
        profile_region(merger, region, profiles[region])
