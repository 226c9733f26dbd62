"""Oriented quadrature filters: the first and second derivatives of an elongated Gaussian.

The filters are small, and a pair shares its pixels and its symmetry, so they are applied directly.
"""

import functools
from typing import NamedTuple

import numpy as np

from multiseg_cli.arrays import Doubles, Floats, Longs
from multiseg_cli.kernels import kernel
from multiseg_cli.kernels.lanes import LANES, add, load, multiply_add, splat, store, subtract

REACH_IN_DEVIATIONS = 3.25
RUN = 2 * LANES  # Two vectors at a time hide the latency of the sums.


class FilterBank(NamedTuple):
    """Half the taps of each orientation's pair; the other half mirrors them through the centre.

    Orientation i owns rows ``starts[i]:starts[i + 1]`` of ``offsets`` (dy, dx) and of ``weights``
    (odd, even).
    """

    starts: Longs
    offsets: Longs
    weights: Floats
    radius: int


def quadrature_pair(across: float, along: float, angle: float) -> tuple[Doubles, Doubles]:
    """The odd and even filters, with zero mean and unit L1 norm, for the given deviations."""
    radius = int(REACH_IN_DEVIATIONS * max(across, along))
    y, x = np.mgrid[-radius : radius + 1, -radius : radius + 1]
    u = (x * np.cos(angle) + y * np.sin(angle)) / across
    v = (y * np.cos(angle) - x * np.sin(angle)) / along
    distance = u**2 + v**2
    gaussian = np.exp(-distance / 2) * (distance <= REACH_IN_DEVIATIONS**2)
    odd = u * gaussian
    even = (u**2 - np.average(u**2, weights=gaussian)) * gaussian
    return odd / np.abs(odd).sum(), even / np.abs(even).sum()


@functools.lru_cache(maxsize=64)
def filter_bank(across: float, along: float, orientations: int) -> FilterBank:
    offsets, weights = [], []
    for angle in np.arange(orientations) * np.pi / orientations:
        pair = np.stack(quadrature_pair(across, along, angle), axis=-1)
        radius = len(pair) // 2
        pair[radius, radius] /= 2  # The centre is its own mirror image.
        pair[:radius] = pair[radius, :radius] = 0
        used = pair.any(axis=-1)
        offsets.append(np.argwhere(used) - radius)
        weights.append(pair[used].astype(np.float32))
    starts = np.cumsum([0, *map(len, offsets)])
    return FilterBank(starts, np.ascontiguousarray(np.vstack(offsets)), np.vstack(weights), radius)


def strongest_response(planes: Floats, bank: FilterBank) -> Floats:
    """√(odd² + even²) at the best orientation, with the sign of that even response: (C, H, W)."""
    margin = (bank.radius, bank.radius)
    overrun = (bank.radius, bank.radius + -planes.shape[2] % RUN)
    padded = np.pad(planes, ((0, 0), margin, overrun), mode="symmetric")
    shifts = bank.offsets[:, 0] * padded.shape[2] + bank.offsets[:, 1]
    response = np.empty(planes.shape, np.float32)
    for plane, result in zip(np.ascontiguousarray(padded), response, strict=True):
        _respond(plane, bank.radius, bank.starts, shifts, bank.weights, result)
    return response


@kernel
def _respond(
    padded: Floats, radius: int, starts: Longs, shifts: Longs, weights: Floats, result: Floats
) -> None:
    height, width = result.shape
    length = padded.shape[1] - 2 * radius
    odd, even = np.empty(length, np.float32), np.empty(length, np.float32)
    best, best_even = np.empty(length, np.float32), np.empty(length, np.float32)
    for y in range(height):
        best[:] = -1
        row_start = (y + radius) * padded.shape[1] + radius
        for orientation in range(len(starts) - 1):
            first, last = starts[orientation], starts[orientation + 1]
            _filter_row(padded, row_start, shifts[first:last], weights[first:last], odd, even)
            for x in range(length):
                energy, leader, phase = odd[x] * odd[x] + even[x] * even[x], best[x], best_even[x]
                best_even[x] = even[x] if energy > leader else phase
                best[x] = max(energy, leader)
        row = result[y]
        for x in range(width):
            row[x] = np.copysign(np.sqrt(best[x]), best_even[x])


@kernel(inline=True, borrows=True)
def _filter_row(
    padded: Floats, row_start: int, shifts: Longs, weights: Floats, odd: Floats, even: Floats
) -> None:
    for x in range(0, len(odd), RUN):
        odd_left = odd_right = even_left = even_right = splat(0.0)
        for tap in range(len(shifts)):
            ahead, behind = row_start + x + shifts[tap], row_start + x - shifts[tap]
            odd_weight, even_weight = splat(weights[tap, 0]), splat(weights[tap, 1])
            a, b = load(padded, ahead), load(padded, behind)
            odd_left = multiply_add(odd_weight, subtract(a, b), odd_left)
            even_left = multiply_add(even_weight, add(a, b), even_left)
            a, b = load(padded, ahead + LANES), load(padded, behind + LANES)
            odd_right = multiply_add(odd_weight, subtract(a, b), odd_right)
            even_right = multiply_add(even_weight, add(a, b), even_right)
        store(odd, x, odd_left)
        store(odd, x + LANES, odd_right)
        store(even, x, even_left)
        store(even, x + LANES, even_right)
