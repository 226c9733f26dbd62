"""Coupling the aggregates whose boundaries continue each other (section 4.2)."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from multiseg_cli.arrays import Doubles, Ints, Mask
from multiseg_cli.engines.swa.boundaries import Outlines, extract_outlines
from multiseg_cli.engines.swa.graph import Sparse, degrees, entries, symmetric_graph
from multiseg_cli.engines.swa.level import Level
from multiseg_cli.engines.swa.parameters import Continuation, SwaParameters
from multiseg_cli.engines.swa.reweighing import unlikeness
from multiseg_cli.kernels import kernel

NEIGHBOUR_GAP = 5.0  # In samples: sides stop short of the corner where two aggregates meet.
MOST_GAP = 60.0
GAP_COST = 0.5
OVERLAP = 1.0  # Each side is cut back by this, so sides that overlap a little still line up.
SEEN, HIDDEN, BLOCKED = range(3)


class Occluders(NamedTuple):
    """Aggregate o can hide k if it is salient toward k: their coupling is at most ``bounds[o]``.

    Γ as a whole would not do, since a long occluder may still be in several pieces.
    """

    graph: Sparse
    bounds: Doubles


def complete_boundaries(
    nodes: Ints, levels: list[Level], rules: Continuation, parameters: SwaParameters
) -> tuple[Level, Ints]:
    """Return the top level with raised couplings, and the (n, 2) pixels joined behind occluders."""
    level = levels[-1]
    outlines = extract_outlines(nodes, levels, rules, parameters.sharpening)
    bounds, reach = np.full(len(level), -1.0), 0.0
    if rules.amodal:
        internal = level.internal.astype(float) ** parameters.saliency.exponent
        bounds, reach = rules.amodal.occluder_gamma * internal, rules.amodal.reach
    sides, hidden = _match(outlines, Occluders(level.graph, bounds), reach, rules.max_energy)
    pairs = outlines.aggregate[sides]
    alike = _unlikeness_of(pairs, level, parameters) <= rules.max_distance  # Condition 2.
    joined = _pixels_inside(outlines, sides[alike & hidden], nodes.shape[1])
    graph = raise_couplings(level.graph, pairs[alike], rules.share)
    return replace(level, graph=graph, cut=np.maximum(level.cut, degrees(graph))), joined


def _unlikeness_of(pairs: Ints, level: Level, parameters: SwaParameters) -> Doubles:
    order = np.argsort(pairs[:, 0], kind="stable")
    starts = np.searchsorted(pairs[order, 0], np.arange(len(level) + 1)).astype(np.int32)
    asked = Sparse(starts, pairs[order, 1], np.empty(len(pairs), np.float32))
    result = np.empty(len(pairs))
    result[order] = unlikeness(asked, level.measurements, parameters)
    return result


def _pixels_inside(outlines: Outlines, sides: Ints, width: int) -> Ints:
    """For each side, the flat index of the nearest sampled pixel that its aggregate holds."""
    pixels = np.empty(sides.shape, np.int32)
    for place, side in np.ndenumerate(sides):
        middle = outlines.sides[side].reshape(2, 2).mean(0)
        reach = np.abs(outlines.sides[side, :2] - middle).max() + 2
        top, left = np.maximum(middle - 2 * reach, 0).astype(int)
        window = outlines.owner[top : int(middle[0] + 2 * reach), left : int(middle[1] + 2 * reach)]
        held = np.argwhere(window == outlines.aggregate[side]) + np.array([top, left])
        nearest = held[np.square(held - middle).sum(1).argmin()]
        row, column = nearest * outlines.spacing + outlines.spacing // 2
        pixels[place] = row * width + column
    return pixels


def raise_couplings(graph: Sparse, pairs: Ints, share: float) -> Sparse:
    """Raise each pair's coupling to ``share`` of the highest that either node has."""
    if not len(pairs):
        return graph
    count, rows = len(graph.starts) - 1, graph.rows()
    highest = np.zeros(count, np.float32)
    np.maximum.at(highest, rows, graph.values)
    ends = np.concatenate([np.column_stack([rows, graph.columns]), pairs])
    weights = np.concatenate([graph.values, np.float32(share) * highest[pairs].max(1)])
    keys = np.minimum(*ends.T).astype(np.int64) * count + np.maximum(*ends.T)
    _, first, inverse = np.unique(keys, return_index=True, return_inverse=True)
    merged = np.zeros(len(first), np.float32)
    np.maximum.at(merged, inverse, weights)
    return symmetric_graph(ends[first[merged > 0]], merged[merged > 0], count)


@kernel(borrows=True)
def completion_energy(before: Doubles, after: Doubles) -> float:
    """How badly side ``after`` continues side ``before``: its bending, plus its relative gap.

    The bending is 4(Φ₁² + Φ₂² − Φ₁Φ₂), where the angles to the joining line are equal on an arc.
    """
    y1, x1 = before[2] - before[0], before[3] - before[1]
    y2, x2 = after[2] - after[0], after[3] - after[1]
    one, other = np.hypot(y1, x1), np.hypot(y2, x2)
    y, x = after[0] - before[2], after[1] - before[3]
    gap = np.hypot(y, x)
    y, x = y + OVERLAP * (y1 / one + y2 / other), x + OVERLAP * (x1 / one + x2 / other)
    phi_1 = np.arctan2(x1 * y - y1 * x, x1 * x + y1 * y)
    phi_2 = np.arctan2(x * y2 - y * x2, x * x2 + y * y2)
    return 4 * (phi_1**2 + phi_2**2 - phi_1 * phi_2) + GAP_COST * gap / (one + other)


@kernel
def _match(
    outlines: Outlines, occluders: Occluders, reach: float, limit: float
) -> tuple[Ints, Mask]:
    """Pair sides of different aggregates under conditions 1 and 3, and say which are hidden."""
    sides, aggregate = outlines.sides, outlines.aggregate
    height, width = outlines.owner.shape
    first_at, next_at = np.full((height, width), -1, np.int32), np.empty(len(sides), np.int32)
    for b in range(len(sides)):
        y, x = min(max(int(sides[b, 0]), 0), height - 1), min(max(int(sides[b, 1]), 0), width - 1)
        next_at[b], first_at[y, x] = first_at[y, x], b
    best_after, least_after = np.full(len(sides), -1, np.int32), np.full(len(sides), limit)
    best_before, least_before = np.full(len(sides), -1, np.int32), np.full(len(sides), limit)
    for a in range(len(sides)):
        length = np.hypot(sides[a, 2] - sides[a, 0], sides[a, 3] - sides[a, 1])
        radius = int(min(max(NEIGHBOUR_GAP, reach * length), MOST_GAP))
        end_y, end_x = int(sides[a, 2]), int(sides[a, 3])
        for y in range(max(end_y - radius, 0), min(end_y + radius + 1, height)):
            for x in range(max(end_x - radius, 0), min(end_x + radius + 1, width)):
                b = first_at[y, x]
                while b >= 0:
                    energy = completion_energy(sides[a], sides[b])
                    if b != a and energy < limit and _between(outlines, occluders, a, b) != BLOCKED:
                        if energy < least_after[a]:
                            best_after[a], least_after[a] = b, energy
                        if energy < least_before[b]:
                            best_before[b], least_before[b] = a, energy
                    b = next_at[b]
    pairs, hidden, found = np.empty((len(sides), 2), np.int32), np.empty(len(sides), np.bool_), 0
    for a in range(len(sides)):
        b = best_after[a]
        if b >= 0 and best_before[b] == a and aggregate[a] != aggregate[b]:
            pairs[found, 0], pairs[found, 1] = a, b
            hidden[found] = _between(outlines, occluders, a, b) == HIDDEN
            found += 1
    return pairs[:found], hidden[:found]


@kernel(borrows=True)
def _between(outlines: Outlines, occluders: Occluders, a: int, b: int) -> int:
    """Walk from side a to side b, just inside the boundary, and see what lies there."""
    before, after = outlines.sides[a], outlines.sides[b]
    dy, dx = after[2] - before[0], after[3] - before[1]
    length = max(np.hypot(dy, dx), 1.0)
    steps = int(np.hypot(after[0] - before[2], after[1] - before[3])) + 1
    covered = foreign = 0
    for step in range(steps + 1):
        y = before[2] + (after[0] - before[2]) * step / steps + dx / length + 0.5
        x = before[3] + (after[1] - before[3]) * step / steps - dy / length + 0.5
        inside = 0 <= y < outlines.owner.shape[0] and 0 <= x < outlines.owner.shape[1]
        owner = outlines.owner[int(y), int(x)] if inside else -1
        if owner < 0:
            return BLOCKED
        if owner != outlines.aggregate[a] and owner != outlines.aggregate[b]:
            coupling = 0.0
            for entry in entries(occluders.graph, owner):
                if occluders.graph.columns[entry] in (outlines.aggregate[a], outlines.aggregate[b]):
                    coupling += occluders.graph.values[entry]
            covered += coupling <= occluders.bounds[owner]
            foreign += coupling > occluders.bounds[owner]
    if foreign > 1:
        return BLOCKED
    return HIDDEN if covered > 1 else SEEN
