"""Weighted aggregation (eq. 6)."""

import numpy as np
from numpy.typing import NDArray

from multiseg_cli.arrays import Floats, Ints
from multiseg_cli.engines.swa.graph import LEAST_WEIGHT, Sparse, column_of, empty_sparse, entries
from multiseg_cli.engines.swa.row_sums import RowSums, add_row, row_sums, take
from multiseg_cli.kernels import kernel


def aggregate(
    graph: Sparse, internal: Floats, interpolation: Sparse, children: Sparse
) -> tuple[Sparse, Floats]:
    """Return PᵀWP as its couplings and its internal weights. ``children`` is Pᵀ."""
    count = len(children.starts) - 1
    room = len(graph.columns) * 3 // 2 + count
    inside = np.empty(count, np.float32)
    while True:
        coarse, sums = empty_sparse(count, room), (row_sums(len(internal)), row_sums(count))
        if _multiply(graph, internal, interpolation, children, *sums, coarse, inside):
            return coarse.trimmed(), inside
        room *= 2


@kernel(reorder=True, borrows=True)
def _multiply(
    graph: Sparse,
    internal: Floats,
    interpolation: Sparse,
    children: Sparse,
    to_fine: RowSums,
    to_coarse: RowSums,
    coarse: Sparse,
    coarse_internal: Floats,
) -> bool:
    """Eq. 6: w_kl = Σ_ij p_ik w_ij p_jl + δ_kl Σ_i p_ik w_ii. False if ``coarse`` is too small."""
    for k in range(len(coarse_internal)):
        fine_count, count, inside = np.uint64(0), np.uint64(0), np.float32(0)
        for child in entries(children, k):
            i, p_ik = column_of(children, child), children.values[child]
            inside += p_ik * internal[i]
            fine_count = add_row(to_fine, fine_count, p_ik, graph, i)
        for place in range(fine_count):
            j, w_kj = take(to_fine, place)
            count = add_row(to_coarse, count, w_kj, interpolation, j)
        if coarse.starts[k] + np.int64(count) > len(coarse.columns):
            return False
        coarse_internal[k] = inside + to_coarse.values[k]
        _store_couplings(to_coarse, count, coarse, k)
    return True


@kernel(inline=True, borrows=True)
def _store_couplings(sums: RowSums, count: int, graph: Sparse, k: int) -> None:
    """Move the sums into row k, but for its own column."""
    used = np.uint64(graph.starts[k])
    for place in range(count):
        other, weight = take(sums, place)
        graph.columns[used], graph.values[used] = other, weight
        used += np.uint64(other != k)
    graph.starts[k + 1] = used


def prune(
    graph: Sparse, degree: Floats, least_coupling: float, fine: Sparse, interpolation: Sparse
) -> Sparse:
    """Drop, in place, the couplings under ``least_coupling`` of the smaller of their two degrees.

    Aggregates that touch stay coupled, however weakly. Otherwise the graph would fall apart, and
    every part would seem infinitely salient.
    """
    main_parent = interpolation.columns.take(interpolation.starts[:-1]).view(np.uint32)
    first_child, touched_by = np.full((2, len(degree)), -1, np.int32)
    next_child = np.empty(len(main_parent), np.int32)
    _prune(graph, degree, least_coupling, fine, main_parent, first_child, next_child, touched_by)
    return graph.trimmed()


@kernel(borrows=True)
def _prune(
    graph: Sparse,
    degree: Floats,
    least_coupling: float,
    fine: Sparse,
    main_parent: NDArray[np.uint32],
    first_child: Ints,
    next_child: Ints,
    touched_by: Ints,
) -> None:
    for i in range(len(main_parent)):
        next_child[i], first_child[main_parent[i]] = first_child[main_parent[i]], i
    used, start = np.uint64(0), np.uint32(0)
    for k in range(len(degree)):
        child = first_child[k]
        while child >= 0:
            for entry in entries(fine, child):
                touched_by[main_parent[column_of(fine, entry)]] = k
            child = next_child[np.uint32(child)]
        end = np.uint32(graph.starts[k + 1])
        for entry in range(start, end):
            other, weight = column_of(graph, entry), graph.values[entry]
            graph.columns[used], graph.values[used] = other, max(weight, LEAST_WEIGHT)
            strong = weight >= np.float32(least_coupling) * min(degree[k], degree[other])
            used += np.uint64(strong | (touched_by[other] == k))
        graph.starts[k + 1], start = used, end
