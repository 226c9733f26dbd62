"""The hierarchy: nodes merge cheapest first, by their border's strength and their appearance."""

import numpy as np

from multiseg_cli.arrays import Floats, Longs, Mask
from multiseg_cli.engines.average_cuts.appearance import Cue
from multiseg_cli.engines.average_cuts.leaves import Nodes
from multiseg_cli.engines.average_cuts.parameters import MergeParameters
from multiseg_cli.kernels import kernel
from multiseg_cli.regions.ancestry import labels_of_nodes
from multiseg_cli.regions.costs import heights_of, joint_size
from multiseg_cli.regions.hierarchy import Hierarchy
from multiseg_cli.regions.merging import (
    AREA,
    LENGTH,
    Merger,
    enqueue,
    finish_merging,
    merge_cheapest,
    merged_costs,
    stale_borders,
    start_merging,
)

STRENGTH = 1  # The second column of the border sums


def nest(nodes: Nodes, strengths: Floats, cues: list[Cue], settings: MergeParameters) -> Hierarchy:
    """Merge the nodes, and put the result on top of the merges that made them from the basins."""
    regions = np.hstack([nodes.sums[:, :1], *(cue.sums for cue in cues)])
    # A border across a thin strip is too short for its noise to average out.
    strengths = strengths * np.float32(
        min(min(nodes.labels.shape) / settings.least_width, 1) ** 0.5
    )
    merger = start_merging(nodes.borders.pairs, regions, np.stack([nodes.lengths, strengths], 1))
    _merge_all(
        merger,
        np.cumsum([1, *(cue.sums.shape[1] for cue in cues)]),
        np.array([cue.weight for cue in cues], np.float32),
        np.array([cue.is_histogram for cue in cues]),
        float(settings.full_share * max(regions[1:, AREA].sum(), settings.least_area)),
        float(settings.speck_share / settings.full_share),
        float(settings.rim),
        float(settings.size_exponent),
        float(settings.appearance_exponent),
        float(settings.enclosure_exponent),
    )
    heights = heights_of(merged_costs(merger), settings.half_cost, settings.steepness)
    return _stack(nodes.basins, finish_merging(merger, nodes.labels, heights))


def _stack(lower: Hierarchy, upper: Hierarchy) -> Hierarchy:
    """Join two hierarchies, where the leaves of ``upper`` are a cut of ``lower``."""
    made = lower.leaf_count - upper.leaf_count
    end = lower.leaf_count + 1 + made
    labels = labels_of_nodes(lower.leaf_labels(k=upper.leaf_count), lower.merges[:made])
    tops = np.zeros(upper.leaf_count + 1, np.int32)  # The last node made within each label
    np.maximum.at(tops, labels, np.arange(end, dtype=np.int32))
    names = np.append(tops, np.arange(end, end + len(upper.merges), dtype=np.int32))
    # The lower costs are in other units, so they keep only their order.
    ceiling = upper.heights[0] if len(upper.heights) else 0
    heights = np.linspace(0, ceiling, made, endpoint=False, dtype=np.float32)
    merges = np.vstack([lower.merges[:made], names[upper.merges]])
    return Hierarchy(lower.leaves, merges, np.append(heights, upper.heights), lower.leaf_count)


@kernel(reorder=True)
def _merge_all(
    merger: Merger,
    starts: Longs,
    weights: Floats,
    is_histogram: Mask,
    full_size: float,
    speck_size: float,
    rim: float,
    size_exponent: float,
    appearance_exponent: float,
    enclosure_exponent: float,
) -> None:
    while True:
        for border in stale_borders(merger):
            one, other = merger.ends[border, 0], merger.ends[border, 1]
            a, b = merger.regions[one], merger.regions[other]
            length = merger.borders[border, LENGTH]
            size = joint_size(merger, border, rim, full_size)
            # Small regions differ by chance, so their appearance counts for less.
            unlikeness = (
                _unlikeness(a, b, starts, weights, is_histogram) * size**appearance_exponent
            )
            cost = merger.borders[border, STRENGTH] / length + unlikeness
            enclosure = length / max(min(merger.perimeter[one], merger.perimeter[other]), length)
            cost *= size**size_exponent * np.sqrt(min(size / speck_size, 1.0))
            enqueue(merger, border, cost / enclosure**enclosure_exponent)
        if not merge_cheapest(merger):
            break


@kernel(inline=True, reorder=True, borrows=True)
def _unlikeness(a: Floats, b: Floats, starts: Longs, weights: Floats, is_histogram: Mask) -> float:
    per_a, per_b = np.float32(1) / a[AREA], np.float32(1) / b[AREA]
    total = 0.0
    for cue in range(len(weights)):
        left, right = a[starts[cue] : starts[cue + 1]], b[starts[cue] : starts[cue + 1]]
        squared = np.float32(0)
        if is_histogram[cue]:
            # Hellinger's distance. A node too small to be sampled is like any other.
            left_sum = right_sum = shared = np.float32(0)
            for i in range(len(left)):
                left_sum, right_sum = left_sum + left[i], right_sum + right[i]
                shared += np.sqrt(left[i] * right[i])
            if left_sum > 0 and right_sum > 0:
                squared = np.float32(max(2 - 2 * shared / np.sqrt(left_sum * right_sum), 0))
        else:
            for i in range(len(left)):
                squared += (left[i] * per_a - right[i] * per_b) ** 2
        total += weights[cue] * np.sqrt(squared)
    return total
