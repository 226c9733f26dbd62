"""Building the pyramid, from pixels or from leaves."""

import numpy as np

from multiseg_cli.arrays import Doubles, Floats, Ints, Mask
from multiseg_cli.engines.swa.continuation import complete_boundaries
from multiseg_cli.engines.swa.graph import decay, pixel_graph, symmetric_graph
from multiseg_cli.engines.swa.level import Level, Pyramid, coarsen, first_level
from multiseg_cli.engines.swa.measurements import measure
from multiseg_cli.engines.swa.parameters import SwaParameters
from multiseg_cli.engines.swa.sharpening import sharpen

MOST_LEVELS = 64


def build_pyramid(nodes: Ints, first: Level, parameters: SwaParameters) -> tuple[Pyramid, Ints]:
    """Coarsen until no coupling is left. Also return the pixel pairs joined behind occluders."""
    pyramid = Pyramid(nodes, [first])
    levels, sharpening, continuation = (
        pyramid.levels,
        parameters.sharpening,
        parameters.continuation,
    )
    joined = {0: np.empty((0, 2), np.int32)}

    def add_level() -> None:
        levels.append(coarsen(levels[-1], parameters))
        if continuation and len(levels) > continuation.from_level:
            levels[-1], joined[len(levels)] = complete_boundaries(pyramid, continuation, parameters)

    while len(levels[-1].graph.columns) and len(levels) < MOST_LEVELS:
        add_level()
        if sharpening.from_level and len(levels) > max(sharpening.from_level, sharpening.depth):
            levels[-sharpening.depth - 1 :] = [sharpen(levels, sharpening)]
            for _ in range(sharpening.depth):
                add_level()
    return pyramid, np.concatenate(list(joined.values()))


def pyramid_of_pixels(
    planes: Floats, valid: Mask, parameters: SwaParameters
) -> tuple[Pyramid, Ints]:
    values = np.compress(valid.reshape(-1), planes.reshape(len(planes), -1), axis=1).T.copy()
    count = len(values)
    square = np.einsum("ic,ic->i", values, values).reshape(count, 1)
    centres = np.argwhere(valid).astype(float) if parameters.orientation else None
    measurements = measure(np.ones(count, np.float32), values, square, centres)
    graph = pixel_graph(values, valid, parameters.alpha)
    nodes = np.zeros(valid.shape, np.int32)
    nodes[valid] = np.arange(1, count + 1, dtype=np.int32)
    first = first_level(graph, np.zeros(count, np.float32), measurements)
    return build_pyramid(nodes, first, parameters)


def pyramid_of_leaves(
    leaves: Ints,
    moments: Doubles | Floats,
    pairs: Ints,
    lengths: Floats,
    exponents: Floats,
    parameters: SwaParameters,
) -> tuple[Pyramid, Ints]:
    """Start from leaves, with each crack of a border weighing exp(−exponent).

    ``moments`` has a row per leaf from 1: area, then the sums of y, x, each channel, and their
    squared norm.
    """
    area = np.ascontiguousarray(moments[:, 0], np.float32)
    mean, square = (
        np.ascontiguousarray(moments[:, columns] / moments[:, :1], np.float32)
        for columns in (np.s_[3:-1], np.s_[-1:])
    )
    centres = (moments[:, 1:3] / moments[:, :1]).astype(float) if parameters.orientation else None
    graph = symmetric_graph(pairs - 1, lengths * decay(exponents), len(area))
    # Each pixel has four couplings, nearly all of them inside its leaf.
    first = first_level(graph, 4 * area, measure(area, mean, square, centres))
    return build_pyramid(leaves, first, parameters)
