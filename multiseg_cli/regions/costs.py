"""What the merge costs have in common: the size of a pair of regions, and the height of a cost."""

import numpy as np

from multiseg_cli.arrays import Doubles, Floats
from multiseg_cli.kernels import kernel
from multiseg_cli.regions.merging import AREA, Merger

LEAST_CORE = 0.02  # A region that is all rim still counts as this share of its area.


def heights_of(costs: Floats | Doubles, half_cost: float, steepness: float) -> Doubles:
    """1 / (1 + (half_cost / cost)^steepness), which rises from 0 to 1."""
    with np.errstate(divide="ignore", over="ignore"):
        return 1 / (1 + (half_cost / costs.astype(np.float64)) ** steepness)


@kernel(inline=True, reorder=True, borrows=True)
def joint_size(merger: Merger, border: int, rim: float, full_size: float) -> float:
    """min(ab/(a + b) / full_size, 1), for the two regions' areas a and b, less their rims."""
    a, b = _core(merger, merger.ends[border, 0], rim), _core(merger, merger.ends[border, 1], rim)
    return min(a * b / (a + b) / full_size, 1.0)


@kernel(inline=True, reorder=True, borrows=True)
def _core(merger: Merger, region: int, rim: float) -> float:
    area = merger.regions[region, AREA]
    return max(area - rim * merger.perimeter[region], LEAST_CORE * area)
