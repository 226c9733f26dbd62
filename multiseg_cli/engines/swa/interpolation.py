"""The interpolation matrix P (eq. 5)."""

import numpy as np

from multiseg_cli.arrays import Floats, Ints
from multiseg_cli.engines.swa.graph import Sparse, column_of, empty_sparse, entries
from multiseg_cli.kernels import kernel


def interpolate(graph: Sparse, seeds: Ints, max_parents: int, least_share: float) -> Sparse:
    """Eq. 5: p_ik = w_ik / Σ_l w_il over the strongest seeds of node i, and 1 for a seed itself.

    Seeds under ``least_share`` of the strongest are dropped. Rows are strongest first.
    """
    count = len(graph.starts) - 1
    coarse = np.full(count, -1, np.int32)  # Each node's number at the next level
    coarse[seeds] = np.arange(len(seeds), dtype=np.int32)
    p = empty_sparse(count, len(seeds) + (count - len(seeds)) * max_parents)
    _fill_rows(graph, coarse, max_parents, least_share, p)
    return p.trimmed()


@kernel(borrows=True)
def _fill_rows(
    graph: Sparse, coarse: Ints, max_parents: int, least_share: float, p: Sparse
) -> None:
    starts = p.starts
    for i in range(len(coarse)):
        first = np.uint32(starts[i])
        if coarse[i] >= 0:
            p.columns[first], p.values[first], starts[i + 1] = coarse[i], 1, first + 1
        else:
            starts[i + 1] = _take_strongest(graph, i, coarse, max_parents, least_share, p)
            _normalise(p.values, first, np.uint32(starts[i + 1]))


@kernel(inline=True, borrows=True)
def _take_strongest(
    graph: Sparse, i: int, coarse: Ints, most: int, least_share: float, result: Sparse
) -> np.int64:
    """Write node i's couplings to seeds into its row of ``result``, and return where that ends."""
    first = used = np.int64(result.starts[i])
    limit = np.int64(2**63 - 1)
    for _ in range(most):
        # Weight and seed share one integer, so the search needs no branch. Others are below 0.
        best = np.int64(-1)
        for entry in entries(graph, i):
            bits = np.int64(np.float32(graph.values[entry]).view(np.int32))
            key = (bits << 32) | np.int64(coarse[column_of(graph, entry)])
            best = max(best, key if key < limit else np.int64(-1))
        if best < 0:
            break
        result.columns[used], limit = best & 0xFFFFFFFF, best
        result.values[used] = np.int32(best >> 32).view(np.float32)
        if result.values[used] < np.float32(least_share) * result.values[first]:
            break
        used += 1
    return used


@kernel(inline=True, borrows=True)
def _normalise(shares: Floats, start: int, end: int) -> None:
    total = np.float32(0)
    for entry in range(start, end):
        total += shares[entry]
    for entry in range(start, end):
        shares[entry] /= total
