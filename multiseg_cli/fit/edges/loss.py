"""What the edge network is fitted to."""

from collections.abc import Sequence

import numpy as np
import torch
from torch.nn import functional

from multiseg_cli.arrays import Floats, Longs, Mask
from multiseg_cli.engines.swa.learned.layers import EMBEDDING, NEARBY
from multiseg_cli.engines.swa.learned.torch_network import TorchNetwork
from multiseg_cli.fit.edges.views import Example, View, random_view, saved_again
from multiseg_cli.fit.views import Collection, draw_example

CROP, BATCH = 224, 3  # A twin of the first view comes on top.
MOST_SHIFT = 16  # Of the twin.
BOUNDARY_WEIGHT = 3.0  # Of a boundary pixel against any other.
NEARBY_LOSS, EMBEDDING_LOSS = 0.5, 0.5
# Agreement weighs most in the last steps, when there is something to agree on.
EARLY_AGREEMENT, LATE_AGREEMENT, LATE = 0.6, 2.0, 0.75
POINTS = 192  # Per crop; the embedding is judged on all pairs of them.
PAIR_REACH = 48.0  # In pixels: nearer pairs count more.


def edge_loss(
    collections: Sequence[Collection[Example]],
    model: TorchNetwork,
    rng: np.random.Generator,
    progress: float,
) -> torch.Tensor:
    """The loss on one batch of random views, of which the first two must also agree."""
    sides = CROP + MOST_SHIFT, *[CROP] * (BATCH - 1)
    wide, *others = (random_view(draw_example(collections, rng), (s, s), rng) for s in sides)
    down, across = rng.integers(MOST_SHIFT + 1, size=2).tolist()
    twin = wide.window(down, across, CROP)
    views = [wide.window(0, 0, CROP), twin._replace(rgb=saved_again(twin.rgb, rng)), *others]
    output = model(torch.from_numpy(np.stack([view.rgb for view in views])))[-1].float()
    logits, rest = split_outputs(output)
    disagreement = _disagreement(logits[:2], rest[:2], down, across, rng)
    weight = LATE_AGREEMENT if progress >= LATE else EARLY_AGREEMENT
    return label_loss(logits, rest, views, rng) + weight * disagreement


def split_outputs(output: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
    """The (N, H, W) boundary logits, and the blocks' other outputs as (N, H/2, W/2, 12)."""
    corners, rest = output.permute(0, 2, 3, 1).split([NEARBY, output.shape[1] - NEARBY], 3)
    return corners.unflatten(3, (2, 2)).transpose(2, 3).flatten(3).flatten(1, 2), rest


def label_loss(
    logits: torch.Tensor, rest: torch.Tensor, views: Sequence[View], rng: np.random.Generator
) -> torch.Tensor:
    boundary, nearby = (
        torch.from_numpy(np.stack(maps)) for maps in zip(*map(_targets, views), strict=True)
    )
    valid = torch.from_numpy(np.stack([view.labels[0] > 0 for view in views])).float()
    cross_entropy = functional.binary_cross_entropy_with_logits
    loss = cross_entropy(logits, boundary, valid, pos_weight=torch.tensor(BOUNDARY_WEIGHT))
    loss += NEARBY_LOSS * cross_entropy(rest[..., 0].contiguous(), nearby, valid[:, ::2, ::2])

    # Two points lie in one segment with probability 1 / (1 + their squared distance).
    y, x = rng.integers(logits.shape[1], size=(2, POINTS))
    together = torch.stack([_together(view, y, x) for view in views])
    weights = valid[:, y, x, None] * valid[:, None, y, x] * _nearness(y, x)
    squared = _squared_distances(rest[:, y // 2, x // 2, EMBEDDING - NEARBY :])
    surprise = squared.log1p() - (1 - together) * squared.log()
    return loss + EMBEDDING_LOSS * (weights * surprise).mean()


def _disagreement(
    logits: torch.Tensor, rest: torch.Tensor, down: int, across: int, rng: np.random.Generator
) -> torch.Tensor:
    """Between a view and its twin, which starts ``down`` and ``across`` further on."""
    height, width = CROP - down, CROP - across
    edges = _divergence(logits[0, down:, across:], logits[1, :height, :width]).mean()
    y, x = rng.integers(height, size=POINTS), rng.integers(width, size=POINTS)
    rows, columns = np.stack([y + down, y]) // 2, np.stack([x + across, x]) // 2
    points = rest[np.arange(2)[:, None], rows, columns]
    apart = _squared_distances(points[..., EMBEDDING - NEARBY :]).log()
    pairs = (_nearness(y, x) * _divergence(*apart)).mean()
    return edges + NEARBY_LOSS * _divergence(*points[..., 0]).mean() + EMBEDDING_LOSS * pairs


def _divergence(one: torch.Tensor, other: torch.Tensor) -> torch.Tensor:
    """Kullback and Leibler's, both ways, between two chances given as logits."""
    return (one.sigmoid() - other.sigmoid()) * (one - other)


def _nearness(y: Longs, x: Longs) -> torch.Tensor:
    nearness = 1 / (1 + ((y[:, None] - y) ** 2 + (x[:, None] - x) ** 2) / PAIR_REACH**2)
    return torch.from_numpy((nearness / nearness.mean()).astype(np.float32))


def _squared_distances(points: torch.Tensor) -> torch.Tensor:
    norms = points.square().sum(-1)
    return (norms[..., None] + norms[..., None, :] - 2 * points @ points.mT).clamp(min=0) + 0.01


def _together(view: View, y: Longs, x: Longs) -> torch.Tensor:
    """The share of people who have each pair of points in one segment."""
    if view.embedding is not None:
        points = torch.from_numpy(view.embedding[view.blocks[y, x]]).float()
        return 1 / (1 + _squared_distances(points))
    owners = view.labels[:, y, x]
    return torch.from_numpy((owners[:, :, None] == owners[:, None]).mean(0, dtype=np.float32))


def _targets(view: View) -> tuple[Floats, Floats]:
    """The share of people with a boundary at each pixel, and within 2 or 3 of each 2×2 block.

    Both sides of a border are marked, so the ridge lies exactly on it.
    """
    if view.shares is not None:
        return view.shares[0], (view.shares[1, ::2, ::2] + view.shares[1, 1::2, 1::2]) / 2
    labels, marked = view.labels, np.zeros(view.labels.shape, bool)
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
