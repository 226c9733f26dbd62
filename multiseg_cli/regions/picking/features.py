"""What the network is told about each part: where it lies from the hints, and its shape."""

from typing import NamedTuple

import numpy as np

from multiseg_cli.arrays import Doubles, Longs, Mask
from multiseg_cli.kernels import kernel
from multiseg_cli.regions.picking.division import (
    OUTSIDE,
    UNWANTED,
    WANTED,
    Division,
    Hints,
    nearest,
    sample,
)
from multiseg_cli.regions.picking.tree import AREA, FRAME, RED, Tree, X, Y, highest_above

FAR = 1e6
DARKEST = 4.0  # Added to a lightness, since the tint of black is noise
# A part also sees its region at these heights, and the largest with no hint.
CUTS = (0.3, 0.5, 0.7)
FIRST_WALK = 2  # Among the measures of `_relate`


class Parts(NamedTuple):
    """The parts, and their borders, each listed from both sides."""

    areas: Doubles
    places: Doubles
    colours: Doubles  # Lightness and two opponent axes
    perimeters: Doubles
    sources: Longs
    targets: Longs
    lengths: Doubles
    heights: Doubles
    contrasts: Doubles


def measure_parts(tree: Tree, division: Division) -> Parts:
    count, sums = len(division.parts), tree.sums[division.parts]
    areas = sums[:, AREA]
    red, green, blue = sums[:, RED:FRAME].T / areas
    colours = np.column_stack([(red + green + blue) / 6, red - green, (red + green) / 2 - blue])

    ends = division.part_of_leaf[tree.borders[:, :2]]
    crosses = ends[:, 0] != ends[:, 1]
    (one, other, lengths, meetings), (first, second) = tree.borders[crosses].T, ends[crosses].T
    keys = np.minimum(first, second) * count + np.maximum(first, second)
    keys, examples, which = np.unique(keys, return_index=True, return_inverse=True)
    steps = np.abs(tree.leaves[one, RED:FRAME] - tree.leaves[other, RED:FRAME]).sum(axis=1)
    totals = np.bincount(which, lengths, len(keys)).astype(float)
    contrasts = np.bincount(which, lengths * steps, len(keys)) / totals
    low, high = np.divmod(keys, count)
    sources, targets = np.concatenate([low, high]), np.concatenate([high, low])
    both = [np.tile(values, 2) for values in (totals, tree.heights[meetings[examples]], contrasts)]
    perimeters = np.bincount(targets, both[0], count) + sums[:, FRAME] + 1
    places = sums[:, X : Y + 1] / areas[:, None]
    return Parts(areas, places, colours, perimeters, sources, targets, *both)


def describe_parts(tree: Tree, hints: Hints, division: Division, parts: Parts) -> Doubles:
    """(parts, features), each about 0 to 1."""
    nodes, counts, size = division.parts, division.counts, division.size
    areas, perimeters, count = parts.areas, parts.perimeters, len(division.parts)
    is_outside = 2 * counts[:, OUTSIDE] > tree.sums[:, AREA]
    wanted = _relate(tree, division, parts, hints.wanted, counts[:, WANTED] > 0)
    unwanted = _relate(
        tree, division, parts, hints.unwanted, (counts[:, UNWANTED] > 0) | is_outside
    )
    leans = [(a + 1e-3) / (a + b + 2e-3) for a, b in zip(wanted, unwanted, strict=True)]
    hinted = [counts[nodes, WANTED], counts[nodes, UNWANTED]]
    x0, y0, x1, y1 = hints.box
    height, width = tree.shape
    across = np.abs((2 * parts.places[:, 0] + 1 - x0 - x1) / (x1 - x0))
    down = np.abs((2 * parts.places[:, 1] + 1 - y0 - y1) / (y1 - y0))
    salient = np.bincount(division.part_of_leaf, tree.leaves[:, AREA] * division.salient, count)
    rims = [parts.heights, squash(parts.contrasts, 60)]
    columns = [
        *(squash(values, 1) for values in (*wanted, *unwanted, *hinted)),
        *leans,
        *(np.bincount(parts.targets, parts.lengths * rim, count) / perimeters for rim in rims),
        salient / areas,
        counts[nodes, OUTSIDE] / areas,
        np.sqrt(tree.heights[nodes]),
        np.sqrt(tree.heights[tree.parents[nodes]]),
        squash(np.sqrt(areas / size), 0.2),
        4 * np.sqrt(areas) / (perimeters + np.sqrt(areas)),
        tree.sums[nodes, FRAME] / perimeters,
        np.minimum(np.maximum(across, down), 1.5),
        np.minimum(np.sqrt(across * across + down * down), 2),
        squash(counts[0, WANTED], 3),
        squash(counts[0, UNWANTED], 3),
        squash(counts[0, WANTED] + counts[0, UNWANTED], 50),
        np.sqrt(min(size / (height * width), 1)),
        sum([x0 > 0, y0 > 0, x1 < width, y1 < height]) / 4,
        tree.has_colour,
        np.sqrt(parts.colours[:, 0] / 128),
        *(squash(spent, 1) for spent in _walks(parts, tree.sums[nodes, FRAME] > 0, size)),
    ]
    is_free = (counts[:, WANTED] == 0) & (counts[:, UNWANTED] == 0)
    for is_region in *(tree.heights < cut for cut in CUTS), is_free:
        columns += _describe_regions(tree, division, parts, is_region, 1 - leans[FIRST_WALK])
    features = np.empty((count, len(columns)))
    for i, column in enumerate(columns):
        features[:, i] = column
    return features


def squash(values: Doubles, middle: float) -> Doubles:
    return values / (values + middle)


def _describe_regions(
    tree: Tree, division: Division, parts: Parts, is_region: Mask, nearness: Doubles
) -> list[Doubles]:
    """For each part, the largest region that holds it: its shape, and what lies along its rim."""
    above = highest_above(tree.parents, np.arange(len(is_region)) * is_region)[division.parts]
    nodes = np.maximum(above, division.parts)
    groups = np.unique(nodes, return_inverse=True)[1]
    lengths = parts.lengths * (nodes[parts.sources] != nodes[parts.targets])
    rim, near, contrast = (
        np.bincount(groups[parts.targets], lengths * values, len(nodes))[groups]
        for values in (1, nearness[parts.sources], squash(parts.contrasts, 60))
    )
    areas, frames = tree.sums[nodes, AREA], tree.sums[nodes, FRAME]
    perimeters = rim + frames + 1
    return [
        squash(np.sqrt(areas / division.size), 0.5),
        4 * np.sqrt(areas) / (perimeters + np.sqrt(areas)),
        np.sqrt(frames / perimeters),
        np.sqrt(near / perimeters),
        contrast / perimeters,
        *(np.minimum(division.counts[nodes, side], 1) for side in (WANTED, UNWANTED)),
    ]


def _relate(
    tree: Tree, division: Division, parts: Parts, hinted: Mask, holds: Mask
) -> list[Doubles]:
    """How far each part is from one side's hints, by several measures. 1 is middling."""
    nodes, size, total = division.parts, division.size, len(tree.parents)
    lowest = highest_above(tree.parents, (total - np.arange(total)) * holds)[nodes]
    meetings = (total - lowest) % total
    chosen = sample(hinted)
    places = tree.leaves[chosen, X : Y + 1].astype(float)
    # A shadow has the tint of its ground, is darker, and mostly lies below the object.
    hinted_parts, lightness = division.part_of_leaf[chosen], parts.colours[:, 0] + DARKEST
    tints = parts.colours[:, 1:] / lightness[:, None]
    usual = np.cumsum([DARKEST, *lightness[hinted_parts]])[-1] / max(len(chosen), 1)
    return [
        3 * tree.heights[meetings],
        np.sqrt(tree.sums[meetings, AREA] / size),
        *_walks(parts, holds[nodes], size),
        2 * np.sqrt(nearest(parts.places, places) / size),
        np.sqrt(nearest(parts.colours, parts.colours[hinted_parts])) / 20,
        5 * np.sqrt(nearest(tints, tints[hinted_parts])),
        usual / lightness,
        *_surround(parts.places, places, size),
    ]


def _walks(parts: Parts, starts: Mask, size: float) -> list[Doubles]:
    """The way from the ``starts``: over strong borders, over any, and over changes of colour."""
    moves = parts.places[parts.sources] - parts.places[parts.targets]
    strides = np.sqrt((moves[:, 0] * moves[:, 0] + moves[:, 1] * moves[:, 1]) / size)
    return [
        _walk(starts, parts.sources, parts.targets, costs)
        for costs in (
            2 * parts.heights * parts.heights + 0.05 * strides,
            parts.heights + 0.5 * strides,
            parts.contrasts / 150 + 0.1 * strides,
        )
    ]


@kernel
def _walk(starts: Mask, sources: Longs, targets: Longs, costs: Doubles) -> Doubles:
    """The cheapest way from any start (Bellman and Ford)."""
    spent = np.empty(len(starts))
    for i in range(len(starts)):
        spent[i] = 0 if starts[i] else FAR
    is_settled = False
    while not is_settled:
        is_settled = True
        for i in range(len(costs)):
            if spent[sources[i]] + costs[i] < spent[targets[i]]:
                spent[targets[i]], is_settled = spent[sources[i]] + costs[i], False
    return spent


@kernel
def _surround(points: Doubles, hints: Doubles, size: float) -> Doubles:
    """Rows: how much the hints lie to one side of each point, how remote, and how much below."""
    result = np.empty((3, len(points)))
    for i in range(len(points)):
        pull_x = pull_y = 0.0
        total = 1e-9
        for j in range(len(hints)):
            x, y = hints[j, 0] - points[i, 0], hints[j, 1] - points[i, 1]
            square = x * x + y * y + 0.01 * size
            weight = size / square
            pull_x += weight * x / np.sqrt(square)
            pull_y += weight * y / np.sqrt(square)
            total += weight
        result[0, i] = 2 * np.sqrt(pull_x * pull_x + pull_y * pull_y) / total
        result[1, i] = 2 * np.sqrt((len(hints) + 1e-3) / total)
        result[2, i] = 1 + pull_y / total
    return result
