"""The sharp parts of each aggregate's boundary, as oriented line segments (section 4.2)."""

from typing import NamedTuple

import numpy as np

from multiseg_cli.arrays import Doubles, Floats, Ints
from multiseg_cli.engines.swa.descent import descend, strongest
from multiseg_cli.engines.swa.graph import Sparse, entries
from multiseg_cli.engines.swa.level import Level
from multiseg_cli.engines.swa.parameters import Continuation, Sharpening
from multiseg_cli.kernels import kernel

SAMPLES_PER_NODE = 2.0


class Outlines(NamedTuple):
    """Polygon sides, on a grid that samples every ``spacing``-th pixel.

    ``owner`` is each sample's aggregate, or −1 where masked. Side i belongs to ``aggregate[i]`` and
    runs clockwise from ``sides[i, :2]`` to ``sides[i, 2:]``, as (row, column) of the grid.
    """

    spacing: int
    owner: Ints
    aggregate: Ints
    sides: Doubles


def extract_outlines(
    pixel_nodes: Ints, levels: list[Level], rules: Continuation, sharpening: Sharpening
) -> Outlines:
    """Trace the top level's aggregates at the resolution of the level ``depth`` below."""
    top = len(levels) - 1
    bottom = max(top - rules.depth, 0)
    states = descend(levels, top, bottom, sharpening)
    area = np.count_nonzero(pixel_nodes) / len(levels[bottom])
    spacing = min(max(1, round(np.sqrt(area / SAMPLES_PER_NODE))), min(pixel_nodes.shape))
    nodes = pixel_nodes[spacing // 2 :: spacing, spacing // 2 :: spacing] - 1
    masked = nodes < 0
    for level in levels[1 : bottom + 1]:
        nodes = level.interpolation.columns[level.interpolation.starts[np.maximum(nodes, 0)]]
    owner = strongest(states)[0][nodes]
    nodes[masked] = owner[masked] = -1
    normals = _edge_normals(nodes, owner, states, rules.edge_threshold)
    cosine = np.cos(np.radians(rules.turn))
    return Outlines(spacing, owner, *_trace(owner, normals, cosine, rules.least_samples))


@kernel
def _edge_normals(nodes: Ints, owner: Ints, states: Sparse, threshold: float) -> Floats:
    """The inward unit normal where a sample stands above the mean of its neighbours, else 0."""
    height, width = nodes.shape
    normals = np.zeros((height, width, 2), np.float32)
    for y in range(height):
        for x in range(width):
            if nodes[y, x] < 0:
                continue
            own = states.values[states.starts[nodes[y, x]]]
            drop = down = across = 0.0
            for dy in range(-1, 2):
                for dx in range(-1, 2):
                    # The frame and the mask are no boundary of the object.
                    node = nodes[min(max(y + dy, 0), height - 1), min(max(x + dx, 0), width - 1)]
                    fall = own if node >= 0 else 0.0
                    if node >= 0:
                        for entry in entries(states, node):
                            fall -= states.values[entry] * (states.columns[entry] == owner[y, x])
                    drop, down, across = drop + fall / 8, down - dy * fall, across - dx * fall
            length = np.sqrt(down * down + across * across)
            if drop > threshold and length > 0:
                normals[y, x, 0], normals[y, x, 1] = down / length, across / length
    return normals


@kernel
def _trace(owner: Ints, normals: Floats, cosine: float, least: int) -> tuple[Ints, Doubles]:
    """Grow runs of edge samples that face one way, and fit a line to each. Uses up ``normals``."""
    height, width = owner.shape
    aggregate = np.empty(owner.size // least + 1, np.int32)
    sides, run = np.empty((len(aggregate), 4)), np.empty((owner.size, 2), np.int32)
    found = 0
    for first in range(owner.size):
        y, x = divmod(first, width)
        down, across = np.float64(normals[y, x, 0]), np.float64(normals[y, x, 1])
        if down == 0 and across == 0:
            continue
        normals[y, x, 0] = normals[y, x, 1] = 0
        run[0, 0], run[0, 1], size, visited = y, x, 1, 0
        while visited < size:
            for v in range(max(run[visited, 0] - 1, 0), min(run[visited, 0] + 2, height)):
                for u in range(max(run[visited, 1] - 1, 0), min(run[visited, 1] + 2, width)):
                    agreement = normals[v, u, 0] * down + normals[v, u, 1] * across
                    if owner[v, u] == owner[y, x] and agreement > cosine * np.hypot(down, across):
                        down, across = down + normals[v, u, 0], across + normals[v, u, 1]
                        normals[v, u, 0] = normals[v, u, 1] = 0
                        run[size, 0], run[size, 1] = v, u
                        size += 1
            visited += 1
        if size >= least:
            aggregate[found] = owner[y, x]
            fit_side(run[:size], down, across, sides[found])
            found += 1
    return aggregate[:found], sides[:found]


@kernel(borrows=True)
def fit_side(points: Ints, down: float, across: float, side: Doubles) -> None:
    """The least-squares line through ``points``, with the inward normal on its right hand."""
    mean_y = mean_x = yy = xx = xy = 0.0
    for i in range(len(points)):
        mean_y, mean_x = mean_y + points[i, 0] / len(points), mean_x + points[i, 1] / len(points)
    for i in range(len(points)):
        y, x = points[i, 0] - mean_y, points[i, 1] - mean_x
        yy, xx, xy = yy + y * y, xx + x * x, xy + x * y
    angle = np.arctan2(2 * xy, xx - yy) / 2
    dy, dx = np.sin(angle), np.cos(angle)
    if dx * down - dy * across < 0:
        dy, dx = -dy, -dx
    low = high = 0.0
    for i in range(len(points)):
        along = (points[i, 0] - mean_y) * dy + (points[i, 1] - mean_x) * dx
        low, high = min(low, along), max(high, along)
    side[0], side[1] = mean_y + low * dy, mean_x + low * dx
    side[2], side[3] = mean_y + high * dy, mean_x + high * dx
