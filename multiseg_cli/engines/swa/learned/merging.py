"""Best-first merging, with a small network's chance that two regions are different objects."""

from typing import NamedTuple

import numpy as np

from multiseg_cli.arrays import Floats, Ints
from multiseg_cli.engines.swa.learned.features import (
    FEATURES,
    PROFILE_COLUMNS,
    describe_border,
    profile_region,
)
from multiseg_cli.engines.swa.learned.layers import pack
from multiseg_cli.engines.swa.learned.tiles import TILE, filter_tile
from multiseg_cli.kernels import kernel
from multiseg_cli.kernels.lanes import LANES
from multiseg_cli.regions.merging import (
    GROWN,
    MERGED,
    Merger,
    enqueue,
    merge_cheapest,
    stale_borders,
)

HIDDEN = (32, 16)
# Costs must not be negative, so a border's cost is its logit plus this.
LOGIT_OFFSET = 32.0


class Scorer(NamedTuple):
    """Two ReLU layers packed for `filter_tile`, then the output's weights and bias."""

    first: Floats
    second: Floats
    last: Floats

    @classmethod
    def of(cls, matrices: tuple[Floats, ...]) -> "Scorer":
        return cls(pack(matrices[0]), pack(matrices[1]), matrices[2].reshape(-1))


def scorer_shapes() -> list[tuple[int, int]]:
    """Each matrix is (outputs, inputs + 1), with the bias last."""
    return list(zip((*HIDDEN, 1), (size + 1 for size in (FEATURES, *HIDDEN)), strict=True))


@kernel(reorder=True)
def merge_by_score(merger: Merger, scorer: Scorer, until: int) -> None:
    """Merge until ``until`` merges are made, or no border is left."""
    profiles = _profiles(merger)
    features = np.zeros((TILE, FEATURES), np.float32)
    inner, outer = np.empty((TILE, HIDDEN[0]), np.float32), np.empty((TILE, HIDDEN[1]), np.float32)
    while merger.counts[MERGED] < until:
        stale = stale_borders(merger)
        for start in range(0, len(stale), TILE):
            count = min(TILE, len(stale) - start)
            for i in range(count):
                describe_border(merger, profiles, stale[start + i], features[i])
            _apply(scorer.first, features, count, inner)
            _apply(scorer.second, inner, count, outer)
            for i in range(count):
                logit = scorer.last[HIDDEN[1]]
                for c in range(HIDDEN[1]):
                    logit += scorer.last[c] * outer[i, c]
                enqueue(merger, stale[start + i], max(logit + LOGIT_OFFSET, 0))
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


@kernel(inline=True, borrows=True)
def _apply(weights: Floats, source: Floats, count: int, target: Floats) -> None:
    for block in range(len(weights)):
        layout = block * LANES, target.shape[1], 0, source.shape[1], 0, 1, source.shape[1]
        filter_tile(target, None, source, weights[block], layout, count, 0)
