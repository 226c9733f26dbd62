"""Step 2, first half: the strongest contour on a straight line between two pixels (eq. 3).

Planes are walked flat, so a move is one shift. A line that wraps round the frame gets a meaningless
cost, but it also ends outside the picture, and no graph uses it.
"""

import numpy as np
from numpy.typing import NDArray

from multiseg_cli.arrays import Floats, Longs
from multiseg_cli.kernels import kernel

Costs = NDArray[np.uint16]

FULL_COST = 1022  # The strongest edge, in ten bits with one value to spare.
STEPS = ((0, 1), (1, -1), (1, 0), (1, 1))
LARGEST_EXPONENT = 40  # Keeps products of weights clear of denormal numbers.


def affinity(line_cost: Longs, sensitivity: float) -> Floats:
    """Eq. 3: A(i, j) = exp(−max E(t) / (σ · max E)), over the pixels t on the line from i to j.

    ``line_cost`` is √(max E(t) / max E), in parts of FULL_COST, as `line_costs` gives it.
    """
    energy = (line_cost / FULL_COST) ** 2
    return np.exp(-np.minimum(energy / sensitivity, LARGEST_EXPONENT)).astype(np.float32)


def step_costs(response: Floats, peak: float) -> Costs:
    """(4, H·W) costs of each of ``STEPS``: the mean edge magnitude at its ends, over ``peak``.

    A channel counts only where its even response changes sign, which is where the contour lies.
    """
    flat = response.reshape(len(response), -1)
    costs = np.zeros((len(STEPS), flat.shape[1]), np.uint16)
    for cost, (dy, dx) in zip(costs, STEPS, strict=True):
        _cost_step(flat, dy * response.shape[2] + dx, np.float32(FULL_COST / peak / 2), cost)
    return costs


def line_costs(steps: Costs, width: int, directions: Longs, length: int) -> Costs:
    """For each direction u, the costliest step on the line from every pixel p to p + length·u."""
    lines = np.zeros((len(directions), steps.shape[1]), np.uint16)
    for line, (dy, dx) in zip(lines, directions.tolist(), strict=True):
        _cost_line(steps, width, dy, dx, length, line)
    return lines


@kernel
def _cost_step(response: Floats, shift: int, gain: float, costs: Costs) -> None:
    count = max(len(costs) - shift, 0)
    squares = np.zeros(count, np.float32)
    for channel in range(len(response)):
        here, there = response[channel], response[channel, shift:]
        for i in range(count):
            span = here[i] - there[i]  # Of opposite signs, so the magnitudes add.
            squares[i] += span * span if (here[i] < 0) != (there[i] < 0) else np.float32(0)
    for i in range(count):
        costs[i] = np.int32(
            min(np.sqrt(squares[i]) * gain + np.float32(0.5), np.float32(FULL_COST))
        )


@kernel
def _cost_line(steps: Costs, width: int, dy: int, dx: int, length: int, line: Costs) -> None:
    step_count = max(dy, abs(dx))
    y = x = 0
    for i in range(1, step_count + 1):
        next_y, next_x = round(i * dy / step_count), round(i * dx / step_count)
        if next_y > y:
            raise_to(line, steps[2 + next_x - x], y * width + x)
        else:
            raise_to(line, steps[0], y * width + min(x, next_x))
        y, x = next_y, next_x
    # A line of 2n is two lines of n.
    covered = 1
    shorter = np.empty_like(line)
    while covered < length:
        extra = min(covered, length - covered)
        for i in range(len(line)):
            shorter[i] = line[i]
        raise_to(line, shorter, extra * (dy * width + dx))
        covered += extra


@kernel(inline=True, borrows=True)
def raise_to(costs: Costs, others: Costs, shift: int) -> None:
    """``costs[i] = max(costs[i], others[i + shift])`` wherever both exist."""
    first = max(-shift, 0)
    raised, shifted = costs[first:], others[first + shift :]
    for i in range(min(len(raised), len(shifted))):
        raised[i] = max(raised[i], shifted[i])
