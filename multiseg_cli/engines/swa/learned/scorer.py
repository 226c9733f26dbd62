"""A network of two hidden layers that gives the logit of a row of features."""

from typing import NamedTuple

import numpy as np

from multiseg_cli.arrays import Doubles, Floats, Ints
from multiseg_cli.engines.swa.learned.layers import pack
from multiseg_cli.engines.swa.learned.tiles import TILE, filter_tile
from multiseg_cli.engines.swa.parameters import Fitted
from multiseg_cli.kernels import kernel
from multiseg_cli.kernels.lanes import LANES
from multiseg_cli.regions.costs import heights_of
from multiseg_cli.regions.merging import Merger, enqueue, merged_costs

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


class Tile(NamedTuple):
    """Room for TILE rows of features, and for the scorer's two layers on them."""

    features: Floats
    inner: Floats
    outer: Floats


def scorer_shapes(features: int) -> list[tuple[int, int]]:
    """Each matrix is (outputs, inputs + 1), with the bias last."""
    return list(zip((*HIDDEN, 1), (size + 1 for size in (features, *HIDDEN)), strict=True))


def scorers_of(matrices: tuple[Floats, ...]) -> list[Scorer]:
    depth = len(HIDDEN) + 1
    return [Scorer.of(matrices[i : i + depth]) for i in range(0, len(matrices), depth)]


def merged_heights(merger: Merger, fitted: Fitted) -> Doubles:
    """The heights of the merges that a scorer has made so far."""
    return heights_of_odds(np.exp(merged_costs(merger).astype(float) - LOGIT_OFFSET), fitted)


def heights_of_odds(odds: Doubles, fitted: Fitted) -> Doubles:
    """A border with the preset's ``half_probability`` gets 0.5."""
    half_odds = fitted.half_probability / (1 - fitted.half_probability)
    return heights_of(odds, half_odds, fitted.steepness)


def empty_tile(features: int) -> Tile:
    inner, outer = np.empty((TILE, HIDDEN[0]), np.float32), np.empty((TILE, HIDDEN[1]), np.float32)
    return Tile(np.zeros((TILE, features), np.float32), inner, outer)


make_tile = kernel(empty_tile)  # For other kernels to call


@kernel(reorder=True)
def score_rows(scorer: Scorer, features: Floats) -> Floats:
    logits, tile = np.empty(len(features), np.float32), make_tile(0)
    for start in range(0, len(features), TILE):
        count = min(TILE, len(features) - start)
        _run_layers(scorer, Tile(features[start:], tile.inner, tile.outer), count)
        for i in range(count):
            logits[start + i] = _logit(scorer, tile, i)
    return logits


@kernel(inline=True, reorder=True, borrows=True)
def enqueue_tile(merger: Merger, scorer: Scorer, tile: Tile, borders: Ints) -> None:
    """Set the cost of each border from its row of the tile's features."""
    _run_layers(scorer, tile, len(borders))
    for i in range(len(borders)):
        enqueue(merger, borders[i], max(_logit(scorer, tile, i) + LOGIT_OFFSET, 0))


@kernel(inline=True, borrows=True)
def _run_layers(scorer: Scorer, tile: Tile, count: int) -> None:
    _apply(scorer.first, tile.features, count, tile.inner)
    _apply(scorer.second, tile.inner, count, tile.outer)


@kernel(inline=True, reorder=True, borrows=True)
def _logit(scorer: Scorer, tile: Tile, row: int) -> np.float32:
    logit = scorer.last[HIDDEN[1]]
    for c in range(HIDDEN[1]):
        logit += scorer.last[c] * tile.outer[row, c]
    return logit


@kernel(inline=True, borrows=True)
def _apply(weights: Floats, source: Floats, count: int, target: Floats) -> None:
    for block in range(len(weights)):
        layout = block * LANES, target.shape[1], 0, source.shape[1], 0, 1, source.shape[1]
        filter_tile(target, None, source, weights[block], layout, count, 0)
