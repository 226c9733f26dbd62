"""The shapes of labelled regions, as scikit-image's ``regionprops`` defines them.

Each takes a few passes over the pixels, at any number of regions. Row i is label i, and row 0 is
the mask's and means nothing. In ``steps``, ``steps[i] @ (x, y)`` is the true displacement that
(x, y) pixels make in region i.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from multiseg_cli.arrays import Bytes, Doubles, Ints, Longs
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


def measure_shapes(labels: Ints, count: int) -> Shapes:
    height, width = labels.shape
    area = areas(labels, count)
    origin, sums = np.full((count + 1, 2), -1), np.zeros((count + 1, 5))
    box = np.tile(np.array([width, height, 0, 0], np.int32), (count + 1, 1))
    _add_positions(labels, origin, sums, box)
    size = np.maximum(area, 1.0)[:, np.newaxis]
    # Whole numbers until the division, so that a symmetric region has no stray tilt.
    products = size * sums[:, [2, 3, 3, 4]] - sums[:, [0, 0, 0, 1]] * sums[:, [0, 1, 1, 1]]
    covariance = (products / size**2).reshape(-1, 2, 2)
    moves = np.zeros((count + 1, DIRECTIONS.shape[1]))
    _add_moves(labels, _rim(labels), _move_shares(), moves)
    touches_frame = np.asarray((box == (0, 0, width, height)).any(axis=1))
    centroid = (origin * size + sums[:, :2]) / size
    return Shapes(area, centroid, box, covariance, moves, touches_frame)


@kernel
def areas(labels: Ints, count: int) -> Longs:
    area = np.zeros(count + 1, np.int64)
    for label in labels.reshape(-1):
        area[label] += 1
    return area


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
def _add_positions(labels: Ints, origin: Longs, sums: Doubles, box: Ints) -> None:
    """Sum x, y, x², xy and y² by runs, from an ``origin`` at each region's first pixel."""
    height, width = labels.shape
    for y in range(height):
        start = 0
        for end in range(1, width + 1):
            label = labels[y, start]
            if end == width or labels[y, end] != label:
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
def _rim(labels: Ints) -> Bytes:
    """Mark the pixels that have a side on the frame or on another label."""
    height, width = labels.shape
    rim = np.ones((height, width), np.uint8)
    for y in range(1, height - 1):
        above, row, below, marks = labels[y - 1], labels[y], labels[y + 1], rim[y]
        for x in range(width - 2):
            label = row[x + 1]
            across = (row[x] != label) | (row[x + 2] != label)
            marks[x + 1] = across | (above[x + 1] != label) | (below[x + 1] != label)
    return rim


@kernel(inline=True)
def _is_on_rim(labels: Ints, rim: Bytes, label: int, x: int, y: int) -> int:
    height, width = labels.shape
    return int(0 <= y < height and 0 <= x < width and rim[y, x] != 0 and labels[y, x] == label)


@kernel
def _add_moves(labels: Ints, rim: Bytes, shares: Doubles, moves: Doubles) -> None:
    links = np.empty(4, np.int64)
    for y in range(labels.shape[0]):
        for x in range(labels.shape[1]):
            label = labels[y, x]
            if label == 0 or not rim[y, x]:
                continue
            for way in range(4):
                dx, dy = DIRECTIONS[0, way], DIRECTIONS[1, way]
                ahead = _is_on_rim(labels, rim, label, x + dx, y + dy)
                links[way] = ahead + _is_on_rim(labels, rim, label, x - dx, y - dy)
            beside, diagonal = links[0] + links[1], links[2] + links[3]
            for way in range(4):
                moves[label, way] += links[way] * shares[beside, diagonal, way // 2]
