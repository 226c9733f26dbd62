"""The last merge: each pair of regions is judged by the octaves that suit its size.

The cost is a weighted mean of heights. From the finest up, each octave takes a share of the weight
that is left, and the coarsest takes the rest. That share is small where the picture is soft at
that octave, or the regions are too large for it to see them whole.

A tiled octave gives its mean height along the border. The small version, which is in one piece,
gives the height at which it joins the two regions' anchors, wherever exactly it put the border.
"""

import math
from typing import NamedTuple

import numpy as np

from multiseg_cli.arrays import Doubles, Floats, Ints
from multiseg_cli.kernels import kernel
from multiseg_cli.regions.ancestry import joining_merge
from multiseg_cli.regions.ground import DEFAULT_HEIGHT
from multiseg_cli.regions.hierarchy import Hierarchy
from multiseg_cli.regions.merging import (
    AREA,
    LENGTH,
    MERGED,
    Merger,
    enqueue,
    finish_merging,
    merge_cheapest,
    merged_costs,
    stale_borders,
    start_merging,
)
from multiseg_cli.regions.scales.contours import Summit
from multiseg_cli.regions.scales.seams import Quilt
from multiseg_cli.regions.scales.starkness import compare_colours

SHARE = 0.97
SHARP_RATIO = 0.7  # Of the contrast at one octave to the next's, in a photo that is sharp there
LARGE_SIZE = 150_000  # In an octave's pixels: regions of this size halve its share.
CROSSINGS = 1.5  # A border that only ends on a coarse one gains about so many pixels of it.
LEAST_WIDTH = 4  # In those pixels too: a thinner region is left to the finer octaves.
# Smaller regions, in the coarsest pixels, cost less to merge.
FULL_SIZE = 1000
# A tile sees only part of a region. The whole regions' colours move its height over this range,
# and leave it be at a usual unlikeness.
COLOUR_SAY, USUAL_UNLIKENESS, FAINT_STEP = 0.35, 0.4, 0.05
STARK_HEIGHT, STARK_SIZE = 0.55, 150  # The most for a stark step, and the size that halves it
# A neck is a border under this share of the outlines. Between like colours, it parts nothing.
NECK, LIKE_COLOUR = 0.1, 0.02
# That holds only for slender regions (by outline² / area) that are too thin for the coarsest
# pixels, since grains and cells touch at small borders too.
THIN, SLENDER = 2, 26
LEAST_LIFTED = 0.4  # No lower cost is lifted over the default cut.
FLAT = 0.002  # Nor does any border between regions that are of one value to within this.


class Judges(NamedTuple):
    """The first three have a value for each octave. Sizes are in full-size pixels.

    ``anchors`` holds a leaf of the small version for each node, which is its larger part's.
    """

    pixels: Floats
    shares: Floats
    per_large_size: Floats
    anchors: Ints
    links: Ints
    heights: Floats


def merge_across_scales(
    leaves: Ints, quilt: Quilt, pixels: list[tuple[float, float]], contrast: Doubles, summit: Summit
) -> Hierarchy:
    """``pixels`` and the mean square ``contrast`` go from the full size up."""
    widths = np.array([math.sqrt(height * width) for height, width in pixels], np.float32)
    contrast = np.pad(np.append(contrast, 0) + 1e-12, (0, len(pixels)), "edge")[: len(pixels)]
    sharpness = np.minimum(contrast[:-1] / contrast[1:] / SHARP_RATIO, 1)
    judges = Judges(
        pixels=widths,
        shares=np.append(SHARE * sharpness**2, 1).astype(np.float32),
        per_large_size=np.append(1 / (LARGE_SIZE * widths[:-1] ** 2), np.float32(0)),
        anchors=np.pad(summit.leaves_at(quilt.middles), (0, len(quilt.middles))),
        links=summit.tree.links,
        heights=summit.tree.heights,
    )
    merger = start_merging(quilt.pairs, quilt.moments, quilt.sums)
    _merge_all(merger, judges, np.pad(quilt.moments[:, AREA], (0, len(quilt.moments))))
    return finish_merging(merger, leaves, _heights(merged_costs(merger), summit.tree.heights[:-1]))


def _heights(costs: Floats, small_heights: Floats) -> Floats:
    """Octaves that disagree lower a cost, so lift them toward the small version's default count."""
    costs, count = np.minimum(costs, 1), np.count_nonzero(small_heights > DEFAULT_HEIGHT)
    if not 0 < count < len(costs):
        return costs
    parting = np.clip(costs[-count - 1 :][:2].mean(), LEAST_LIFTED, DEFAULT_HEIGHT)
    return np.interp(costs, [0, parting, 1], [0, DEFAULT_HEIGHT, 1]).astype(np.float32)


@kernel(reorder=True, borrows=True)
def _merge_all(merger: Merger, judges: Judges, areas: Floats) -> None:
    """``areas`` and the anchors have room for the nodes to come."""
    while True:
        for border in stale_borders(merger):
            enqueue(merger, border, _cost(merger, border, judges))
        if not merge_cheapest(merger):
            break
        step = merger.counts[MERGED] - 1
        one, other, node = (
            merger.merges[step, 0],
            merger.merges[step, 1],
            len(merger.regions) + step,
        )
        areas[node] = areas[one] + areas[other]
        judges.anchors[node] = judges.anchors[one if areas[one] > areas[other] else other]


@kernel(inline=True, reorder=True, borrows=True)
def _cost(merger: Merger, border: int, judges: Judges) -> float:
    one, other, sums = merger.ends[border, 0], merger.ends[border, 1], merger.borders[border]
    a, b, length = merger.regions[one, AREA], merger.regions[other, AREA], sums[LENGTH]
    around_a, around_b = max(merger.perimeter[one], length), max(merger.perimeter[other], length)
    size, width = a * b / (a + b), 2 * min(a / around_a, b / around_b)
    step, variance = compare_colours(merger.regions[one], merger.regions[other])
    fullness = min(size / (FULL_SIZE * judges.pixels[-1] * judges.pixels[-1]), 1)
    unlikeness = step / (step + variance + FAINT_STEP**2)
    gain = np.sqrt(np.sqrt(np.sqrt(fullness))) * (1 + COLOUR_SAY * (unlikeness - USUAL_UNLIKENESS))
    height = _height(sums, gain, _apart(merger, one, other, judges), size, width, judges)
    stark = sums[-1] / length
    cost = max(height, STARK_HEIGHT * stark * stark * size / (size + STARK_SIZE))

    is_thin = 2 * max(a / around_a, b / around_b) < THIN * judges.pixels[-1]
    if is_thin and max(around_a * around_a / a, around_b * around_b / b) > SLENDER:
        opening = min(length / np.sqrt(around_a * around_b) / NECK, 1)
        cost *= max(opening * opening * opening, step / (step + LIKE_COLOUR**2))
    return cost * (step + variance) / (step + variance + FLAT**2)


@kernel(inline=True, reorder=True, borrows=True)
def _height(
    sums: Floats, gain: float, apart: float, size: float, width: float, judges: Judges
) -> float:
    """``gain`` scales the heights of the tiled octaves."""
    per_crack = gain / sums[LENGTH]
    left, total, weights = 1.0, 0.0, 1e-30
    for octave, pixel in enumerate(judges.pixels):
        weight = left * judges.shares[octave] / (1 + size * judges.per_large_size[octave])
        left -= weight
        height = sums[1 + octave] * per_crack
        if octave:
            sight = min(width / (LEAST_WIDTH * pixel), 1)
            weight *= (sight * sight) * (sight * sight)
            is_tiled = octave < len(sums) - 2
            height = max(height - CROSSINGS * pixel * per_crack, 0) if is_tiled else apart
        total, weights = total + weight * height, weights + weight
    return total / weights


@kernel(inline=True, borrows=True)
def _apart(merger: Merger, one: int, other: int, judges: Judges) -> np.float32:
    a, b = judges.anchors[merger.node[one]], judges.anchors[merger.node[other]]
    return np.float32(0) if a == b else judges.heights[joining_merge(judges.links, a, b)]
