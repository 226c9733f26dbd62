"""Oriented quadrature filters: the first and second derivatives of an elongated Gaussian.

The filters are small, and a pair shares its pixels and its symmetry, so they are applied directly.
"""

import functools
from typing import Any, NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from multiseg_cli.arrays import Doubles, Floats, Longs
from multiseg_cli.kernels import kernel
from multiseg_cli.kernels.lanes import (
    LANES,
    add,
    aligned_empty,
    load,
    multiply_add,
    splat,
    store,
    subtract,
)

REACH_IN_DEVIATIONS = 3.25
RUN = 8  # Columns that take each orientation in turn, while their pixels are in cache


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
    count, height, width = planes.shape
    rows, columns, margin = -(-height // LANES), width + -width % RUN, 2 * bank.radius
    ends = (
        (bank.radius, bank.radius + LANES * rows - height),
        (bank.radius, bank.radius + columns - width),
    )
    # A lane for each strip of the picture makes every tap one whole, aligned vector.
    strips = aligned_empty(rows + margin, columns + margin, LANES)
    shifts = LANES * (bank.offsets[:, 0] * strips.shape[1] + bank.offsets[:, 1])
    response = np.empty((count, LANES, rows, columns), np.float32)
    for plane, result in zip(planes, response, strict=True):
        windows = sliding_window_view(np.pad(plane, ends, mode="symmetric"), len(strips), axis=0)
        strips[:] = windows[::rows].transpose(2, 1, 0)
        _respond(strips, bank.starts, shifts, bank.weights, aligned_empty(4, RUN * LANES), result)
    return np.ascontiguousarray(response.reshape(count, -1, columns)[:, :height, :width])


@kernel(borrows=True)
def _respond(
    strips: Floats, starts: Longs, shifts: Longs, weights: Floats, room: Floats, result: Floats
) -> None:
    _, rows, columns = result.shape
    radius = (len(strips) - rows) // 2
    odd, even, best, best_even = room[0], room[1], room[2], room[3]
    for y in range(rows):
        for x in range(0, columns, RUN):
            centre = LANES * ((y + radius) * strips.shape[1] + x + radius)
            for orientation in range(len(starts) - 1):
                first, last = np.uint32(starts[orientation]), np.uint32(starts[orientation + 1])
                for at in range(0, RUN * LANES, LANES):
                    pair = _filter(strips, centre + at, shifts, weights, first, last)
                    store(odd, at, pair[0])
                    store(even, at, pair[1])
                for i in range(RUN * LANES):
                    energy, leader, phase = (
                        odd[i] * odd[i] + even[i] * even[i],
                        best[i],
                        best_even[i],
                    )
                    wins = (energy > leader) | (orientation == 0)
                    best[i], best_even[i] = energy if wins else leader, even[i] if wins else phase
            for i in range(RUN * LANES):
                best[i] = np.copysign(np.sqrt(best[i]), best_even[i])
            for lane in range(LANES):
                for i in range(RUN):
                    result[lane, y, np.uint64(x + i)] = best[i * LANES + lane]


@kernel(inline=True, borrows=True)
def _filter(
    strips: Floats, centre: int, shifts: Longs, weights: Floats, first: int, last: int
) -> tuple[Any, Any]:
    """The odd and even responses. A saved K-way cut is made again, so the sums keep their order."""
    odd = even = splat(0.0)
    for tap in range(first, last):
        a, b = load(strips, centre + shifts[tap]), load(strips, centre - shifts[tap])
        odd = multiply_add(splat(weights[tap, 0]), subtract(a, b), odd)
        even = multiply_add(splat(weights[tap, 1]), add(a, b), even)
    return odd, even
