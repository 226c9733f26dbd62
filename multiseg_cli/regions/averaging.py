"""Average linkage: a border costs the mean of one of its columns along it."""

import numpy as np

from multiseg_cli.kernels import kernel
from multiseg_cli.regions.merging import (
    LENGTH,
    MERGED,
    STALE,
    Merger,
    cheapest_cost,
    enqueue,
    merge_cheapest,
)


def merge_by_mean(
    merger: Merger, column: int, most_merges: int = 2**31, most_cost: float = np.inf
) -> None:
    merger.scored_area.fill(np.inf)  # A mean does not change as its regions grow.
    _merge_by_mean(merger, column, most_merges, most_cost)


@kernel(borrows=True)
def _merge_by_mean(merger: Merger, column: int, most_merges: int, most_cost: float) -> None:
    while merger.counts[MERGED] < most_merges:
        for i in range(merger.counts[STALE]):
            border = merger.stale[i]
            enqueue(merger, border, merger.borders[border, column] / merger.borders[border, LENGTH])
        if cheapest_cost(merger) > most_cost or not merge_cheapest(merger):
            break
