"""Step 3, the matrix: the mean over the graphs of (A + Aᵀ)/2 (eq. 15), used straight from the keys.

Means instead of the paper's sums put the objective and its bound near 1 for any number of graphs.
"""

import itertools

import numpy as np

from multiseg_cli.arrays import Doubles, Floats, Ints, Longs
from multiseg_cli.engines.average_cuts.contours import Costs
from multiseg_cli.engines.average_cuts.graphs import NO_LINK, OFFSET_BITS, OFFSET_MASK, Graph
from multiseg_cli.image.resample import stretch
from multiseg_cli.kernels import kernel
from multiseg_cli.kernels.lanes import (
    LANES,
    add,
    aligned_zeros,
    load,
    multiply_add,
    prefetch,
    splat,
    store,
)

WIDEST_STRIP = 640  # Seven rows of vectors and products this wide fit the second-level cache.
PIXELS_PER_BAND = 8192  # All graphs take a band in turn, while its groups' sums are in cache.
ROWS_AHEAD = 4  # One more than the largest radius: links reach a new row in no useful order.


def multiply(graphs: list[Graph], vectors: Floats) -> Floats:
    """The matrix times (pixels, LANES) vectors."""
    product = aligned_zeros(*vectors.shape)
    for graph in graphs:
        links = graph.keys, graph.shifts, graph.affinities, graph.shares, graph.own_affinity
        # Rows link only to rows a multiple of the spacing away, so this order keeps them in cache.
        rows = np.argsort(np.arange(graph.shape[0]) % graph.spacing, kind="stable")
        _multiply(*links, rows, 0.5 / len(graphs), vectors, product)
    return product


def contract(graphs: list[Graph], nodes: Ints, count: int) -> Floats:
    """The (count, count) sums of the matrix over groups of pixels, which are labelled from 1.

    A pixel of a reduced graph stands for its whole block, and joins the group at its middle.
    """
    total = np.zeros((count + 1, count + 1), np.float32)
    samples = {shape: stretch(nodes, shape) for shape in {graph.shape for graph in graphs}}
    bands = -(-nodes.size // PIXELS_PER_BAND)
    for band, graph in itertools.product(range(bands), graphs):
        links = graph.keys, graph.shifts, graph.affinities, graph.shares, graph.own_affinity
        groups = samples[graph.shape].reshape(-1)
        ends = band * groups.size // bands, (band + 1) * groups.size // bands
        _contract(*links, 0.5 * nodes.size / groups.size / len(graphs), *ends, groups, total)
    return total[1:, 1:] + total[1:, 1:].T


def inner_links(graphs: list[Graph], groups: Ints, count: int) -> Doubles:
    """The sum of the matrix within each group of pixels, which are labelled from 1."""
    total = np.zeros(count + 1)
    for graph in graphs:
        links = graph.keys, graph.shifts, graph.affinities, graph.shares, graph.own_affinity
        _sum_inside(*links, groups.reshape(-1), total)
    return total[1:] / len(graphs)


@kernel(borrows=True)
def _multiply(
    keys: Costs,
    shifts: Longs,
    affinities: Floats,
    shares: Floats,
    own_affinity: float,
    rows: Longs,
    gain: float,
    vectors: Floats,
    product: Floats,
) -> None:
    nothing, width = splat(0.0), len(shares) // len(rows)
    strips = -(-width // WIDEST_STRIP)
    for run in range(strips * len(rows)):
        strip, place = divmod(run, len(rows))
        start = rows[place] * width
        left, right = start + strip * width // strips, start + (strip + 1) * width // strips
        ahead = (rows[min(place + ROWS_AHEAD, len(rows) - 1)] * width - start) * LANES
        for pixel in range(np.uint64(left), np.uint64(right)):
            here = np.int64(pixel) * LANES
            prefetch(vectors, here + ahead)
            prefetch(product, here + ahead)
            share = splat(shares[pixel] * np.float32(gain))
            own = load(vectors, here)
            sent = multiply_add(share, own, nothing)
            gathered = multiply_add(splat(2 * own_affinity), own, nothing)
            for rank in range(keys.shape[1]):
                key = np.uint64(keys[pixel, rank])
                there = here + shifts[key & np.uint64(OFFSET_MASK)] * LANES
                affinity = splat(affinities[key >> np.uint64(OFFSET_BITS)])
                gathered = multiply_add(affinity, load(vectors, there), gathered)
                store(product, there, multiply_add(affinity, sent, load(product, there)))
            store(product, here, add(load(product, here), multiply_add(share, gathered, nothing)))


@kernel(borrows=True)
def _contract(
    keys: Costs,
    shifts: Longs,
    affinities: Floats,
    shares: Floats,
    own_affinity: float,
    gain: float,
    start: int,
    end: int,
    nodes: Ints,
    total: Floats,
) -> None:
    for pixel in range(np.uint32(start), np.uint32(end)):
        node = np.uint32(nodes[pixel])
        share = shares[pixel] * np.float32(gain)
        total[node, node] += share * np.float32(own_affinity)
        for rank in range(keys.shape[1]):
            key = np.uint64(keys[pixel, rank])
            other = nodes[np.uint64(pixel + shifts[key & np.uint64(OFFSET_MASK)])]
            total[node, np.uint32(other)] += share * affinities[key >> np.uint64(OFFSET_BITS)]


@kernel(borrows=True)
def _sum_inside(
    keys: Costs,
    shifts: Longs,
    affinities: Floats,
    shares: Floats,
    own_affinity: float,
    groups: Ints,
    total: Doubles,
) -> None:
    for pixel in range(len(shares)):
        liked, group = np.float32(own_affinity), groups[pixel]
        for rank in range(keys.shape[1]):
            key = np.uint64(keys[pixel, rank])
            other = groups[np.uint64(pixel + shifts[key & np.uint64(OFFSET_MASK)])]
            key |= np.uint64(NO_LINK) * np.uint64(other != group)  # A branch here would be a guess.
            liked += affinities[key >> np.uint64(OFFSET_BITS)]
        total[np.uint32(group)] += shares[pixel] * liked
