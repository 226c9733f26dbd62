"""The shapes of labelled regions, as scikit-image's ``regionprops`` defines them.

Each takes one pass over the pixels, at any number of regions. Row i is label i, and row 0 is
the mask's and means nothing. In ``steps``, ``steps[i] @ (x, y)`` is the true displacement that
(x, y) pixels make in region i.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from multiseg_cli.arrays import Doubles, Ints, Longs
from multiseg_cli.image.rasters import Array, strips
from multiseg_cli.kernels import kernel

# The ways from a pixel to its neighbours, as columns of (x, y).
DIRECTIONS = np.array([[1, 0, 1, 1], [0, 1, 1, -1]])


class Shapes(NamedTuple):
    """``centroid`` is (x, y) of pixel centres; ``box`` is (x, y) least, then one past the most.

    ``covariance`` is that of x and y. ``moves`` counts the outline's steps in each of DIRECTIONS.
    """

    area: Longs
    centroid: Doubles
    box: Ints
    covariance: Doubles
    moves: Doubles
    touches_frame: NDArray[np.bool_]

    def perimeter(self, steps: Doubles) -> Doubles:
        return np.sum(self.moves * np.linalg.norm(steps @ DIRECTIONS, axis=1), axis=1)

    def ellipse(self, steps: Doubles) -> tuple[Doubles, Doubles, Doubles]:
        """The long and short axes of the one with the same moments, and its angle from y to x."""
        (xx, xy), (_, yy) = np.moveaxis(steps @ self.covariance @ steps.swapaxes(1, 2), 0, 2)
        middle, half_gap = (xx + yy) / 2, np.hypot((xx - yy) / 2, xy)
        angle = np.where(half_gap == 0, -np.pi / 4, np.arctan2(2 * xy + 0.0, yy - xx) / 2)
        return 4 * np.sqrt(middle + half_gap), 4 * np.sqrt(np.maximum(middle - half_gap, 0)), angle


def measure_shapes(labels: Array, count: int) -> Shapes:
    height, width = labels.shape
    area, moves = np.zeros(count + 1, np.int64), np.zeros((count + 1, DIRECTIONS.shape[1]))
    origin, sums = np.full((count + 1, 2), -1), np.zeros((count + 1, 5))
    box = np.tile(np.array([width, height, 0, 0], np.int32), (count + 1, 1))
    for rows, values, own in strips(labels, halo=2):  # A step needs the rim of the next row.
        _add_areas(values[own].reshape(-1), area)
        _add_positions(values[own], rows.start, origin, sums, box)
        _add_moves(_rim(values)[own.start : own.stop + 2], _move_shares(), moves)
    size = np.maximum(area, 1.0)[:, np.newaxis]
    # Whole numbers until the division, so that a symmetric region has no stray tilt.
    products = size * sums[:, [2, 3, 3, 4]] - sums[:, [0, 0, 0, 1]] * sums[:, [0, 1, 1, 1]]
    covariance = (products / size**2).reshape(-1, 2, 2)
    touches_frame = np.asarray((box == (0, 0, width, height)).any(axis=1))
    centroid = (origin * size + sums[:, :2]) / size
    return Shapes(area, centroid, box, covariance, moves, touches_frame)


def areas(labels: Array, count: int) -> Longs:
    area = np.zeros(count + 1, np.int64)
    for strip in strips(labels):
        _add_areas(strip.values.reshape(-1), area)
    return area


@kernel(borrows=True)
def _add_areas(labels: Ints, area: Longs) -> None:
    """By runs, so that one addition does not wait for the last."""
    start = 0
    for end in range(1, len(labels) + 1):
        if end == len(labels) or labels[end] != labels[start]:
            area[labels[start]] += end - start
            start = end


def _move_shares() -> Doubles:
    """By how many rim pixels lie beside one and how many diagonally: the share of a step to each.

    With square pixels this is Benkrid and Crookes's estimator.
    """
    totals = np.zeros((5, 5, 2))
    totals[2:4, :3] = 1, 0
    totals[0, 2] = totals[1, 3] = 0, 1
    totals[1, 1:3] = 0.5, 0.5
    return totals / np.maximum(np.moveaxis(np.indices((5, 5)), 0, 2), 1)


@kernel
def _add_positions(labels: Ints, top: int, origin: Longs, sums: Doubles, box: Ints) -> None:
    """Sum x, y, x², xy and y² by runs, from an ``origin`` at each region's first pixel."""
    height, width = labels.shape
    for y in range(top, top + height):
        row, start = labels[y - top], 0
        for end in range(1, width + 1):
            label = row[start]
            if end == width or row[end] != label:
                if origin[label, 0] < 0:
                    origin[label, 0], origin[label, 1] = start, y
                run = float(end - start)
                across, down = (start + end - 1) / 2 - origin[label, 0], y - origin[label, 1]
                sums[label, 0] += run * across
                sums[label, 1] += run * down
                sums[label, 2] += run * across * across + run * (run * run - 1) / 12
                sums[label, 3] += run * across * down
                sums[label, 4] += run * down * down
                box[label, 0], box[label, 1] = min(box[label, 0], start), min(box[label, 1], y)
                box[label, 2], box[label, 3] = max(box[label, 2], end), y + 1
                start = end


@kernel
def _rim(labels: Ints) -> Ints:
    """The labels of the pixels with a side on the frame or on another label, padded with 0."""
    height, width = labels.shape
    rim = np.zeros((height + 2, width + 2), np.int32)
    for y in range(height):
        row, marks = labels[y], rim[y + 1, 1:]
        for x in range(width):
            marks[x] = row[x]
        if 0 < y < height - 1:
            above, below = labels[y - 1], labels[y + 1]
            for x in range(width - 2):
                label = row[x + 1]
                across = (row[x] != label) | (row[x + 2] != label)
                marks[x + 1] *= across | (above[x + 1] != label) | (below[x + 1] != label)
    return rim


@kernel(borrows=True)
def _add_moves(rim: Ints, shares: Doubles, moves: Doubles) -> None:
    for y in range(1, rim.shape[0] - 1):
        above, row, below = rim[y - 1], rim[y], rim[y + 1]
        for x in range(1, rim.shape[1] - 1):
            label = row[x]
            if label == 0:
                continue
            across = (row[x - 1] == label) + (row[x + 1] == label)
            down = (above[x] == label) + (below[x] == label)
            falling = (above[x - 1] == label) + (below[x + 1] == label)
            rising = (below[x - 1] == label) + (above[x + 1] == label)
            share = shares[across + down, falling + rising]
            moves[label, 0] += across * share[0]
            moves[label, 1] += down * share[0]
            moves[label, 2] += falling * share[1]
            moves[label, 3] += rising * share[1]
