"""Step 3, the eigensolution on groups of pixels (eq. 20), by Chebyshev-filtered subspace iteration.

A block of sixteen vectors costs one vector instruction a link, hardly more than a single vector,
and a block also finds the repeated eigenvalues of a flat picture or a disconnected graph.
"""

from typing import NamedTuple

import numpy as np

from multiseg_cli.arrays import Doubles, Floats, Ints
from multiseg_cli.errors import InputError
from multiseg_cli.kernels import kernel
from multiseg_cli.kernels.lanes import LANES, add, aligned_zeros, load, multiply_add, splat, store

SPARE_VECTORS = 3  # The last vectors of a block converge slowly.
NODES_PER_VECTOR = 8  # With fewer, LAPACK on the whole matrix is used instead.
FIRST_DEGREE, HIGHEST_DEGREE = 6, 24
LARGEST_GROWTH = 1000  # Between two vectors in one round, or float32 would lose the lesser.
MOST_ROUNDS = 200


class Spectrum(NamedTuple):
    """Eigenvalues, largest first, and a column of ``vectors`` for each."""

    values: Doubles
    vectors: Floats


def leading_eigenvectors(
    matrix: Floats, mass: Doubles, count: int, *, tolerance: float, seed: int
) -> Spectrum:
    """Solve matrix·v = s·mass·v, with vᵀ·mass·v = 1, until every residual is within tolerance."""
    scale = (1 / np.sqrt(mass)).astype(np.float32)
    width = -(-(count + SPARE_VECTORS) // LANES) * LANES
    if len(matrix) <= NODES_PER_VECTOR * width:
        values, vectors = np.linalg.eigh(matrix * scale * scale[:, None])
        values, vectors = values[::-1], vectors[:, ::-1]
    else:
        values, vectors = _iterate(matrix, scale, count, width, tolerance, seed)
    return Spectrum(values[:count].astype(np.float64), vectors[:, :count] * scale[:, None])


def whitening(vectors: Floats | Doubles, floor: float) -> Doubles:
    """The matrix that makes the columns orthonormal, raising squared lengths below ``floor``."""
    lengths, axes = np.linalg.eigh((vectors.T @ vectors).astype(np.float64))
    return axes / np.sqrt(np.maximum(lengths, floor))


def _iterate(
    matrix: Floats, scale: Floats, count: int, width: int, tolerance: float, seed: int
) -> Spectrum:
    starts, columns, weights, lowest = _compress(matrix, scale)
    block, other = aligned_zeros(len(matrix), width), aligned_zeros(len(matrix), width)
    block[:] = np.random.default_rng(seed).random(block.shape, np.float32) - 0.5
    for round_number in range(MOST_ROUNDS):
        precise = block.astype(np.float64)
        precise /= np.sqrt(np.einsum("ij,ij->j", precise, precise))
        block[:] = precise @ whitening(precise, 1e-14)
        _recur(starts, columns, weights, 1.0, 0.0, 0.0, block, other)
        values, rotation = np.linalg.eigh(block.T @ other)
        values, rotation = values[::-1], np.ascontiguousarray(rotation[:, ::-1])
        block[:] = block @ rotation
        residual = other @ rotation[:, :count] - block[:, :count] * values[:count]
        if np.einsum("ij,ij->j", residual, residual).max() <= tolerance**2:
            return Spectrum(values, block)

        # The polynomial stays small from the lowest eigenvalue to the block's last, then soars.
        half_span = max((float(values[-1]) - lowest) / 2, tolerance)
        middle = float(values[-1]) - half_span
        growth = np.arccosh(max((values[0] - middle) / half_span, 1 + 1e-6))
        safe_degree = max(int(np.arccosh(LARGEST_GROWTH) / growth), 1)
        _recur(starts, columns, weights, 1 / half_span, middle, 0.0, block, other)
        for _ in range(min(FIRST_DEGREE * (round_number + 1), HIGHEST_DEGREE, safe_degree) - 1):
            block, other = other, block
            _recur(starts, columns, weights, 2 / half_span, middle, -1.0, block, other)
        block, other = other, block
    raise InputError(f"the eigenvectors did not converge to {tolerance:g}; raise 'tolerance'")


@kernel
def _compress(matrix: Floats, scale: Floats) -> tuple[Ints, Ints, Floats, float]:
    """The scaled matrix as sparse rows of even length, and Gershgorin's bound on its spectrum."""
    size = len(matrix)
    capacity = size + 1
    for i in range(size):
        row = matrix[i]
        for j in range(size):
            capacity += row[j] != 0
    starts = np.zeros(size + 1, np.int32)
    columns, weights = np.zeros(capacity, np.int32), np.zeros(capacity, np.float32)
    end, lowest = 0, np.inf
    for i in range(size):
        row = matrix[i]
        for j in range(size):
            columns[np.uint32(end)] = j
            end += row[j] != 0
        reach = 0.0
        for link in range(starts[i], end):
            j = columns[link]
            weights[link] = row[j] * scale[i] * scale[j]
            reach += abs(row[j])
        lowest = min(lowest, (row[i] + abs(row[i]) - reach) * scale[i] ** 2)
        end += end % 2
        starts[i + 1] = end
    return starts, columns, weights, lowest


@kernel
def _recur(
    starts: Ints,
    columns: Ints,
    weights: Floats,
    gain: float,
    shift: float,
    carry: float,
    block: Floats,
    result: Floats,
) -> None:
    """``result = gain·(matrix − shift)·block + carry·result``."""
    size, width = block.shape
    for lane in range(0, width, LANES):
        for i in range(size):
            here = i * width + lane
            first, second = multiply_add(splat(-shift), load(block, here), splat(0.0)), splat(0.0)
            for pair in range(starts[i] // 2, starts[i + 1] // 2):
                a, b = np.uint32(2 * pair), np.uint32(2 * pair + 1)
                at_a, at_b = columns[a] * width + lane, columns[b] * width + lane
                first = multiply_add(splat(weights[a]), load(block, at_a), first)
                second = multiply_add(splat(weights[b]), load(block, at_b), second)
            carried = multiply_add(splat(carry), load(result, here), splat(0.0))
            store(result, here, multiply_add(splat(gain), add(first, second), carried))
