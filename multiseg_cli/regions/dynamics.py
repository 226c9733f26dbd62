"""Merging the hills of a map by how deep the pass between them is."""

import numpy as np

from multiseg_cli.arrays import Floats, Ints
from multiseg_cli.kernels import kernel
from multiseg_cli.regions.adjacency import find_borders
from multiseg_cli.regions.ancestry import merges_across
from multiseg_cli.regions.hierarchy import Hierarchy
from multiseg_cli.regions.pieces import find_root


def merge_by_dip(leaves: Ints, count: int, relief: Floats) -> tuple[Hierarchy, Ints]:
    """A height is the share of the lower peak that is lost on the best way to the higher one.

    ``relief`` must not be negative. Also return the leaves that touch.
    """
    pairs, cracks = find_borders(leaves, count)
    levels = relief.reshape(-1)
    passes = _greatest(cracks[:, 2].copy(), len(pairs), levels[cracks[:, :2]].min(axis=1))
    order = np.argsort(-passes[:-1], kind="stable")
    dips = _dips(pairs[order], passes[order], _greatest(leaves.reshape(-1), count, levels))
    rising = np.argsort(dips, kind="stable")
    merges, used = merges_across(pairs[order[rising]], count)
    return Hierarchy(leaves, merges, dips[rising[used]], count), pairs


@kernel
def _greatest(labels: Ints, count: int, values: Floats) -> Floats:
    peaks = np.zeros(count + 1, np.float32)
    for i in range(len(labels)):
        if values[i] > peaks[labels[i]]:
            peaks[labels[i]] = values[i]
    return peaks


@kernel
def _dips(pairs: Ints, passes: Floats, peaks: Floats) -> Floats:
    """Cross the passes from the highest down. One that joins nothing new is infinitely deep."""
    summits, dips = np.arange(len(peaks), dtype=np.int32), np.full(len(pairs), np.inf, np.float32)
    for i in range(len(pairs)):
        high, low = find_root(summits, pairs[i, 0]), find_root(summits, pairs[i, 1])
        if peaks[high] < peaks[low]:
            high, low = low, high
        if high != low:
            dips[i] = 1 - passes[i] / peaks[low] if peaks[low] > 0 else 0
            summits[low] = high
    return dips
