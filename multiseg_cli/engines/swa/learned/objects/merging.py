"""Best-first merging, with a small network's chance that two regions are different objects."""

import numpy as np

from multiseg_cli.arrays import Floats, Ints
from multiseg_cli.engines.swa.learned.objects.features import (
    BORDER_FEATURES,
    REGION_COLUMNS,
    describe_border,
)
from multiseg_cli.engines.swa.learned.scorer import Scorer, enqueue_tile, make_tile
from multiseg_cli.engines.swa.learned.tiles import TILE
from multiseg_cli.kernels import kernel
from multiseg_cli.regions.merging import MERGED, Merger, merge_cheapest, stale_borders


@kernel
def merge_by_score(merger: Merger, scorer: Scorer, until: int) -> None:
    """Merge until ``until`` merges are made, or no border is left."""
    tile, joined = make_tile(BORDER_FEATURES), np.empty(REGION_COLUMNS, np.float32)
    while merger.counts[MERGED] < until:
        stale = stale_borders(merger)
        for start in range(0, len(stale), TILE):
            borders = stale[start : start + TILE]
            for i in range(len(borders)):
                describe_border(merger, borders[i], joined, tile.features[i])
            enqueue_tile(merger, scorer, tile, borders)
        if not merge_cheapest(merger):
            break


@kernel
def describe_borders(merger: Merger, borders: Ints) -> Floats:
    features = np.zeros((len(borders), BORDER_FEATURES), np.float32)
    joined = np.empty(REGION_COLUMNS, np.float32)
    for i in range(len(borders)):
        describe_border(merger, borders[i], joined, features[i])
    return features
