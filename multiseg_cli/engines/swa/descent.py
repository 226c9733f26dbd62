"""Going down the pyramid with sharpening (eq. 5 and 10), for all aggregates at once."""

from collections.abc import Sequence

import numpy as np

from multiseg_cli.arrays import Floats, Ints
from multiseg_cli.engines.swa.graph import LEAST_WEIGHT, Sparse, column_of, empty_sparse, entries
from multiseg_cli.engines.swa.level import Level
from multiseg_cli.engines.swa.parameters import Sharpening
from multiseg_cli.engines.swa.row_sums import RowSums, row_sums, take, touch
from multiseg_cli.kernels import kernel

MOST_OWNERS = 5  # No more can reach the paper's δ₁ = 0.2.


def descend(levels: Sequence[Level], top: int, bottom: int, sharpening: Sharpening) -> Sparse:
    """Column k is the state vector ũ, at level ``bottom``, of aggregate k of level ``top``.

    Each row starts with its strongest entry, which is kept even if it is under δ₁.
    """
    count = len(levels[top])
    rows = np.arange(count + 1, dtype=np.int32)
    states, sums = Sparse(rows, rows[:-1], np.ones(count, np.float32)), row_sums(count)
    low, high = np.float32(sharpening.delta_1), np.float32(1 - sharpening.delta_2)
    for level in range(top, bottom, -1):
        size = len(levels[level - 1])
        upper, states = states, empty_sparse(size, MOST_OWNERS * size)
        _interpolate_states(levels[level].interpolation, upper, sums, low, high, states)
    return states.trimmed()


def strongest(matrix: Sparse) -> tuple[Ints, Floats]:
    """The column and value of each row's first entry."""
    return matrix.columns.take(matrix.starts[:-1]), matrix.values.take(matrix.starts[:-1])


def owners(levels: Sequence[Level], top: int, bottom: int, sharpening: Sharpening) -> Ints:
    """For each node of level ``bottom``, the aggregate of level ``top`` that holds most of it."""
    return strongest(descend(levels, top, bottom, sharpening))[0]


@kernel(inline=True, borrows=True)
def sharpened(state: np.float32, low: np.float32, high: np.float32) -> np.float32:
    """Eq. 10: ũ is 1 above ``high`` = 1 − δ₂, 0 under ``low`` = δ₁, and u in between."""
    if state > high:
        return np.float32(1)
    return np.float32(0) if state < low else state


@kernel(borrows=True)
def _interpolate_states(
    interpolation: Sparse,
    states: Sparse,
    sums: RowSums,
    low: np.float32,
    high: np.float32,
    lower: Sparse,
) -> None:
    """One level down: u ← P·u (eq. 5), sharpened."""
    for i in range(len(lower.starts) - 1):
        found, best, most = np.uint64(0), np.uint32(0), np.float32(-1)
        for entry in entries(interpolation, i):
            for state in entries(states, column_of(interpolation, entry)):
                k = column_of(states, state)
                found = touch(sums, found, k)
                sums.values[k] += interpolation.values[entry] * states.values[state] + LEAST_WEIGHT
                best, most = (k, sums.values[k]) if sums.values[k] > most else (best, most)
        _store_sharpened(sums, found, best, low, high, lower, i)


@kernel(inline=True, borrows=True)
def _store_sharpened(
    sums: RowSums, found: int, best: int, low: np.float32, high: np.float32, states: Sparse, i: int
) -> None:
    first = np.uint64(states.starts[i])
    states.columns[first] = best
    states.values[first] = sharpened(sums.values[best], np.float32(0), high)
    used = first + np.uint64(1)
    for place in range(found):
        k, state = take(sums, place)
        state = sharpened(state, low, high)
        if k != best and state > 0 and used < first + np.uint64(MOST_OWNERS):
            states.columns[used], states.values[used] = k, state
            used += np.uint64(1)
    states.starts[i + 1] = used
