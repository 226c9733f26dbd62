"""The interpolation matrix P (eq. 5)."""

import numpy as np

from multiseg_cli.arrays import Ints
from multiseg_cli.engines.swa.graph import Sparse, column_of, entries
from multiseg_cli.kernels import kernel


@kernel
def interpolate(graph: Sparse, seeds: Ints, max_parents: int, least_share: float) -> Sparse:
    """Share each node among its strongest seeds, in proportion to its couplings.

    Seeds under ``least_share`` of the strongest are dropped. Rows sum to 1, strongest first.
    """
    count = len(graph.starts) - 1
    coarse = np.full(count, -1, np.int32)
    for k in range(len(seeds)):
        coarse[seeds[k]] = k
    room = len(seeds) + (count - len(seeds)) * max_parents
    starts, parents = np.zeros(count + 1, np.int32), np.empty(room, np.int32)
    shares = np.empty(room, np.float32)
    bits, share_bits = graph.values.view(np.int32), shares.view(np.int32)
    used = 0
    for i in range(count):
        first, total, limit = used, np.float32(0), np.int64(2**63 - 1)
        if coarse[i] >= 0:
            parents[used], shares[used], total = coarse[i], 1, np.float32(1)
            used += 1
        for _ in range(max_parents if coarse[i] < 0 else 0):
            # Weight and parent share one integer, so the search needs no branch.
            best = np.int64(-1)
            for entry in entries(graph, i):
                key = (np.int64(bits[entry]) << 32) | np.int64(coarse[column_of(graph, entry)])
                best = max(best, key if key < limit else np.int64(-1))
            if best < 0:
                break
            parents[used], share_bits[used], limit = best & 0xFFFFFFFF, best >> 32, best
            if shares[used] < np.float32(least_share) * shares[first]:
                break
            total += shares[used]
            used += 1
        for entry in range(first, used):
            shares[entry] /= total
        starts[i + 1] = used
    return Sparse(starts, parents[:used], shares[:used])
