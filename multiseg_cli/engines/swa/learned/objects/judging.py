"""What the judge sees of a candidate object, to give the chance that a person would count it."""

import numpy as np

from multiseg_cli.arrays import Floats, Ints
from multiseg_cli.engines.swa.learned.objects.features import (
    FOREGROUND,
    LOG_AREA,
    LOG_SIZE,
    TRAITS,
    describe_region,
)
from multiseg_cli.engines.swa.learned.scorer import Scorer, score_rows
from multiseg_cli.kernels import kernel
from multiseg_cli.regions.ground import DEFAULT_HEIGHT, LEAST_SINKING
from multiseg_cli.regions.merging import AREA

# After a candidate's traits: how it stands among the others of its picture.
SIZE_RANK, OVER_MEDIAN, OVER_BULK, SURENESS_OVER_MEDIAN, COMPANY = range(TRAITS, TRAITS + 5)
OBJECT_FEATURES = COMPANY + 1
MOST_COMPANY = 100
# An object adds to the expected precision once its chance is over about this.
LEAST_CHANCE = 0.4


def sinking_heights(judge: tuple[Floats, ...], features: Floats) -> Floats:
    """The height at which each candidate joins the ground, after an entry for 0."""
    chances = (1 + np.tanh(score_rows(Scorer.of(judge), features) / 2)) / 2
    kept = np.interp(chances, [LEAST_CHANCE, 1], [LEAST_SINKING, 1])
    sinking = np.where(chances > LEAST_CHANCE, kept, chances / LEAST_CHANCE * DEFAULT_HEIGHT)
    return np.append(0, sinking)


def describe_objects(objects: Ints, regions: Floats, pairs: Ints, lengths: Floats) -> Floats:
    """A row for each candidate from 1, given each leaf's candidate and sums, and their borders."""
    features = _describe(objects, int(objects.max()), regions, pairs, lengths)
    if not len(features):
        return features
    size, sureness = features[:, LOG_SIZE], features[:, FOREGROUND]
    area = np.bincount(objects, regions[:, AREA])[1:]
    order = np.argsort(size, kind="stable")
    bulk = size[order[np.searchsorted(np.cumsum(area[order]), area.sum() / 2)]]
    features[order, SIZE_RANK] = (np.arange(len(order)) + 0.5) / len(order)
    features[:, OVER_MEDIAN] = features[:, LOG_AREA] - np.median(features[:, LOG_AREA])
    features[:, OVER_BULK] = size - bulk
    features[:, SURENESS_OVER_MEDIAN] = sureness - np.median(sureness)
    features[:, COMPANY] = np.log(min(len(order), MOST_COMPANY)) / 4
    return features


@kernel
def _describe(objects: Ints, count: int, regions: Floats, pairs: Ints, lengths: Floats) -> Floats:
    sums = np.zeros((count + 1, regions.shape[1]), np.float32)
    for leaf in range(1, len(regions)):
        for c in range(regions.shape[1]):
            sums[objects[leaf], c] += regions[leaf, c]
    contacts = np.zeros(count + 1, np.float32)
    for i in range(len(pairs)):
        one, other = objects[pairs[i, 0]], objects[pairs[i, 1]]
        if one != other:
            contacts[one] += lengths[i]
            contacts[other] += lengths[i]
    features = np.zeros((count, OBJECT_FEATURES), np.float32)
    for i in range(count):
        describe_region(sums[i + 1], contacts[i + 1], features[i])
    return features
