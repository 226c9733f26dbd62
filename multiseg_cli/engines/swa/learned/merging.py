"""Best-first merging, with a small network's chance that two regions are different objects."""

import numpy as np

from multiseg_cli.arrays import Floats, Ints
from multiseg_cli.engines.swa.learned.features import (
    FEATURES,
    PROFILE_COLUMNS,
    describe_border,
    profile_region,
)
from multiseg_cli.engines.swa.learned.scorer import Scorer, enqueue_tile, make_tile
from multiseg_cli.engines.swa.learned.tiles import TILE
from multiseg_cli.kernels import kernel
from multiseg_cli.regions.merging import (
    GROWN,
    MERGED,
    Merger,
    merge_cheapest,
    stale_borders,
)


@kernel(reorder=True)
def merge_by_score(merger: Merger, scorer: Scorer, until: int) -> None:
    """Merge until ``until`` merges are made, or no border is left."""
    profiles, tile = _profiles(merger), make_tile(FEATURES)
    while merger.counts[MERGED] < until:
        stale = stale_borders(merger)
        for start in range(0, len(stale), TILE):
            borders = stale[start : start + TILE]
            for i in range(len(borders)):
                describe_border(merger, profiles, borders[i], tile.features[i])
            enqueue_tile(merger, scorer, tile, borders)
        if not merge_cheapest(merger):
            break
        profile_region(merger, merger.counts[GROWN], profiles[merger.counts[GROWN]])


@kernel
def describe_borders(merger: Merger, borders: Ints) -> Floats:
    profiles, features = _profiles(merger), np.zeros((len(borders), FEATURES), np.float32)
    for i in range(len(borders)):
        describe_border(merger, profiles, borders[i], features[i])
    return features


@kernel
def _profiles(merger: Merger) -> Floats:
    profiles = np.zeros((len(merger.regions), PROFILE_COLUMNS), np.float32)
    for region in range(1, len(profiles)):
        profile_region(merger, region, profiles[region])
    return profiles
