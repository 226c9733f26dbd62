"""Fitting the merger: merge labelled views, and learn which borders people keep."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
import torch
from scipy import sparse
from torch.nn import functional
from tqdm import tqdm, trange

from multiseg_cli.arrays import Floats, Ints
from multiseg_cli.engines.swa.learned.features import HIGH_SIDE
from multiseg_cli.engines.swa.learned.merging import (
    Scorer,
    describe_borders,
    merge_by_score,
    scorer_shapes,
)
from multiseg_cli.fit.views import Collection, draw_example, random_view
from multiseg_cli.image import Image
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

VIEW_SIDE = 512
ROUNDS = 3
FALL = 0.7  # The graph is sampled each time its regions fall to this share.
SAMPLES = 64
MAJORITY_POWER = 3  # Shares to this power are nearly a vote for a region's largest segment.
BATCH, RATE, EPOCHS, LEAST_STEPS = 1024, 0.006, 3, 1000

Prepare = Callable[[Image], tuple[Ints, Merger]]


class _View(NamedTuple):
    """Sums before the first merge, and each leaf's pixels in every segment of every person."""

    pairs: Ints
    regions: Floats
    borders: Floats
    overlap: sparse.csr_array
    person_of_segment: Floats


def fit_merger(
    prepare: Prepare, collections: Sequence[Collection], view_count: int, seed: int
) -> tuple[Floats, ...]:
    """Each round merges with the last round's network, so it learns from its own mistakes."""
    rng = np.random.default_rng(seed)
    views = [
        _prepare_view(prepare, collections, rng)
        for _ in trange(view_count, desc="merger: views", disable=None)
    ]
    matrices = _mean_edge_merger()
    rounds: list[Floats] = []
    for number in range(ROUNDS):
        scorer = Scorer.of(matrices)
        progress = tqdm(views, f"merger: round {number + 1} of {ROUNDS}", disable=None)
        samples = [rows for view in progress for rows in _sample(view, scorer, rng)]
        if not samples:
            break
        rounds.append(np.concatenate(samples))
        matrices = _train(np.concatenate(rounds[1:] or rounds), rng)
    return matrices


def _mean_edge_merger() -> tuple[Floats, ...]:
    first, second, last = (np.zeros(shape, np.float32) for shape in scorer_shapes())
    first[0, HIGH_SIDE], second[0, 0], last[0, 0], last[0, -1] = 1, 1, 10, -5
    return first, second, last


def _prepare_view(
    prepare: Prepare, collections: Sequence[Collection], rng: np.random.Generator
) -> _View:
    example = draw_example(collections, rng)
    height, width = (min(side, VIEW_SIDE) for side in example.labels.shape[1:])
    rgb, people = random_view(example, (height, width), rng, turn=False)
    leaves, merger = prepare(Image(rgb, people[0] > 0, is_colour=True))
    shape, ones = (len(merger.regions), people.max() + 1), np.ones(leaves.size, np.float32)
    tables = [sparse.csr_array((ones, (leaves.ravel(), p.ravel())), shape) for p in people]
    person_of_segment = np.eye(len(people), dtype=np.float32).repeat(shape[1], axis=0)
    overlap = sparse.hstack(tables, "csr")
    return _View(merger.ends, merger.regions, merger.borders, overlap, person_of_segment)


def _sample(view: _View, scorer: Scorer, rng: np.random.Generator) -> Iterator[Floats]:
    """Yield rows of features, each ending in the share of people who keep that border."""
    merger = start_merging(view.pairs, view.regions, view.borders)
    leaf_count = len(view.regions) - 1
    while len(live := np.flatnonzero(merger.ends[:, 0] != GONE).astype(np.int32)):
        # Long borders between large regions matter most to the scores.
        smaller = merger.regions[merger.ends[live], AREA].min(axis=1)
        chances = (merger.borders[live, LENGTH] * smaller**0.25).astype(float)
        chosen = rng.choice(live, min(SAMPLES, 3 * len(live)), p=chances / chances.sum())
        yield np.column_stack(
            [describe_borders(merger, chosen), _disagreement(view, merger, chosen)]
        )
        remaining = int(FALL * (leaf_count - merger.counts[MERGED]))
        merge_by_score(merger, scorer, leaf_count - remaining)


def _disagreement(view: _View, merger: Merger, borders: Ints) -> Floats:
    no_picture = np.empty((0, 0), np.int32)
    labels = finish_merging(merger, no_picture, merged_costs(merger)).leaf_labels(k=1)
    wanted, ends = np.unique(labels[merger.ends[borders]], return_inverse=True)
    members = sparse.csr_array((np.ones(len(labels)), (labels, np.arange(len(labels)))))
    votes = (members[wanted] @ view.overlap).toarray() ** MAJORITY_POWER
    totals = votes @ view.person_of_segment
    one, other = ends.reshape(-1, 2).T
    together = (votes[one] * votes[other]) @ view.person_of_segment / (totals[one] * totals[other])
    return 1 - together.mean(axis=1).clip(0, 1).astype(np.float32)


def _train(samples: Floats, rng: np.random.Generator) -> tuple[Floats, ...]:
    torch.manual_seed(rng.integers(1 << 31))
    rows = torch.from_numpy(samples)
    mean, deviation = rows[::7, :-1].mean(0), rows[::7, :-1].std(0, correction=0) + 0.02
    layers = [torch.nn.Linear(inputs - 1, outputs) for outputs, inputs in scorer_shapes()]
    model = torch.nn.Sequential(layers[0], torch.nn.ReLU(), layers[1], torch.nn.ReLU(), layers[2])
    steps = max(EPOCHS * len(rows) // BATCH, LEAST_STEPS)
    optimiser = torch.optim.AdamW(model.parameters(), weight_decay=0.05, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, RATE, steps, pct_start=0.1)
    for _ in range(steps):
        batch = rows[torch.randint(len(rows), (BATCH,))]
        logits = model((batch[:, :-1] - mean) / deviation)[:, 0]
        optimiser.zero_grad()
        functional.binary_cross_entropy_with_logits(logits, batch[:, -1]).backward()
        optimiser.step()
        schedule.step()
    with torch.no_grad():  # Fold the standardisation into the first layer.
        layers[0].weight /= deviation
        layers[0].bias -= layers[0].weight @ mean
        return tuple(torch.column_stack([layer.weight, layer.bias]).numpy() for layer in layers)
