"""Measurements of labelled regions, as scikit-image's ``regionprops`` defines them.

Each takes a few passes over the pixels, at any number of regions. Row i is label i, and row 0 is
the mask's and means nothing.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from multiseg_cli.arrays import Bytes, Doubles, Ints, Longs
from multiseg_cli.kernels import kernel

STRIP_VALUES = 1 << 16


class Shapes(NamedTuple):
    """``centroid`` is (x, y) of pixel centres; ``box`` is (x, y) least, then one past the most."""

    area: Longs
    centroid: Doubles
    box: Ints
    perimeter: Doubles
    touches_frame: NDArray[np.bool_]


def measure_shapes(labels: Ints, count: int) -> Shapes:
    height, width = labels.shape
    area = areas(labels, count)
    sums = np.zeros((count + 1, 2))
    box = np.tile(np.array([width, height, 0, 0], np.int32), (count + 1, 1))
    _add_positions(labels, sums, box)
    perimeter = np.zeros(count + 1)
    _add_perimeters(labels, _rim(labels), _perimeter_weights(), perimeter)
    touches_frame = np.asarray((box == (0, 0, width, height)).any(axis=1))
    return Shapes(area, sums / np.maximum(area, 1)[:, np.newaxis], box, perimeter, touches_frame)


def measure_values(labels: Ints, count: int, pixels: NDArray[Any]) -> tuple[Doubles, Doubles]:
    """The mean and standard deviation of (H, W, C) ``pixels`` in each region."""
    area = np.zeros(count + 1, np.int64)
    firsts, sums, squares = np.zeros((3, count + 1, pixels.shape[2]))
    rows = max(1, STRIP_VALUES // pixels[0].size)
    for top in range(0, len(labels), rows):
        values = np.array(pixels[top : top + rows], np.float64, order="C")
        strip = labels[top : top + rows].reshape(-1)
        _add_values(strip, values.reshape(len(strip), -1), area, firsts, sums, squares)
    divisor = np.maximum(area, 1)[:, np.newaxis]
    shift = sums / divisor
    return firsts + shift, np.sqrt(np.maximum(squares / divisor - shift**2, 0))


@kernel
def areas(labels: Ints, count: int) -> Longs:
    area = np.zeros(count + 1, np.int64)
    for label in labels.reshape(-1):
        area[label] += 1
    return area


def _perimeter_weights() -> Doubles:
    """A rim pixel's length, by how many rim pixels lie beside it and how many diagonally.

    This is Benkrid and Crookes's estimator.
    """
    weights = np.zeros((5, 5))
    weights[2:4, :3] = 1
    weights[0, 2] = weights[1, 3] = np.sqrt(2)
    weights[1, 1:3] = (1 + np.sqrt(2)) / 2
    return weights


@kernel
def _add_positions(labels: Ints, sums: Doubles, box: Ints) -> None:
    height, width = labels.shape
    for y in range(height):
        start = 0
        for end in range(1, width + 1):
            label = labels[y, start]
            if end == width or labels[y, end] != label:
                sums[label, 0] += (end - start) * (start + end - 1) / 2
                sums[label, 1] += (end - start) * y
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


@kernel
def _add_perimeters(labels: Ints, rim: Bytes, weights: Doubles, perimeter: Doubles) -> None:
    height, width = labels.shape
    for y in range(height):
        for x in range(width):
            if not rim[y, x]:
                continue
            beside, diagonal = 0, 0
            for v in range(max(y - 1, 0), min(y + 2, height)):
                for u in range(max(x - 1, 0), min(x + 2, width)):
                    if rim[v, u] and labels[v, u] == labels[y, x]:
                        beside += (v == y) != (u == x)
                        diagonal += v != y and u != x
            perimeter[labels[y, x]] += weights[beside, diagonal]


@kernel
def _add_values(
    labels: Ints, values: Doubles, area: Longs, firsts: Doubles, sums: Doubles, squares: Doubles
) -> None:
    """Sum about each region's first value, so that an offset costs the deviation no digits."""
    for i in range(len(labels)):
        label = labels[i]
        if label == 0:
            continue
        for channel in range(values.shape[1]):
            if area[label] == 0:
                firsts[label, channel] = values[i, channel]
            difference = values[i, channel] - firsts[label, channel]
            sums[label, channel] += difference
            squares[label, channel] += difference * difference
        area[label] += 1
