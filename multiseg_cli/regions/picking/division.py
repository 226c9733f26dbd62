"""Divide a picture into a few hundred of its hierarchy's regions, the finest near the hints."""

from typing import NamedTuple

import numpy as np

from multiseg_cli.arrays import Doubles, Longs, Mask
from multiseg_cli.kernels import kernel
from multiseg_cli.regions.picking.tree import AREA, Tree, X, Y, add_up, highest_above

SPLITS = 320
MOST_SAMPLES = 32  # Distances are measured to this many hinted leaves of each side.
WANTED, UNWANTED, OUTSIDE = range(3)

Box = tuple[int, int, int, int]  # x0, y0, x1, y1; the last two lie just outside it.


class Hints(NamedTuple):
    """By leaf, whether it holds a hint for the object, and one against. ``box`` bounds it."""

    wanted: Mask
    unwanted: Mask
    box: Box


class Division(NamedTuple):
    """``parts`` are nodes that tile the picture, and ``splits`` all nodes above them.

    ``counts`` has for each node its WANTED and UNWANTED leaves and its area OUTSIDE the box.
    ``salient`` marks the leaves of the first guess at the object, and ``size`` guesses its area.
    """

    parts: Longs
    splits: Longs
    part_of_leaf: Longs
    counts: Doubles
    salient: Mask
    size: float


def divide(tree: Tree, hints: Hints) -> Division:
    parents, leaves = tree.parents, tree.leaves
    areas, x, y = leaves[:, AREA], leaves[:, X], leaves[:, Y]
    x0, y0, x1, y1 = hints.box
    inside = (x >= x0) & (x < x1) & (y >= y0) & (y < y1)
    counts = np.zeros((len(parents), 3))
    counts[: len(leaves)] = np.column_stack([hints.wanted, hints.unwanted, areas * ~inside])
    add_up(parents, counts)

    salient = _salient_around(tree, hints, counts)
    places = leaves[sample(hints.wanted), X : Y + 1].astype(float)
    size = max(float(areas[salient].sum()), _spread(places), 16.0)
    box_area = (x1 - x0) * (y1 - y0)
    if not len(places):
        places, size = np.array([[x0 + x1, y0 + y1]]) / 2, box_area / 2
    elif box_area < tree.shape[0] * tree.shape[1]:
        size = float(np.sqrt(size * box_area / 2))

    # Split first where a border is likeliest and would matter most. No child outranks its parent.
    nearness = size / (size + nearest(leaves[:, X : Y + 1].astype(float), places))
    weights = np.zeros((len(parents), 1))
    weights[: len(leaves), 0] = areas * inside * nearness * nearness
    for hinted, total in (hints.wanted, counts[0, WANTED]), (hints.unwanted, counts[0, UNWANTED]):
        weights[: len(leaves), 0] += hinted * (size / (total + 20))
    add_up(parents, weights)
    is_torn = (counts[:, WANTED] > 0) & (counts[:, UNWANTED] > 0)
    priority = weights[:, 0] * (tree.heights + 0.02) * np.where(is_torn, 1000, 1)
    priority[: len(leaves)] = 0
    is_split = priority > np.sort(priority)[max(len(priority) - 1 - SPLITS, 0)]
    splits = np.flatnonzero(is_split)
    is_split[0] = True
    parts = np.flatnonzero(~is_split & is_split[parents])
    numbers = np.zeros(len(parents), np.int64)
    numbers[parts] = np.arange(len(parts))
    part_of_leaf = highest_above(parents, numbers)[: len(leaves)]
    return Division(parts, splits, part_of_leaf, counts, salient, size)


def sample(hinted: Mask) -> Longs:
    found = np.flatnonzero(hinted)
    count = min(len(found), MOST_SAMPLES)
    return found[np.arange(count) * len(found) // max(count, 1)]


def _salient_around(tree: Tree, hints: Hints, counts: Doubles) -> Mask:
    """Around each wanted leaf, the most salient segment that no hint speaks against."""
    is_clear = (counts[:, UNWANTED] == 0) & (8 * counts[:, OUTSIDE] < tree.sums[:, AREA])
    best = highest_above(tree.parents, tree.ranks.astype(np.int64) * is_clear)
    is_chosen = np.zeros(len(best) + 1, np.int64)
    is_chosen[best[np.flatnonzero(hints.wanted)]] = 1
    held = highest_above(tree.parents, is_chosen[tree.ranks])
    return (held[: len(hints.wanted)] > 0) | hints.wanted


def _spread(places: Doubles) -> float:
    """About the area that these points span."""
    width, height = np.ptp(places, axis=0) if len(places) else (0, 0)
    return float(width * width + height * height) / 4


@kernel
def nearest(points: Doubles, others: Doubles) -> Doubles:
    """The squared distance from each point to the nearest of the others, or 10¹² if none."""
    least = np.full(len(points), 1e12)
    for i in range(len(points)):
        for j in range(len(others)):
            square = 0.0
            for axis in range(points.shape[1]):
                step = points[i, axis] - others[j, axis]
                square += step * step
            least[i] = min(least[i], square)
    return least
