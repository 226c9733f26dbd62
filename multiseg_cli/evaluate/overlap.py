"""The region measures, from one sparse table of leaves against true regions."""

import math
from typing import NamedTuple

import numpy as np

from multiseg_cli.arrays import Doubles, Ints, Longs
from multiseg_cli.evaluate.truth import Truth
from multiseg_cli.kernels import kernel


class RegionMeasures(NamedTuple):
    """``best_iou`` is per true region; ``pri`` and ``vi`` (in bits) are means over the people."""

    best_iou: Doubles
    pri: float
    vi: float


class Overlap:
    """How many pixels each leaf shares with each true region."""

    def __init__(self, leaves: Ints, truth: Truth) -> None:
        flat = leaves.reshape(-1)
        self._leaf_areas = np.bincount(flat)
        self._size = flat.size
        self._people = len(truth.segmentations)
        runs, first_run, self._true_areas = truth.regions
        self._table = _tabulate(flat, len(self._leaf_areas), runs, first_run)
        self._true_sums = _square_and_log_sums(self._true_areas) / self._people

    def measure(self, region_of_leaf: Ints | None = None) -> RegionMeasures:
        """Score the regions that group the leaves, or the leaves themselves."""
        leaf_count = len(self._leaf_areas)
        if region_of_leaf is None:
            region_of_leaf = np.arange(leaf_count, dtype=np.int32)
        areas = np.bincount(region_of_leaf[:leaf_count], self._leaf_areas).astype(np.int64)
        best_iou, shared = _group(*self._table, region_of_leaf, areas, self._true_areas)
        # The Rand index and VI are the same sum over the table, of n² and of n·log n.
        squares, logs = (
            _square_and_log_sums(areas)
            + self._true_sums
            - 2 * _square_and_log_sums(shared) / self._people
        )
        pri = 1 - squares / max(self._size * (self._size - 1), 1)
        return RegionMeasures(best_iou, pri, max(logs / self._size, 0.0))


@kernel
def _tabulate(
    leaves: Ints, leaf_count: int, runs: Longs, first_run: Longs
) -> tuple[Longs, Ints, Ints]:
    """Return a compressed row per true region: its first entry, the leaves, the pixel counts."""
    capacity = len(runs)
    for run in range(len(runs)):
        piece = leaves[runs[run, 0] : runs[run, 1]]
        for i in range(len(piece) - 1):
            capacity += piece[i] != piece[i + 1]
    first_entry = np.zeros(len(first_run), np.int64)
    entry_leaf = np.empty(capacity, np.int32)
    entry_count = np.zeros(capacity, np.int32)
    entry_of_leaf = np.full(leaf_count, -1, np.int64)
    used = 0
    for region in range(len(first_run) - 1):
        for run in range(first_run[region], first_run[region + 1]):
            position, stop = runs[run, 0], runs[run, 1]
            while position < stop:
                leaf, start = leaves[position], position
                while position < stop and leaves[np.uint64(position)] == leaf:
                    position += 1
                if entry_of_leaf[leaf] < first_entry[region]:
                    entry_of_leaf[leaf], entry_leaf[used] = used, leaf
                    used += 1
                entry_count[entry_of_leaf[leaf]] += position - start
        first_entry[region + 1] = used
    return first_entry, entry_leaf[:used], entry_count[:used]


@kernel
def _group(
    first_entry: Longs,
    entry_leaf: Ints,
    entry_count: Ints,
    region_of_leaf: Ints,
    areas: Longs,
    true_areas: Longs,
) -> tuple[Doubles, Longs]:
    """Return each true region's best IoU, and the entries of the table once leaves are grouped."""
    best_iou = np.zeros(len(true_areas), np.float64)
    shared = np.zeros(len(entry_leaf), np.int64)
    region_of_slot = np.empty(len(entry_leaf), np.int32)
    slot_of_region = np.full(len(areas), -1, np.int64)
    used = 0
    for true in range(len(true_areas)):
        first_slot = used
        for entry in range(first_entry[true], first_entry[true + 1]):
            region = region_of_leaf[entry_leaf[entry]]
            if slot_of_region[region] < first_slot:
                slot_of_region[region], region_of_slot[used] = used, region
                used += 1
            shared[slot_of_region[region]] += entry_count[entry]
        for slot in range(first_slot, used):
            union = true_areas[true] + areas[region_of_slot[slot]] - shared[slot]
            best_iou[true] = max(best_iou[true], shared[slot] / union)
    return best_iou, shared[:used]


@kernel
def _square_and_log_sums(counts: Longs) -> Doubles:
    sums = np.zeros(2, np.float64)
    for count in counts:
        if count:
            sums[0] += float(count) * count
            sums[1] += count * math.log2(count)
    return sums
