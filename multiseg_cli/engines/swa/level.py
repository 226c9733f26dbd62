"""One level of the pyramid, and the step to the next."""

from dataclasses import dataclass

import numpy as np

from multiseg_cli.arrays import Doubles, Floats, Ints
from multiseg_cli.engines.swa.aggregation import aggregate, prune
from multiseg_cli.engines.swa.graph import LEAST_WEIGHT, Sparse, degrees, transpose
from multiseg_cli.engines.swa.interpolation import interpolate
from multiseg_cli.engines.swa.measurements import Measurements
from multiseg_cli.engines.swa.parameters import SwaParameters
from multiseg_cli.engines.swa.reweighing import reweigh
from multiseg_cli.engines.swa.seeds import select_seeds


@dataclass(frozen=True)
class Level:
    """``cut`` and ``internal`` are each aggregate's E and N (eq. 2 and 3).

    ``interpolation`` is P, with a row for each node of the level below; level 0's is empty.
    """

    graph: Sparse
    cut: Floats
    internal: Floats
    interpolation: Sparse
    measurements: Measurements

    def __len__(self) -> int:
        return len(self.cut)

    def gamma(self, exponent: float) -> Doubles:
        """Γ = E / N^β (eq. 4): the smaller, the more salient."""
        cut, internal = (
            np.maximum(v, LEAST_WEIGHT, dtype=float) for v in (self.cut, self.internal)
        )
        return cut / internal**exponent


@dataclass(frozen=True)
class Pyramid:
    """``nodes`` (H, W) is each pixel's node at level 0 plus one, and 0 where masked."""

    nodes: Ints
    levels: list[Level]


def first_level(graph: Sparse, internal: Floats, measurements: Measurements) -> Level:
    empty = Sparse(np.zeros(1, np.int32), np.empty(0, np.int32), np.empty(0, np.float32))
    return Level(graph, degrees(graph), internal, empty, measurements)


def coarsen(fine: Level, parameters: SwaParameters) -> Level:
    """Build the next level by weighted aggregation (eq. 5 and 6)."""
    rules = parameters.coarsening
    seeds = select_seeds(fine.graph, degrees(fine.graph), fine.measurements.volume, rules.strength)
    interpolation = interpolate(fine.graph, seeds, rules.max_parents, rules.least_share)
    children = transpose(interpolation, len(seeds))
    measurements = fine.measurements.aggregate(children)
    graph, internal = aggregate(fine.graph, fine.internal, interpolation, children)
    reweigh(graph, measurements, parameters)
    cut = degrees(graph)
    graph = prune(graph, cut, rules.least_coupling, fine.graph, interpolation)
    return Level(graph, cut, internal, interpolation, measurements)
