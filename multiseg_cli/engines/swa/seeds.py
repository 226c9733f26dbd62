"""Choosing the nodes that represent the next level (section 2)."""

import numpy as np

from multiseg_cli.arrays import Floats, Ints, Longs
from multiseg_cli.engines.swa.graph import Sparse, column_of, entries
from multiseg_cli.kernels import kernel

# Volumes are ranked by their exponent and first three mantissa bits, so to within an eighth. Ties
# stay in raster order, which keeps a big picture's visits close together in memory.
IGNORED_BITS = 20


def select_seeds(graph: Sparse, degree: Floats, volume: Floats, strength: float) -> Ints:
    """By falling volume, take each node with at most ``strength`` of its weight on seeds."""
    ranks = (volume.view(np.int32) >> IGNORED_BITS).astype(np.int16)  # Which numpy sorts by radix
    is_seed = np.zeros(len(volume), np.float32)
    _mark_seeds(graph, degree, (-ranks).argsort(kind="stable"), strength, is_seed)
    return (is_seed > 0).nonzero()[0].astype(np.int32)


@kernel(borrows=True)
def _mark_seeds(
    graph: Sparse, degree: Floats, order: Longs, strength: float, is_seed: Floats
) -> None:
    for place in range(len(order)):
        node, to_seeds = np.uint32(order[place]), np.float32(0)
        for entry in entries(graph, node):
            to_seeds += graph.values[entry] * is_seed[column_of(graph, entry)]
        is_seed[node] = to_seeds <= np.float32(strength) * degree[node]
