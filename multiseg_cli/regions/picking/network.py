"""A small graph network that says which parts belong to the object.

In each round a part hears five averages of the others' states, and updates its own.
"""

import functools
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from multiseg_cli.arrays import Doubles, Longs
from multiseg_cli.kernels import kernel
from multiseg_cli.regions.picking.division import Division
from multiseg_cli.regions.picking.features import Parts
from multiseg_cli.regions.picking.tree import AREA, Tree

WEIGHTS = Path(__file__).with_name("weights.npz")
SLOTS = 6
OWN, COUPLED, ALIKE, REGION, COLOUR, OBJECT = range(SLOTS)
COLOUR_STEP = 16


class Messages(NamedTuple):
    """Steps to take in order: row ``targets[i]`` gains ``shares[i]`` of row ``sources[i]``.

    Part p has row SLOTS·p + slot for each slot. The rest of the ``rows`` hold sums on the way.
    """

    targets: Longs
    sources: Longs
    shares: Doubles
    rows: int


@functools.cache
def shipped_layers() -> list[Doubles]:
    """Each is (inputs + 1, outputs), with the bias last."""
    with np.load(WEIGHTS) as arrays:
        return [arrays[name].astype(float) for name in arrays.files]


def score_parts(features: Doubles, messages: Messages, layers: Sequence[Doubles]) -> Doubles:
    """The log odds that each part is of the object."""
    count = len(features)
    states = np.maximum(_apply(features, layers[0]), 0)
    for layer in layers[1:-1]:
        rows = np.zeros((messages.rows, states.shape[1]))
        rows[OWN : SLOTS * count : SLOTS] = states
        pass_messages(messages.targets, messages.sources, messages.shares, rows)
        states += np.maximum(_apply(rows[: SLOTS * count].reshape(count, -1), layer), 0)
    return _apply(states, layers[-1])[:, 0]


def plan_messages(tree: Tree, division: Division, parts: Parts) -> Messages:
    count = len(division.parts)
    own, rows = SLOTS * np.arange(count), SLOTS * count
    steps: list[tuple[Longs, Longs, Doubles]] = []

    # Neighbours, by how weak the border is and by how little the colour changes across it.
    weak, plain = 1 - parts.heights, 900 / (900 + parts.contrasts * parts.contrasts)
    for slot, ties in (COUPLED, weak * weak * weak), (ALIKE, plain):
        ties = ties * parts.lengths
        totals = np.bincount(parts.targets, ties, count) + 0.1 * parts.perimeters
        steps.append((own[parts.targets] + slot, own[parts.sources], ties / totals[parts.targets]))

    # The mean over the part's region, averaged over the cuts at all heights.
    nodes = np.concatenate([division.parts, division.splits])
    row_of = np.zeros(len(tree.parents), np.int64)
    row_of[nodes] = np.concatenate([own + REGION, rows + np.arange(len(division.splits))])
    rows += len(division.splits)
    steps.append((own + REGION, own, np.ones(count)))
    children = np.sort(nodes[tree.parents[nodes] > 0])
    above, areas = tree.parents[children], tree.sums[:, AREA]
    steps.append((row_of[above], row_of[children], areas[children] / areas[above]))
    floors = np.concatenate([np.zeros(count), tree.heights[division.splits]])
    lives = tree.heights[tree.parents[nodes]] - floors
    steps.append((row_of[nodes], row_of[nodes], lives - 1))
    steps.append((row_of[children][::-1], row_of[above][::-1], np.ones(len(children))))

    # Parts of like colour, on two staggered grids; and the first guess at the object.
    salient = np.bincount(division.part_of_leaf, tree.leaves[:, AREA] * division.salient, count)
    pools = [(OBJECT, np.zeros(count, np.int64), salient + 1e-3, 1.0)]
    for shift in 0, 0.5:
        cells = np.floor(parts.colours / COLOUR_STEP + shift).astype(np.int64)
        groups = np.unique(cells @ (4096, 64, 1), return_inverse=True)[1]
        pools.append((COLOUR, groups, np.sqrt(parts.areas), 0.5))
    for slot, groups, weights, share in pools:
        pooled = np.bincount(groups, weights)
        steps.append((rows + groups, own, weights / pooled[groups]))
        steps.append((own + slot, rows + groups, np.full(count, share)))
        rows += len(pooled)
    targets, sources, shares = map(np.concatenate, zip(*steps, strict=True))
    return Messages(targets, sources, shares, rows)


@kernel(borrows=True)
def pass_messages(targets: Longs, sources: Longs, shares: Doubles, rows: Doubles) -> None:
    for i in range(len(shares)):
        target, source, share = rows[targets[i]], rows[sources[i]], shares[i]
        for channel in range(len(target)):
            target[channel] += share * source[channel]


@kernel
def _apply(inputs: Doubles, layer: Doubles) -> Doubles:
    """A matrix product whose sums have a fixed order, which BLAS does not promise."""
    outputs = np.empty((len(inputs), layer.shape[1]))
    for i in range(len(inputs)):
        output = outputs[i]
        for channel in range(len(output)):
            output[channel] = layer[-1, channel]
        for j in range(inputs.shape[1]):
            value, row = inputs[i, j], layer[j]
            for channel in range(len(output)):
                output[channel] += value * row[channel]
    return outputs
