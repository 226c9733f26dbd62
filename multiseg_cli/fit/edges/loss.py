"""What the edge network is fitted to."""

from collections.abc import Sequence

import numpy as np
import torch
from torch.nn import functional

from multiseg_cli.arrays import Floats, Ints, Mask
from multiseg_cli.engines.swa.learned.layers import EMBEDDING, NEARBY
from multiseg_cli.fit.edges.views import Example, random_view
from multiseg_cli.fit.torch_network import TorchNetwork
from multiseg_cli.fit.views import Collection, draw_example

CROP, BATCH = 192, 4
BOUNDARY_WEIGHT = 3.0  # Of a boundary pixel against any other.
NEARBY_LOSS, EMBEDDING_LOSS = 0.5, 0.4
POINTS = 192  # Per crop; the embedding is judged on all pairs of them.
PAIR_REACH = 24.0  # In half-size pixels: nearer pairs count more.


def edge_loss(
    collections: Sequence[Collection[Example]], model: TorchNetwork, rng: np.random.Generator
) -> torch.Tensor:
    """The loss on one batch of random views."""
    views = [random_view(draw_example(collections, rng), (CROP, CROP), rng) for _ in range(BATCH)]
    output = model(torch.from_numpy(np.stack([view.rgb for view in views])))[-1]
    return _loss(output.float(), [view.labels for view in views], rng)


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
