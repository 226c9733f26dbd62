"""Choosing the nodes that represent the next level (section 2)."""

import numpy as np

from multiseg_cli.arrays import Floats, Ints
from multiseg_cli.engines.swa.graph import Sparse, column_of, entries
from multiseg_cli.kernels import kernel

# Volumes are ranked by their exponent and first three mantissa bits, so to within an eighth. Ties
# stay in raster order, which keeps a big picture's visits close together in memory.
IGNORED_BITS = 20


@kernel
def select_seeds(graph: Sparse, degree: Floats, volume: Floats, strength: float) -> Ints:
    """By falling volume, take each node with at most ``strength`` of its weight on seeds."""
    is_seed = np.zeros(len(volume), np.float32)
    for node in _by_falling_volume(volume):
        to_seeds = np.float32(0)
        for entry in entries(graph, node):
            to_seeds += graph.values[entry] * is_seed[column_of(graph, entry)]
        is_seed[np.uint32(node)] = to_seeds <= np.float32(strength) * degree[np.uint32(node)]
    seeds, count = np.empty(len(volume) + 1, np.int32), 0
    for node in range(len(volume)):
        seeds[count] = node
        count += is_seed[node] > 0
    return seeds[:count]


@kernel
def _by_falling_volume(volume: Floats) -> Ints:
    bits, ranks = volume.view(np.int32), 1 << (31 - IGNORED_BITS)
    starts = np.zeros(ranks + 1, np.int32)
    for value in bits:
        starts[ranks - (value >> IGNORED_BITS)] += 1
    for rank in range(ranks):
        starts[rank + 1] += starts[rank]
    order = np.empty(len(bits), np.int32)
    for node in range(len(bits)):
        rank = ranks - 1 - (bits[node] >> IGNORED_BITS)
        order[starts[rank]] = node
        starts[rank] += 1
    return order
