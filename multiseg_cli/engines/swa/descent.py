"""Going down the pyramid with sharpening (eq. 5 and 10), for all aggregates at once."""

from collections.abc import Sequence

import numpy as np

from multiseg_cli.arrays import Floats, Ints
from multiseg_cli.engines.swa.graph import LEAST_WEIGHT, Sparse, column_of, entries
from multiseg_cli.engines.swa.level import Level
from multiseg_cli.engines.swa.parameters import Sharpening
from multiseg_cli.kernels import kernel

MOST_OWNERS = 5  # No more can reach the paper's δ₁ = 0.2.


def descend(levels: Sequence[Level], top: int, bottom: int, sharpening: Sharpening) -> Sparse:
    """Column k is the state vector ũ, at level ``bottom``, of aggregate k of level ``top``.

    Each row starts with its strongest entry, which is kept even if it is under δ₁.
    """
    count = len(levels[top])
    rows = np.arange(count + 1, dtype=np.int32)
    states = Sparse(rows, rows[:-1], np.ones(count, np.float32))
    low, high = np.float32(sharpening.delta_1), np.float32(1 - sharpening.delta_2)
    for level in range(top, bottom, -1):
        states = _interpolate_states(levels[level].interpolation, states, count, low, high)
    return states


def strongest(matrix: Sparse) -> tuple[Ints, Floats]:
    """The column and value of each row's first entry."""
    return matrix.columns[matrix.starts[:-1]], matrix.values[matrix.starts[:-1]]


def owners(levels: Sequence[Level], top: int, bottom: int, sharpening: Sharpening) -> Ints:
    """For each node of level ``bottom``, the aggregate of level ``top`` that holds most of it."""
    return strongest(descend(levels, top, bottom, sharpening))[0]


@kernel
def _interpolate_states(
    interpolation: Sparse, states: Sparse, count: int, low: np.float32, high: np.float32
) -> Sparse:
    size = len(interpolation.starts) - 1
    starts, columns = np.zeros(size + 1, np.int32), np.empty(MOST_OWNERS * size, np.int32)
    values = np.empty(MOST_OWNERS * size, np.float32)
    sums, touched = np.zeros(count, np.float32), np.empty(count + 1, np.uint32)
    used = np.uint64(0)
    for i in range(size):
        found, best, most = np.uint64(0), np.uint32(0), np.float32(-1)
        for entry in entries(interpolation, i):
            for state in entries(states, column_of(interpolation, entry)):
                k = column_of(states, state)
                touched[found] = k
                found += np.uint64(sums[k] == 0)
                sums[k] += interpolation.values[entry] * states.values[state] + LEAST_WEIGHT
                best, most = (k, sums[k]) if sums[k] > most else (best, most)
        columns[used], values[used] = best, np.float32(1) if most > high else most
        end = used + np.uint64(MOST_OWNERS)
        used += np.uint64(1)
        for place in range(found):
            k = touched[place]
            if k != best and sums[k] >= low and used < end:
                columns[used], values[used] = k, sums[k]
                used += np.uint64(1)
            sums[k] = 0
        starts[i + 1] = used
    return Sparse(starts, columns[:used], values[:used])
