"""Building the pyramid: `coarsen` makes each level (sections 2 and 3), and section 4 revises it."""

import numpy as np

from multiseg_cli.engines.swa.aggregation import aggregate, prune
from multiseg_cli.engines.swa.continuation import complete_boundaries
from multiseg_cli.engines.swa.foot import Foot
from multiseg_cli.engines.swa.graph import degrees, transpose
from multiseg_cli.engines.swa.interpolation import interpolate
from multiseg_cli.engines.swa.level import Level, Pyramid
from multiseg_cli.engines.swa.parameters import SwaParameters
from multiseg_cli.engines.swa.reweighing import reweigh
from multiseg_cli.engines.swa.seeds import select_seeds
from multiseg_cli.engines.swa.sharpening import sharpen

MOST_LEVELS = 64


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


def build_pyramid(foot: Foot, parameters: SwaParameters) -> Pyramid:
    """Coarsen until no coupling is left."""
    levels, sharpening, continuation = [foot.level], parameters.sharpening, parameters.continuation
    joined = {0: np.empty((0, 2), np.int32)}

    def add_level() -> None:
        levels.append(coarsen(levels[-1], parameters))
        if continuation and len(levels) > continuation.from_level:
            levels[-1], joined[len(levels)] = complete_boundaries(
                foot.nodes, levels, continuation, parameters
            )

    while len(levels[-1].graph.columns) and len(levels) < MOST_LEVELS:
        add_level()
        if sharpening.from_level and len(levels) > max(sharpening.from_level, sharpening.depth):
            levels[-sharpening.depth - 1 :] = [sharpen(levels, sharpening)]
            for _ in range(sharpening.depth):
                add_level()
    return Pyramid(foot.nodes, levels, np.concatenate(list(joined.values())))
