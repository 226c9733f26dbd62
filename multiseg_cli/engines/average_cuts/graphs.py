"""Step 2, second half: a graph per edge map and grid, of each pixel's best neighbours (eq. 5, 7).

Every graph is a stencil, so a link is one 16-bit key: ten bits of contour cost above six that name
the offset. Offsets are numbered nearest first, so the least keys are the best neighbours and ties
go to the nearest.
"""

import functools
import math
from dataclasses import dataclass

import numpy as np

from multiseg_cli.arrays import Floats, Ints, Longs, Mask
from multiseg_cli.engines.average_cuts.contours import (
    FULL_COST,
    Costs,
    affinity,
    line_costs,
    raise_to,
    step_costs,
)
from multiseg_cli.engines.average_cuts.edges import EdgeMap
from multiseg_cli.engines.average_cuts.parameters import AverageCutsParameters
from multiseg_cli.kernels import kernel
from multiseg_cli.kernels.lanes import aligned_empty

OFFSET_BITS = 6
OFFSET_MASK = (1 << OFFSET_BITS) - 1
NO_LINK = 0xFFFF  # Has no affinity and leads back to its own pixel.
# Pixels whose keys are sorted together, within the first-level cache. Rows a power of two apart
# would stall each other's loads.
CHUNK = 1152
AT_ONCE = 4  # Candidates per pass over the best keys; every stencil has a multiple of 4.


@dataclass(frozen=True)
class Graph:
    """One W·D⁻¹ on the flat pixels of a picture of this ``shape``.

    Pixel p has a link for each of ``keys[p]``, to ``p + shifts[key & OFFSET_MASK]``, of weight
    ``affinities[key >> OFFSET_BITS] * shares[p]``, and to itself of ``own_affinity * shares[p]``.
    """

    keys: Costs
    shifts: Longs
    affinities: Floats
    shares: Floats
    own_affinity: float
    shape: tuple[int, ...]
    spacing: int
    name: str

    def links(self) -> tuple[Ints, Floats]:
        """The (links, pixels) targets and weights spelt out, each pixel's link to itself first."""
        pixels = np.arange(len(self.shares))
        targets = np.vstack([pixels, pixels + self.shifts[self.keys.T & OFFSET_MASK]])
        own = np.full(len(pixels), self.own_affinity, np.float32)
        affinities = np.vstack([own, self.affinities[self.keys.T >> OFFSET_BITS]])
        return targets.astype(np.int32), affinities * self.shares


def build_graphs(edge_map: EdgeMap, parameters: AverageCutsParameters) -> list[Graph]:
    """One graph per grid, with neighbours g·d apart."""
    valid = edge_map.valid
    width = valid.shape[1]
    offsets, directions, direction_of = _stencil(parameters.radius)
    steps = step_costs(edge_map.response, edge_map.peak)
    lines = line_costs(steps, width, directions, edge_map.distance)
    room = _room(valid)
    # A table by cost, and a last entry for NO_LINK.
    affinities = np.append(
        affinity(np.arange(FULL_COST + 1), parameters.sensitivity), np.float32(0)
    )
    own_affinity = float(parameters.own_neighbour)
    graphs, ranks = [], parameters.neighbours - parameters.own_neighbour
    rows = aligned_empty(AT_ONCE + ranks, CHUNK // 2).view(np.uint16)
    scratch = rows[:AT_ONCE].reshape(-1), rows[AT_ONCE:]
    for grid in parameters.grids:
        keys, shares = np.empty((valid.size, ranks), np.uint16), np.empty(valid.size, np.float32)
        stencil = offsets, direction_of, width, edge_map.distance, grid
        _select(lines, room, *stencil, affinities, *scratch, keys, shares)
        # D⁻¹ of eq. 16, and 0 for a pixel that is masked or has no neighbour.
        shares += np.float32(own_affinity)
        np.divide(valid.reshape(-1), shares, out=shares, where=shares > 0)
        spacing = grid * edge_map.distance
        shifts = np.zeros(OFFSET_MASK + 1, np.int64)
        shifts[: len(offsets)] = spacing * (offsets[:, 0] * width + offsets[:, 1])
        name = f"{edge_map.name}_g{grid}"
        graphs.append(
            Graph(keys, shifts, affinities, shares, own_affinity, valid.shape, spacing, name)
        )
    return graphs


@functools.cache
def _stencil(radius: int) -> tuple[Longs, Longs, Longs]:
    """The offsets nearest first, the forward directions, and the direction of each offset."""
    span = range(-radius, radius + 1)
    offsets = sorted(((y, x) for y in span for x in span if y or x), key=lambda o: math.hypot(*o))
    directions = [offset for offset in offsets if offset > (0, 0) and math.gcd(*offset) == 1]
    direction_of = [
        next(i for i, (dy, dx) in enumerate(directions) if dy * x == dx * y) for y, x in offsets
    ]
    return np.array(offsets), np.array(directions), np.array(direction_of)


def _room(valid: Mask) -> Costs:
    """Each pixel's column counted from 1, from the left and from the right; 0 where masked.

    A sideways move of n that lands on a pixel with no more room than n has wrapped round the frame.
    """
    columns = np.minimum(np.arange(1, valid.shape[1] + 1), NO_LINK).astype(np.uint16)
    return np.stack([valid * columns, valid * columns[::-1]]).reshape(2, -1)


@kernel(borrows=True)
def _select(
    lines: Costs,
    room: Costs,
    offsets: Longs,
    direction_of: Longs,
    width: int,
    distance: int,
    grid: int,
    affinities: Floats,
    candidates: Costs,
    best: Costs,
    keys: Costs,
    degrees: Floats,
) -> None:
    """Keep each pixel's least keys, in rising order, and the sum of their affinities."""
    for start in range(0, len(keys), CHUNK):
        for rank in range(len(best)):
            _fill(best[rank], NO_LINK)
        for index in range(len(offsets)):
            dy, dx = offsets[index, 0], offsets[index, 1]
            shift = grid * distance * (dy * width + dx)
            pieces = grid * math.gcd(dy, dx)
            slot = index % AT_ONCE
            costs = candidates[slot * CHUNK : (slot + 1) * CHUNK]
            _fill(costs, 0)
            # Lines are stored forward, so a backward one is read from its far end.
            origin = start if dy > 0 or (dy == 0 and dx > 0) else start + shift
            for piece in range(pieces):
                raise_to(costs, lines[direction_of[index]], origin + piece * abs(shift) // pieces)
            sideways = grid * distance * abs(dx)
            _make_keys(costs, index, room[1 if dx < 0 else 0], start + shift, sideways)
            if slot == AT_ONCE - 1:
                for rank in range(min(len(best), index + 1)):
                    _keep_least(best[rank], candidates)
        _store(best, affinities, keys[start : start + CHUNK], degrees[start:])


@kernel(borrows=True)
def _store(best: Costs, affinities: Floats, keys: Costs, degrees: Floats) -> None:
    """A pixel's keys lie together, so that each later pass reads one stream from memory."""
    for i in range(len(keys)):
        degree = np.float32(0)
        for rank in range(len(best)):
            keys[i, rank] = key = best[rank, i]
            degree += affinities[np.uint16(key >> OFFSET_BITS)]
        degrees[i] = degree


@kernel(borrows=True)
def _fill(costs: Costs, value: int) -> None:
    for i in range(len(costs)):
        costs[i] = value


@kernel(inline=True, borrows=True)
def _make_keys(costs: Costs, index: int, room: Costs, target: int, sideways: int) -> None:
    first = min(max(-target, 0), len(costs))
    last = max(min(len(room) - target, len(costs)), first)
    _fill(costs[:first], NO_LINK)
    _fill(costs[last:], NO_LINK)
    inside, landing = costs[first:last], room[max(target, 0) :]
    needed, name = np.uint16(sideways), np.uint16(index)
    for i in range(len(inside)):
        key = np.uint16((inside[i] << OFFSET_BITS) | name)
        inside[i] = key if landing[i] > needed else np.uint16(NO_LINK)


@kernel(borrows=True)
def _keep_least(best: Costs, candidates: Costs) -> None:
    """One rank of an insertion sort: the losers stay candidates for the next rank."""
    for i in range(CHUNK):
        least = best[i]
        for slot in range(AT_ONCE):
            candidate = candidates[slot * CHUNK + i]
            candidates[slot * CHUNK + i] = max(least, candidate)
            least = min(least, candidate)
        best[i] = least
