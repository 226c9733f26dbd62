"""Convex hulls of labelled regions, as scikit-image has them. Row i is label i.

A pixel counts as the midpoints of its four sides, which are whole numbers once doubled. The pixels
whose centres lie in or on a region's hull are its convex image. Solidity is the share of that image
that the region fills, and the Feret diameters are taken on that image's own hull.
"""

from typing import NamedTuple

import numpy as np

from multiseg_cli.arrays import Doubles, Ints, Longs
from multiseg_cli.image.rasters import Array
from multiseg_cli.kernels import kernel
from multiseg_cli.regions.runs import Runs, find_runs, start_of


class Hulls(NamedTuple):
    """The pixels in each convex image, and its hull: ``corners[ends[i - 1]:ends[i]]``, doubled."""

    area: Longs
    corners: Ints
    ends: Longs

    def ferets(self, steps: Doubles) -> tuple[Doubles, Doubles]:
        """The greatest and least widths, where ``steps[i] @ (x, y)`` is a true displacement."""
        greatest, least = np.zeros((2, len(self.ends)))
        _measure_widths(self.corners, self.ends, np.array(steps, order="C"), greatest, least)
        return greatest / 2, least / 2


def find_hulls(labels: Array, count: int) -> Hulls:
    spans, span_ends = _row_spans(find_runs(labels), count)
    area, ends = np.zeros((2, count + 1), np.int64)
    return Hulls(area, _wrap_all(spans, span_ends, len(labels), area, ends), ends)


@kernel
def _row_spans(runs: Runs, count: int) -> tuple[Ints, Longs]:
    """For each label, and each row that it is in: (y, least x, −greatest x). And where they end."""
    height = len(runs.first) - 1
    last_row, ends = np.full(count + 1, -1), np.zeros(count + 2, np.int64)
    for y in range(height):
        for label in runs.labels[runs.first[y] : runs.first[y + 1]]:
            if last_row[label] != y:
                last_row[label] = y
                ends[label + 1] += 1
    for label in range(count + 1):
        ends[label + 1] += ends[label]
        last_row[label] = -1
    spans = np.empty((ends[-1], 3), np.int32)
    for y in range(height):
        for run in range(runs.first[y], runs.first[y + 1]):
            label = runs.labels[run]
            if last_row[label] != y:
                last_row[label] = y
                spans[ends[label], 0], spans[ends[label], 1] = y, start_of(runs, y, run)
                ends[label] += 1
            spans[ends[label] - 1, 2] = 1 - runs.ends[run]
    return spans, ends


@kernel(borrows=True)
def _wrap_side(spans: Ints, side: int, chain: Longs) -> int:
    """Andrew's monotone chain down the left (1) or mirrored right (2). Return its length."""
    length = 0
    for i in range(len(spans)):
        for step in range(-1, 2):
            x, y = 2 * np.int64(spans[i, side]) - (step == 0), 2 * np.int64(spans[i, 0]) + step
            if length and chain[length - 1, 1] == y:  # Where two rows meet, the outer point stays.
                length -= 1
                x = min(x, chain[length, 0])
            while length > 1:
                before, last = chain[length - 2], chain[length - 1]
                if (last[0] - before[0]) * (y - last[1]) < (x - last[0]) * (last[1] - before[1]):
                    break
                length -= 1
            chain[length, 0], chain[length, 1] = x, y
            length += 1
    return length


@kernel(borrows=True)
def _fill_side(chain: Longs, side: int, filled: Ints) -> None:
    """Give each row the first pixel whose centre is on the chain or inside it."""
    top, link = (chain[0, 1] + 1) // 2, 0
    for row in range(len(filled)):
        y = 2 * (top + row)
        while chain[link + 1, 1] < y:
            link += 1
        upper, lower = chain[link], chain[link + 1]
        rise = lower[1] - upper[1]
        crossing = upper[0] * rise + (lower[0] - upper[0]) * (y - upper[1])
        filled[row, 0], filled[row, side] = top + row, -(-crossing // (2 * rise))


@kernel
def _wrap_all(spans: Ints, span_ends: Longs, height: int, area: Longs, ends: Longs) -> Ints:
    """Fill in ``area`` and ``ends``, and return the doubled corners."""
    chain, room = np.empty((2 * height + 1, 2), np.int64), np.empty((height, 3), np.int32)
    corners, total = np.empty((16 * len(area), 2), np.int32), 0
    for label in range(1, len(area)):
        own = spans[span_ends[label - 1] : span_ends[label]]
        if len(own):
            filled = room[: own[-1, 0] - own[0, 0] + 1]
            for side in range(1, 3):
                _wrap_side(own, side, chain)
                _fill_side(chain, side, filled)
                length = _wrap_side(filled, side, chain)
                while total + length > len(corners):
                    corners = np.concatenate((corners, corners))
                for i in range(length):  # Down the left, and up the right.
                    point = chain[i if side == 1 else length - 1 - i]
                    corners[total, 0], corners[total, 1] = point[0] * (3 - 2 * side), point[1]
                    total += 1
            for row in filled:
                area[label] += 1 - row[2] - row[1]
        ends[label] = total
    return corners[:total]


@kernel(borrows=True)
def _measure_widths(
    corners: Ints, ends: Longs, steps: Doubles, greatest: Doubles, least: Doubles
) -> None:
    """A hull is narrowest across one of its sides. It has so few corners that all are tried."""
    for label in range(1, len(ends)):
        hull, step = corners[ends[label - 1] : ends[label]], steps[label]
        pixel_area = abs(step[0, 0] * step[1, 1] - step[0, 1] * step[1, 0])
        longest, narrowest = 0.0, np.inf
        for i in range(len(hull)):
            along_x, along_y = hull[i - 1, 0] - hull[i, 0], hull[i - 1, 1] - hull[i, 1]
            reach = 0.0
            for j in range(len(hull)):
                x, y = hull[j, 0] - hull[i, 0], hull[j, 1] - hull[i, 1]
                longest = max(longest, _squared_length(step, x, y))
                reach = max(reach, abs(along_x * y - along_y * x))
            if reach > 0:
                side = np.sqrt(_squared_length(step, along_x, along_y))
                narrowest = min(narrowest, reach * pixel_area / side)
        greatest[label], least[label] = np.sqrt(longest), narrowest


@kernel(inline=True)
def _squared_length(step: Doubles, x: float, y: float) -> float:
    return (step[0, 0] * x + step[0, 1] * y) ** 2 + (step[1, 0] * x + step[1, 1] * y) ** 2
