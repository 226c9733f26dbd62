"""Fitting the edge network."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from torch.nn import functional
from tqdm import tqdm

from multiseg_cli.arrays import Floats, Ints, Mask
from multiseg_cli.engines.swa.learned.layers import EMBEDDING, NEARBY, Network
from multiseg_cli.files import atomic
from multiseg_cli.fit.torch_network import TorchNetwork
from multiseg_cli.fit.views import Collection, draw_example, random_view

CROP, BATCH = 192, 4
BOUNDARY_WEIGHT = 3.0  # Of a boundary pixel against any other.
NEARBY_LOSS, EMBEDDING_LOSS = 0.5, 0.4
POINTS = 192  # Per crop; the embedding is judged on all pairs of them.
PAIR_REACH = 24.0  # In half-size pixels: nearer pairs count more.
BORROWED_RATE, BIAS_RATE = 1e-3, 2e-3
WARM_UP = 150
CHECKPOINT_EVERY = 250


@dataclass(frozen=True)
class Schedule:
    """``borrowed`` layers come from a pretrained backbone and move slowly."""

    steps: int
    rate: float
    seed: int
    borrowed: frozenset[int] = frozenset()


def fit_edges(
    start: Network, collections: Sequence[Collection], schedule: Schedule, checkpoint: Path
) -> Network:
    """Train from ``start``, or carry on from a checkpoint of this very job."""
    model = TorchNetwork(start)
    optimisers = _optimisers(model, schedule)
    parts = [model, *optimisers]
    job, done = _fingerprint(start, collections, schedule), 0
    if checkpoint.exists() and (saved := torch.load(checkpoint))["job"] == job:
        done = saved["step"]
        for part, state in zip(parts, saved["states"], strict=True):
            part.load_state_dict(state)
    half_precision = torch.cpu._is_avx512_bf16_supported()  # Emulated, it is slower than float32.
    steps = range(done, schedule.steps)
    for step in tqdm(steps, "edge network", schedule.steps, initial=done, disable=None):
        rng = np.random.default_rng([schedule.seed, step])
        views = [
            random_view(draw_example(collections, rng), (CROP, CROP), rng) for _ in range(BATCH)
        ]
        with torch.autocast("cpu", torch.bfloat16, enabled=half_precision):
            output = model(torch.from_numpy(np.stack([view.rgb for view in views])))
        model.zero_grad()
        _loss(output.float(), [view.labels for view in views], rng).backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0, foreach=True)
        pace = min((step + 1) / WARM_UP, 1, (1 - step / schedule.steps) / 0.8)
        for optimiser in optimisers:
            for group in optimiser.param_groups:
                group["lr"] = group["full_rate"] * pace
            optimiser.step()
        if (step + 1) % CHECKPOINT_EVERY == 0 or step + 1 == schedule.steps:
            states = [part.state_dict() for part in parts]
            with atomic.writing(checkpoint) as file:
                torch.save({"job": job, "step": step + 1, "states": states}, file)
    return model.export()


def _fingerprint(start: Network, collections: Sequence[Collection], schedule: Schedule) -> str:
    digest = hashlib.sha256(repr((schedule, [share for _, share in collections])).encode())
    for matrix in start.filters.values():
        digest.update(matrix.tobytes())
    for collection in collections:
        for example in collection.examples:
            digest.update(example.rgb[:, ::4].tobytes() + example.labels[:, ::4].tobytes())
    return digest.hexdigest()


def _optimisers(model: TorchNetwork, schedule: Schedule) -> list[torch.optim.Optimizer]:
    """Muon needs far fewer steps than Adam on fresh filters, and steps are what a CPU lacks."""
    fresh = [taps for name, taps in model.taps.items() if int(name) not in schedule.borrowed]
    borrowed = [str(index) for index in sorted(schedule.borrowed)]
    slow = [group[name] for group in (model.taps, model.biases) for name in borrowed]
    biases = [bias for name, bias in model.biases.items() if name not in borrowed]
    adam_groups = [
        {"params": biases, "full_rate": BIAS_RATE},
        {"params": slow, "full_rate": BORROWED_RATE},
    ]
    muon_groups = [{"params": fresh, "full_rate": schedule.rate}]
    return [
        torch.optim.Muon(muon_groups, weight_decay=0.005, adjust_lr_fn="match_rms_adamw"),
        torch.optim.Adam(adam_groups, fused=True),
    ]


def _loss(output: torch.Tensor, labels: list[Ints], rng: np.random.Generator) -> torch.Tensor:
    boundary, nearby = (
        torch.from_numpy(np.stack(maps)) for maps in zip(*map(_targets, labels), strict=True)
    )
    valid = torch.from_numpy(np.stack([people[0] > 0 for people in labels])).float()
    logits = functional.pixel_shuffle(output[:, :NEARBY], 2)[:, 0]
    cross_entropy = functional.binary_cross_entropy_with_logits
    loss = cross_entropy(logits, boundary, valid, pos_weight=torch.tensor(BOUNDARY_WEIGHT))
    loss += NEARBY_LOSS * cross_entropy(output[:, NEARBY], nearby, valid[:, ::2, ::2])
    return loss + EMBEDDING_LOSS * _embedding_loss(output[:, EMBEDDING:], labels, rng)


def _targets(labels: Ints) -> tuple[Floats, Floats]:
    """The share of people with a boundary at each pixel, and within 2 or 3 of each 2×2 block.

    Both sides of a border are marked, so the ridge lies exactly on it.
    """
    marked = np.zeros(labels.shape, bool)
    for people, marks in ((labels, marked), (labels.swapaxes(1, 2), marked.swapaxes(1, 2))):
        differs = (people[:, 1:] != people[:, :-1]) & (people[:1, 1:] > 0) & (people[:1, :-1] > 0)
        marks[:, 1:] |= differs
        marks[:, :-1] |= differs
    nearby = _halve_and_widen(_halve_and_widen(marked))
    return marked.mean(0, dtype=np.float32), nearby.mean(0, dtype=np.float32)


def _halve_and_widen(marked: Mask) -> Mask:
    """Along the rows, and swap the axes for the next call."""
    halved = marked[:, ::2] | marked[:, 1::2]
    widened = halved.copy()
    widened[:, 1:] |= halved[:, :-1]
    widened[:, :-1] |= halved[:, 1:]
    return widened.swapaxes(1, 2)


def _embedding_loss(
    embedding: torch.Tensor, labels: list[Ints], rng: np.random.Generator
) -> torch.Tensor:
    """Two points lie in one segment with probability 1 / (1 + their squared distance)."""
    y, x = rng.integers(CROP // 2, size=(2, POINTS))
    owners = [people[:, 2 * y, 2 * x] for people in labels]
    together = np.stack([(o[:, :, None] == o[:, None]).mean(0, dtype=np.float32) for o in owners])
    valid = np.stack([(o[0, :, None] > 0) & (o[0] > 0) for o in owners])
    nearness = 1 / (1 + ((y[:, None] - y) ** 2 + (x[:, None] - x) ** 2) / PAIR_REACH**2)
    weights = torch.from_numpy((valid * nearness / nearness.mean()).astype(np.float32))
    points = embedding[:, :, y, x]
    norms = points.square().sum(1)
    squared = (norms[:, :, None] + norms[:, None] - 2 * points.mT @ points).clamp(min=0) + 0.01
    return (weights * (squared.log1p() - (1 - torch.from_numpy(together)) * squared.log())).mean()
