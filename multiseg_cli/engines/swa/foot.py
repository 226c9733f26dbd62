"""Level 0 of the pyramid, made of pixels as in the paper, or of leaves."""

from typing import NamedTuple

import numpy as np

from multiseg_cli.arrays import Doubles, Floats, Ints, Mask
from multiseg_cli.engines.swa.graph import Sparse, decay, degrees, pixel_graph, symmetric_graph
from multiseg_cli.engines.swa.level import Level
from multiseg_cli.engines.swa.measurements import Measurements, measure
from multiseg_cli.engines.swa.parameters import SwaParameters


class Foot(NamedTuple):
    """``nodes`` is each pixel's node of ``level`` plus one, and 0 where masked."""

    nodes: Ints
    level: Level


def foot_of_pixels(planes: Floats, valid: Mask, parameters: SwaParameters) -> Foot:
    values = np.compress(valid.reshape(-1), planes.reshape(len(planes), -1), axis=1).T.copy()
    count = len(values)
    square = np.einsum("ic,ic->i", values, values).reshape(count, 1)
    centres = np.argwhere(valid).astype(float) if parameters.orientation else None
    measurements = measure(np.ones(count, np.float32), values, square, centres)
    graph = pixel_graph(values, valid, parameters.alpha)
    nodes = np.zeros(valid.shape, np.int32)
    nodes[valid] = np.arange(1, count + 1, dtype=np.int32)
    return _foot(nodes, graph, np.zeros(count, np.float32), measurements)


def foot_of_leaves(
    leaves: Ints,
    moments: Doubles | Floats,
    pairs: Ints,
    lengths: Floats,
    exponents: Floats,
    parameters: SwaParameters,
) -> Foot:
    """Each crack of a border weighs exp(−exponent). ``leaves`` may have any number of axes.

    ``moments`` has a row per leaf from 1: area, then the sums of each coordinate, each channel, and
    the channels' squared norm.
    """
    area, averages = np.ascontiguousarray(moments[:, 0], np.float32), moments / moments[:, :1]
    _, places, mean, square = np.split(averages, [1, 1 + leaves.ndim, -1], axis=1)
    mean, square = (np.ascontiguousarray(part, np.float32) for part in (mean, square))
    centres = places[:, -2:].astype(float) if parameters.orientation else None
    graph = symmetric_graph(pairs - 1, lengths * decay(exponents), len(area))
    # Each pixel has two couplings an axis, nearly all of them inside its leaf.
    return _foot(leaves, graph, 2 * leaves.ndim * area, measure(area, mean, square, centres))


def _foot(nodes: Ints, graph: Sparse, internal: Floats, measurements: Measurements) -> Foot:
    nothing_below = Sparse(np.zeros(1, np.int32), np.empty(0, np.int32), np.empty(0, np.float32))
    return Foot(nodes, Level(graph, degrees(graph), internal, nothing_below, measurements))
