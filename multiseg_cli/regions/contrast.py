"""The hand-set merge cost: border strength plus the contrast of region means, less for specks."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np

from multiseg_cli.arrays import Doubles, Floats, Ints
from multiseg_cli.kernels import kernel
from multiseg_cli.regions.costs import heights_of, joint_size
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
from multiseg_cli.schema import Between


@dataclass(frozen=True)
class Linkage:
    """cost = (mean strength + ‖Δ means‖) · min(size / full_size, 1)^size_exponent.

    size = ab/(a + b), where a and b are the two areas less a ``rim``, which leaves little of a halo
    sliver. Sizes are in working pixels. Height = 1 / (1 + (half_cost / cost)^steepness).
    """

    full_size: Annotated[float, Between(1, 1e9)]
    size_exponent: Annotated[float, Between(0, 2)]
    rim: Annotated[float, Between(0, 100)]
    half_cost: Annotated[float, Between(1e-6, 1e6)]
    steepness: Annotated[float, Between(0.1, 20)]


def merge_by_contrast(
    leaves: Ints, pairs: Ints, regions: Doubles, borders: Floats | Doubles, linkage: Linkage
) -> Hierarchy:
    """``regions`` holds (area, weighted feature sums), ``borders`` (length, summed strength)."""
    merger = start_merging(pairs, regions, borders)
    _merge_all(merger, float(linkage.full_size), float(linkage.size_exponent), float(linkage.rim))
    heights = heights_of(merged_costs(merger), linkage.half_cost, linkage.steepness)
    return finish_merging(merger, leaves, heights)


@kernel(reorder=True)
def _merge_all(merger: Merger, full_size: float, size_exponent: float, rim: float) -> None:
    regions, borders = merger.regions, merger.borders
    while True:
        for border in stale_borders(merger):
            one, other = merger.ends[border, 0], merger.ends[border, 1]
            a, b = regions[one, AREA], regions[other, AREA]
            per_a, per_b, squared = np.float32(1) / a, np.float32(1) / b, np.float32(0)
            for column in range(1, regions.shape[1]):
                squared += (regions[one, column] * per_a - regions[other, column] * per_b) ** 2
            size = np.float32(joint_size(merger, border, rim, full_size))
            contrast = borders[border, 1] / borders[border, LENGTH] + np.sqrt(squared)
            enqueue(merger, border, contrast * size ** np.float32(size_exponent))
        if not merge_cheapest(merger):
            break
