"""Outlines with fewer corners, whose neighbours still share their borders."""

import numpy as np
import shapely

from multiseg_cli.arrays import Doubles, Ints, Longs, Mask
from multiseg_cli.kernels import kernel
from multiseg_cli.regions.outlines import Outlines, trace_outlines
from multiseg_cli.regions.runs import Runs, label_at


def simplified_outlines(runs: Runs, tolerance: float) -> Outlines:
    """Level the stairs, then drop the corners whose triangles are under ``tolerance`` squared.

    That is Visvalingam and Whyatt's rule, which alone would keep the long steps of a shallow slope.
    GEOS applies it to each shared border once, and keeps every ring and every junction.
    """
    count = int(runs.labels.max())
    framed = _framed(runs, count)
    exact = trace_outlines(framed, with_junctions=True)
    may_move = ~_are_junctions(framed, exact.corners) & (tolerance >= 0.5)
    spans = np.column_stack([exact.starts, exact.ends])
    points, ring_of = _level_stairs(exact.corners, spans, may_move)
    rings = shapely.linearrings(points - 1, indices=ring_of)
    pieces = shapely.polygons(rings, indices=np.cumsum(exact.is_shell) - 1)
    pieces = shapely.orient_polygons(shapely.coverage_simplify(pieces, tolerance))

    is_own = exact.label <= count
    rings = shapely.get_rings(pieces)[is_own]
    lengths = shapely.get_num_coordinates(rings)
    corners, ends = shapely.get_coordinates(rings), np.cumsum(lengths)
    return Outlines(corners, ends - lengths, ends, exact.label[is_own], exact.is_shell[is_own])


def _framed(runs: Runs, count: int) -> Runs:
    """Four more regions around the picture hold its corners in place."""
    top, bottom, left, right = range(count + 1, count + 5)
    width, lengths = runs.ends[-1], np.pad(np.diff(runs.first), 1, constant_values=1)
    ends = np.pad(runs.ends, 1, constant_values=width) + 1
    labels = np.pad(runs.labels, 1, constant_values=(top, bottom))
    sides = np.append(0, np.cumsum(lengths)).repeat(2)[1:-1]  # Before and after each row.
    return Runs(
        np.insert(ends, sides, np.resize([1, width + 2], len(sides))),
        np.insert(labels, sides, np.resize([left, right], len(sides))),
        np.append(0, np.cumsum(lengths + 2)),
    )


@kernel
def _are_junctions(runs: Runs, corners: Ints) -> Mask:
    """Where three or four borders meet."""
    are_junctions = np.empty(len(corners), np.bool_)
    for i in range(len(corners)):
        x, y = np.int64(corners[i, 0]), np.int64(corners[i, 1])
        a, b = label_at(runs, x - 1, y - 1), label_at(runs, x, y - 1)
        c, d = label_at(runs, x, y), label_at(runs, x - 1, y)
        are_junctions[i] = (a != b) + (b != c) + (c != d) + (d != a) > 2
    return are_junctions


@kernel
def _level_stairs(corners: Ints, spans: Longs, may_move: Mask) -> tuple[Doubles, Longs]:
    """Put its midpoint for each step's two corners. Return open rings, and each point's ring.

    No border moves by more than half a pixel, so none can cross another.
    """
    points, ring_of, total = np.empty((len(corners), 2)), np.empty(len(corners), np.int64), 0
    for number in range(len(spans)):
        start, end = spans[number, 0], spans[number, 1] - 1
        ring, free = corners[start:end], may_move[start:end]
        for i in range(len(ring)):  # Negative indices wrap around.
            is_step = _is_step(ring, free, i - 2)
            if is_step or not _is_step(ring, free, i - 3):
                other = i - 1 if is_step else i - 2
                for axis in range(2):
                    points[total, axis] = (ring[i - 2, axis] + ring[other, axis]) / 2
                ring_of[total] = number
                total += 1
    return points[:total], ring_of[:total]


@kernel(inline=True)
def _is_step(ring: Ints, free: Mask, i: int) -> bool:
    """Whether the side from corner i is one pixel long, between two that run the same way."""
    before, first, second, after = ring[i - 1], ring[i], ring[i + 1], ring[i + 2]
    length, onward = 0, 0
    for axis in range(2):
        length += abs(second[axis] - first[axis])
        onward += np.sign(first[axis] - before[axis]) * np.sign(after[axis] - second[axis])
    return free[i] & free[i + 1] & (length == 1) & (onward > 0)
