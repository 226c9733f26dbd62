"""Fitting the merger: merge labelled views, and learn which borders people keep."""

import itertools
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse
from tqdm import tqdm

from multiseg_cli.arrays import Floats, Ints, Mask
from multiseg_cli.engines.swa.learned.scorer import Scorer, scorer_shapes, scorers_of
from multiseg_cli.fit.scorer_training import fit_scorer
from multiseg_cli.regions.merging import (
    AREA,
    GONE,
    LENGTH,
    MERGED,
    Merger,
    finish_merging,
    merged_costs,
    start_merging,
)

ROUNDS = 3
SAMPLES = 64
NO_PICTURE = np.empty((0, 0), np.int32)
MAJORITY_POWER = 3  # Shares to this power are nearly a vote for a region's largest segment.


class MergerKind(NamedTuple):
    """How one merger describes and merges, and how its borders are sampled.

    The first round merges by the feature ``first_cost`` alone. The graph is sampled each time its
    regions ``fall`` to that share, and a border is drawn in proportion to (its length · its smaller
    region's area^¼)^``size_power``. Of several mergers, each sees the ``shared`` features and a
    random half of the others, so that their mistakes differ.
    """

    describe: Callable[[Merger, Ints], Floats]
    merge: Callable[[Merger, Scorer, int], None]
    features: int
    first_cost: int
    fall: float
    size_power: float
    epochs: int
    shared: tuple[int, ...] = ()


class LabelledView(NamedTuple):
    """Sums before the first merge, and each leaf's pixels in every segment of every person."""

    pairs: Ints
    regions: Floats
    borders: Floats
    overlap: sparse.csr_array
    person_of_segment: Floats


def label_view(leaves: Ints, merger: Merger, people: Ints) -> LabelledView:
    shape, ones = (len(merger.regions), people.max() + 1), np.ones(leaves.size, np.float32)
    tables = [sparse.csr_array((ones, (leaves.ravel(), p.ravel())), shape) for p in people]
    person_of_segment = np.eye(len(people), dtype=np.float32).repeat(shape[1], axis=0)
    overlap = sparse.hstack(tables, "csr")
    return LabelledView(merger.ends, merger.regions, merger.borders, overlap, person_of_segment)


def members_of(labels: Ints) -> sparse.csr_array:
    """A row for each label, with a 1 for each leaf that has it."""
    return sparse.csr_array((np.ones(len(labels)), (labels, np.arange(len(labels)))))


def fit_merger(
    views: Sequence[LabelledView], kind: MergerKind, rng: np.random.Generator, count: int = 1
) -> tuple[Floats, ...]:
    """Each round merges with the last round's ``count`` mergers, to learn from their mistakes."""
    matrices, sights = _by_one_feature(kind), _sights(kind, count, rng)
    rounds: list[Floats] = []
    for number in range(ROUNDS):
        progress = tqdm(views, f"merger: round {number + 1} of {ROUNDS}", disable=None)
        turns = zip(progress, itertools.cycle(scorers_of(matrices)))
        samples = [rows for view, scorer in turns for rows in _sample(view, kind, scorer, rng)]
        if not samples:
            break
        rounds.append(np.concatenate(samples))
        rows = np.concatenate(rounds[1:] or rounds)
        matrices = tuple(m for seen in sights for m in fit_scorer(rows, kind.epochs, rng, seen))
    return matrices


def _sights(kind: MergerKind, count: int, rng: np.random.Generator) -> list[Mask]:
    """Each feature is seen by half of the mergers, rounded up."""
    seen = rng.permuted(np.tile(np.arange(count)[:, None] < count / 2, kind.features), axis=0)
    seen[:, list(kind.shared)] = True
    return list(seen)


def _by_one_feature(kind: MergerKind) -> tuple[Floats, ...]:
    first, second, last = (np.zeros(shape, np.float32) for shape in scorer_shapes(kind.features))
    first[0, kind.first_cost], second[0, 0], last[0, 0], last[0, -1] = 1, 1, 10, -5
    return first, second, last


def _sample(
    view: LabelledView, kind: MergerKind, scorer: Scorer, rng: np.random.Generator
) -> Iterator[Floats]:
    """Yield rows of features, each ending in the share of people who keep that border."""
    merger = start_merging(view.pairs, view.regions, view.borders)
    leaf_count = len(view.regions) - 1
    while len(live := np.flatnonzero(merger.ends[:, 0] != GONE).astype(np.int32)):
        smaller = merger.regions[merger.ends[live], AREA].min(axis=1)
        chances = (merger.borders[live, LENGTH] * smaller**0.25).astype(float) ** kind.size_power
        chosen = rng.choice(live, min(SAMPLES, 3 * len(live)), p=chances / chances.sum())
        yield np.column_stack([kind.describe(merger, chosen), _disagreement(view, merger, chosen)])
        remaining = int(kind.fall * (leaf_count - merger.counts[MERGED]))
        kind.merge(merger, scorer, leaf_count - remaining)


def _disagreement(view: LabelledView, merger: Merger, borders: Ints) -> Floats:
    labels = finish_merging(merger, NO_PICTURE, merged_costs(merger)).leaf_labels(k=1)
    wanted, ends = np.unique(labels[merger.ends[borders]], return_inverse=True)
    votes = (members_of(labels)[wanted] @ view.overlap).toarray() ** MAJORITY_POWER
    totals = votes @ view.person_of_segment
    one, other = ends.reshape(-1, 2).T
    together = (votes[one] * votes[other]) @ view.person_of_segment / (totals[one] * totals[other])
    return 1 - together.mean(axis=1).clip(0, 1).astype(np.float32)
