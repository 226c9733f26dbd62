"""Stark steps in colour. They keep a cable or a spot, which cues fitted on objects pass over."""

import numpy as np

from multiseg_cli.arrays import Doubles, Floats, Ints
from multiseg_cli.kernels import kernel

# A step is stark if it is well over this, and over so many of the two sides' own spreads.
STARK_STEP, STARK_SPREADS = 0.1, 1.8


@kernel(reorder=True)
def starkness(first: Doubles, second: Doubles, pairs: Ints) -> Floats:
    """From 0 to 1, for pairs of a piece of the ``first`` moments and one of the ``second``.

    It is measured before pieces are sewn: a whole sky's mean is unlike its colour at any border.
    """
    stark = np.empty(len(pairs), np.float32)
    for i in range(len(pairs)):
        step, variance = compare_colours(first[pairs[i, 0] - 1], second[pairs[i, 1] - 1])
        stark[i] = step / (step + STARK_SPREADS**2 * variance + STARK_STEP**2)
    return stark


@kernel(inline=True, reorder=True, borrows=True)
def compare_colours(one: Floats | Doubles, other: Floats | Doubles) -> tuple[float, float]:
    """From two regions' moments: the squared step between their means, and their variance."""
    per_one, per_other, step = 1 / one[0], 1 / other[0], 0.0
    variance = one[1] * per_one + other[1] * per_other
    for c in range(2, len(one)):
        a, b = one[c] * per_one, other[c] * per_other
        step, variance = step + (a - b) * (a - b), variance - a * a - b * b
    return step, max(variance, 0.0)
