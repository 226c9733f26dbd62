"""Best-first merging, with a small network's chance that two regions are different objects."""

import numpy as np

from multiseg_cli.arrays import Floats, Ints
from multiseg_cli.engines.swa.learned.objects.features import (
    BORDER_FEATURES,
    REGION_COLUMNS,
    SALIENCY,
    describe_border,
)
from multiseg_cli.engines.swa.learned.objects.judging import describe_objects
from multiseg_cli.engines.swa.learned.objects.leaves import Measured
from multiseg_cli.engines.swa.learned.scorer import Scorer, enqueue_tile, make_tile, merged_heights
from multiseg_cli.engines.swa.learned.tiles import TILE
from multiseg_cli.engines.swa.level import Pyramid
from multiseg_cli.engines.swa.parameters import Fitted, SwaParameters
from multiseg_cli.engines.swa.saliency import border_saliency
from multiseg_cli.kernels import kernel
from multiseg_cli.regions.ground import DEFAULT_HEIGHT
from multiseg_cli.regions.hierarchy import Hierarchy
from multiseg_cli.regions.merging import (
    LENGTH,
    MERGED,
    Merger,
    finish_merging,
    merge_cheapest,
    stale_borders,
    start_merging,
)

MOST_SALIENCY = 20.0


def start_merging_objects(
    measured: Measured, pyramid: Pyramid, parameters: SwaParameters
) -> Merger:
    saliency = border_saliency(pyramid, 0, measured.pairs - 1, parameters) / MOST_SALIENCY
    measured.borders[:, SALIENCY] = np.minimum(saliency, 1) * measured.borders[:, LENGTH]
    return start_merging(measured.pairs, measured.regions, measured.borders)


def merge_to_the_end(merger: Merger, leaves: Ints, scorer: Scorer, fitted: Fitted) -> Hierarchy:
    merge_by_score(merger, scorer, len(merger.regions))
    heights = merged_heights(merger, fitted)
    return finish_merging(merger, leaves, heights)


def find_candidates(
    merger: Merger, leaves: Ints, scorer: Scorer, fitted: Fitted
) -> tuple[Hierarchy, Ints, Floats]:
    """Merge to the end. Also return each leaf's candidate object, and the judge's features."""
    before = merger.regions.copy(), merger.ends.copy(), merger.borders[:, LENGTH].copy()
    hierarchy = merge_to_the_end(merger, leaves, scorer, fitted)
    objects = hierarchy.leaf_labels(threshold=DEFAULT_HEIGHT)
    return hierarchy, objects, describe_objects(objects, *before)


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
