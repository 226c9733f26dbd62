"""One hierarchy of a volume from those of its slices, whichever engine made them.

Sections merge by the mean strength of the surface between them. Within a slice, that is the height
at which the slice joins them. Between slices, it is the height that the slices give to such a step
in tone, or more where the overlap only comes of a border that has moved.
"""

from collections.abc import Callable, Sequence

import numpy as np

from multiseg_cli.arrays import Doubles, Floats, Ints, Mask
from multiseg_cli.kernels import kernel
from multiseg_cli.regions.adjacency import Borders, find_overlaps
from multiseg_cli.regions.averaging import merge_by_mean
from multiseg_cli.regions.hierarchy import Hierarchy
from multiseg_cli.regions.merging import (
    AREA,
    finish_merging,
    merged_costs,
    start_merging,
)
from multiseg_cli.regions.volumes.sections import Sections

FAINTEST_STEP = 0.01  # Steps in tone are compared by their logarithms from about here up.
PLAIN_STEP = 0.25  # A step this much over any that the slices have is surely a border.
SLOPE_SHARE = 0.25  # Of a blurred border, the steps beside the steepest count this much.
STRENGTH = 1  # The column of the border sums after LENGTH


def join_sections(
    leaves: Ints, slices: Sequence[Sections], slice_gap: float
) -> tuple[Hierarchy, Ints]:
    """Also return the leaves that touch. ``leaves`` is (Z, H, W), and is renumbered in place."""
    starts = np.cumsum([0, *(each.size for each in slices)]).tolist()
    for labels, start in zip(leaves, starts, strict=False):
        np.add(labels, start, out=labels, where=labels > 0)
    sums = np.vstack([slices[0].sums[:1], *(each.sums[1:] for each in slices)])
    tones = (sums[:, 1:] / np.maximum(sums[:, :1], 1)).astype(np.float32)

    pairs = [each.pairs + start for each, start in zip(slices, starts, strict=False)]
    areas = [slice_gap * each.lengths for each in slices]
    strengths = [each.joining_heights(each.pairs).astype(float) for each in slices]
    height_of = _calibrate(tones, *map(np.concatenate, (pairs, areas, strengths)))
    for z in range(len(slices) - 1):
        before = starts[z]
        overlaps = find_overlaps(np.maximum(leaves[z : z + 2] - before, 0), starts[z + 2] - before)
        area, local = overlaps.lengths(), overlaps.pairs - np.array([0, slices[z].size], np.int32)
        overlaps = Borders(overlaps.pairs + before, overlaps.cracks)
        steps = _step_strengths(leaves, z, overlaps, tones, height_of)
        pairs.append(overlaps.pairs)
        areas.append(area.astype(float))
        strengths.append(np.maximum(steps / area, _shift_heights(local, area, slices[z : z + 2])))

    touching, area, strength = map(np.concatenate, (pairs, areas, strengths))
    within = sum(len(each.pairs) for each in slices)
    is_glow = _rims_of_glows(touching[:within], touching[within:], area[within:], tones)
    strength[:within][is_glow] *= SLOPE_SHARE
    merger = start_merging(touching, sums[:, : AREA + 1], np.column_stack([area, area * strength]))
    merge_by_mean(merger, STRENGTH)
    return finish_merging(merger, leaves, np.minimum(merged_costs(merger), 1)), touching


def _rims_of_glows(pairs: Ints, overlaps: Ints, areas: Floats | Doubles, tones: Floats) -> Mask:
    """The borders in slices whose step goes on, more steeply, into the slice before or after."""
    steps, is_glow = tones[pairs[:, 0]] - tones[pairs[:, 1]], np.zeros(len(pairs), bool)
    for own, facing in overlaps.T, overlaps.T[::-1]:
        rises = np.zeros(tones.shape)
        np.add.at(rises, own, areas[:, None] * (tones[facing] - tones[own]))
        rises /= np.maximum(np.bincount(own, areas, len(tones)), 1)[:, None]
        for onward in rises[pairs[:, 0]], -rises[pairs[:, 1]]:
            is_glow |= np.sum(steps * (onward - steps), axis=1) > 0
    return is_glow


def _calibrate(
    tones: Floats, pairs: Ints, areas: Doubles, heights: Doubles
) -> Callable[[Doubles], Doubles]:
    """Map a step to the height that has the same rank among the borders within slices."""
    steps, shares = _step_sizes(tones, pairs), np.linspace(0, 1, 1001)
    known, given = np.zeros(1), np.zeros(1)
    if len(pairs):
        ranked = [
            np.quantile(values, shares, weights=areas, method="inverted_cdf")
            for values in (steps, heights)
        ]
        known, given = (np.append(0, values[ranked[0] > 0]) for values in ranked)
    known, given = np.append(known, known[-1] + PLAIN_STEP), np.append(given, 1)
    return lambda step: np.interp(
        np.log(step + FAINTEST_STEP), np.log(known + FAINTEST_STEP), given
    )


def _step_sizes(tones: Floats, pairs: Ints) -> Doubles:
    return np.linalg.norm(tones[pairs[:, 0]] - tones[pairs[:, 1]], axis=1).astype(float)


def _step_strengths(
    leaves: Ints, z: int, overlaps: Borders, tones: Floats, height_of: Callable[[Doubles], Doubles]
) -> Doubles:
    """The strength summed over each overlap of slices z and z + 1.

    Optics smear a border over several slices. Its steepest step takes it whole, as an edge
    detector's would, or each slice of the glow would be a region.
    """
    outer = leaves[max(z - 1, 0)], leaves[min(z + 2, len(leaves) - 1)]
    slope, crest, rise = _sum_steps(overlaps, *(each.reshape(-1) for each in outer), tones).T
    on_slopes = SLOPE_SHARE * slope * height_of(_step_sizes(tones, overlaps.pairs))
    return on_slopes + crest * height_of(rise / np.maximum(crest, 1))


@kernel(reorder=True)
def _sum_steps(overlaps: Borders, before: Ints, after: Ints, tones: Floats) -> Doubles:
    """For each overlap: its area on slopes, its area on crests, and the crests' summed rise."""
    sums = np.zeros((len(overlaps.pairs), 3))
    for i in range(len(overlaps.cracks)):
        place, border = overlaps.cracks[i, 0], overlaps.cracks[i, 2]
        one, other = overlaps.pairs[border, 0], overlaps.pairs[border, 1]
        first, last = before[place] or one, after[place] or other
        own, earlier, later = 0.0, 0.0, 0.0
        for c in range(tones.shape[1]):
            step = tones[other, c] - tones[one, c]
            own += step * step
            earlier += step * (tones[one, c] - tones[first, c])
            later += step * (tones[last, c] - tones[other, c])
        if earlier > own or later >= own:
            sums[border, 0] += 1
        else:
            sums[border, 1] += 1
            sums[border, 2] += (own + max(earlier, 0) + max(later, 0)) / np.sqrt(own)
    return sums


def _shift_heights(pairs: Ints, areas: Floats, slices: Sequence[Sections]) -> Floats:
    """How high the slices set the border that has moved to make each overlap, if any has.

    A section mostly lies on one partner. Any other that it overlaps is as far from it as from that.
    """
    by_size, heights = pairs[np.argsort(-areas, kind="stable")], []
    for side, facing in (0, 1), (1, 0):
        sections, largest = np.unique(by_size[:, side], return_index=True)
        partners = by_size[largest, facing][np.searchsorted(sections, pairs[:, side])]
        heights.append(
            slices[facing].joining_heights(np.column_stack([pairs[:, facing], partners]))
        )
    return np.minimum(*heights)
