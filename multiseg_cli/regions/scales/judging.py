"""The last merge: each pair of regions is judged by the octaves that suit its size.

The cost is a weighted mean of the border's heights. From the finest up, each octave takes a share
of the weight that is left, and the coarsest takes the rest. That share is small where the picture
is soft at that octave, or the regions are too large for it to see them whole.
"""

from collections.abc import Sequence

import numpy as np

from multiseg_cli.arrays import Doubles, Floats, Ints
from multiseg_cli.kernels import kernel
from multiseg_cli.regions.hierarchy import Hierarchy
from multiseg_cli.regions.merging import (
    AREA,
    LENGTH,
    Merger,
    enqueue,
    finish_merging,
    merge_cheapest,
    merged_costs,
    stale_borders,
    start_merging,
)
from multiseg_cli.regions.scales.seams import Quilt

SHARE = 0.65
SHARP_RATIO = 0.7  # Of the contrast at one octave to the next's, in a photo that is sharp there
LARGE_SIZE = 50_000  # In an octave's pixels: regions of this size halve its share.
FULL_SIZE, SIZE_EXPONENT = 200, 0.17  # Smaller regions, in the coarsest pixels, cost less to merge.
# A step in colour is stark if it is well over the leaves' own spread, and over this.
STARK_STEP, STARK_SPREADS, STARK_WEIGHT = 0.17, 2, 0.5
# A neck is a border under this share of both outlines. Between like colours, it parts nothing.
NECK, LIKE_COLOUR = 0.1, 0.02


def merge_across_scales(
    leaves: Ints, quilt: Quilt, pixels: Sequence[float], contrast: Doubles
) -> Hierarchy:
    """Both hold a value for each octave: the width of its pixel, and its mean square contrast."""
    contrast = np.pad(contrast + 1e-12, (0, len(pixels)), "edge")[: len(pixels)]
    shares = np.append(SHARE * np.minimum(contrast[:-1] / contrast[1:] / SHARP_RATIO, 1) ** 2, 1)
    stark = _starkness(quilt.moments, quilt.pairs) * quilt.sums[:, LENGTH]
    regions, borders = np.delete(quilt.moments, 1, axis=1), np.column_stack([quilt.sums, stark])
    merger = start_merging(quilt.pairs, regions, borders)
    _merge_all(merger, np.array(pixels, np.float32), shares.astype(np.float32))
    return finish_merging(merger, leaves, np.minimum(merged_costs(merger), 1))


@kernel(reorder=True)
def _starkness(moments: Doubles, pairs: Ints) -> Floats:
    """From 0 to 1. It keeps a cable or a spot, which cues that were fitted on objects pass over."""
    stark = np.empty(len(pairs), np.float32)
    for i in range(len(pairs)):
        one, other = moments[pairs[i, 0]], moments[pairs[i, 1]]
        per_one, per_other, step = 1 / one[AREA], 1 / other[AREA], 0.0
        variance = one[1] * per_one + other[1] * per_other
        for c in range(2, len(one)):
            a, b = one[c] * per_one, other[c] * per_other
            step, variance = step + (a - b) ** 2, variance - a * a - b * b
        stark[i] = step / (step + STARK_SPREADS**2 * variance + STARK_STEP**2)
    return stark


@kernel(reorder=True)
def _merge_all(merger: Merger, pixels: Floats, shares: Floats) -> None:
    while True:
        for border in stale_borders(merger):
            enqueue(merger, border, _cost(merger, border, pixels, shares))
        if not merge_cheapest(merger):
            break


@kernel(inline=True, reorder=True, borrows=True)
def _cost(merger: Merger, border: int, pixels: Floats, shares: Floats) -> float:
    one, other, sums = merger.ends[border, 0], merger.ends[border, 1], merger.borders[border]
    a, b = merger.regions[one, AREA], merger.regions[other, AREA]
    around_a = max(merger.perimeter[one], sums[LENGTH])
    around_b = max(merger.perimeter[other], sums[LENGTH])
    size, width = a * b / (a + b), 2 * min(a / around_a, b / around_b)

    cost = _height(sums[1:], size, width, pixels, shares) / sums[LENGTH]
    cost += (1 - cost) * STARK_WEIGHT * (sums[1 + len(pixels)] / sums[LENGTH]) ** 2
    cost *= np.float32(min(size / (FULL_SIZE * pixels[-1] ** 2), 1)) ** np.float32(SIZE_EXPONENT)
    opening = sums[LENGTH] / min(around_a, around_b) / NECK
    if opening < 1:
        step = 0.0
        for c in range(1, merger.regions.shape[1]):
            step += (merger.regions[one, c] / a - merger.regions[other, c] / b) ** 2
        cost *= max(opening**3, step / (step + LIKE_COLOUR**2))
    return cost


@kernel(inline=True, reorder=True, borrows=True)
def _height(heights: Floats, size: float, width: float, pixels: Floats, shares: Floats) -> float:
    """An octave whose pixels are wider than one of the regions cannot see it, so has little say."""
    left, total, weights = 1.0, 0.0, 0.0
    for octave in range(len(pixels)):
        weight = left * shares[octave]
        if octave < len(pixels) - 1:
            weight /= 1 + size / (LARGE_SIZE * pixels[octave] ** 2)
        left -= weight
        weight *= min(width / pixels[octave], 1) ** 2
        total, weights = total + weight * heights[octave], weights + weight
    return total / weights
