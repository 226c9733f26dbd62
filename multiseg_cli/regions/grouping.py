"""Groups of regions that pairs join, and the sums over those groups and their borders."""

import numpy as np

from multiseg_cli.arrays import Doubles, Floats, Ints, Longs
from multiseg_cli.regions.ancestry import merges_across
from multiseg_cli.regions.hierarchy import Hierarchy


def add_up(groups: Ints | Longs, rows: Floats | Doubles, least: int = 0) -> Floats:
    """The sum of the rows in each group, from 0, for at ``least`` so many groups."""
    sums = np.zeros((max(groups.max(initial=-1) + 1, least), rows.shape[1]), np.float32)
    for column in range(rows.shape[1]):
        sums[:, column] = np.bincount(groups, rows[:, column], len(sums))
    return sums


def add_up_borders(pairs: Ints, sums: Floats) -> tuple[Longs, Floats]:
    """For each distinct pair of two different regions: the first row that has it, and its sums."""
    rows = np.flatnonzero(pairs[:, 0] != pairs[:, 1])
    keys = np.sort(pairs[rows], axis=1).view(np.int64)[:, 0]
    _, first, groups = np.unique(keys, return_index=True, return_inverse=True)
    return rows[first], add_up(groups, sums[rows])


def join_pairs(pairs: Ints, count: int) -> tuple[Ints, Ints]:
    """The group of each of 0..count, in order of appearance, and the pairs that joined two."""
    merges, used = merges_across(pairs, count)
    joined = Hierarchy(np.empty((0, 0), np.int32), merges, np.zeros(len(used), np.float32), count)
    return joined.leaf_labels(threshold=0), used
