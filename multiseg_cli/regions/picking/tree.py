"""What picking measures once on a hierarchy, whatever the hints."""

import functools
from dataclasses import dataclass

import numpy as np

from multiseg_cli.arrays import Bytes, Doubles, Ints, Longs
from multiseg_cli.kernels import kernel
from multiseg_cli.regions.adjacency import find_borders
from multiseg_cli.regions.ancestry import joining_merges, link_leaves
from multiseg_cli.regions.hierarchy import Hierarchy

AREA, X, Y, RED, GREEN, BLUE, FRAME = range(7)
COUPLING_DECAY = 4.0  # A border of height h couples its sides by exp(−this · h) a pixel,
FRAME_COUPLING = 0.2  # and the frame by this.
VOLUME_EXPONENT = 0.75


@dataclass(frozen=True)
class Tree:
    """A hierarchy's nodes, leaves first. Node 0 is the mask, and stands as the parent of a root.

    ``leaves`` has a row of whole numbers a leaf: its area, centre, colour and length of frame.
    ``sums`` adds them up for each node, the centre and colour weighted by area. A row of
    ``borders`` holds two leaves, their border's length, and the node in which they first meet.
    ``ranks`` orders the nodes by saliency, the most salient highest.
    """

    shape: tuple[int, ...]
    parents: Ints
    heights: Doubles
    leaves: Longs
    sums: Doubles
    borders: Ints
    ranks: Ints
    has_colour: bool

    @classmethod
    def of(cls, hierarchy: Hierarchy, colours: Bytes | None) -> "Tree":
        """``colours`` is (leaves + 1, 3), as ``leaf_colours`` gives it."""
        labels, merges, count = hierarchy.leaves, hierarchy.merges, hierarchy.leaf_count
        parents = np.zeros(count + 1 + len(merges), np.int32)
        parents[merges] = np.arange(count + 1, len(parents))[:, None]
        heights = np.concatenate([[1.0], np.zeros(count), hierarchy.heights])

        leaves = _measure_leaves(labels, count)
        areas = np.maximum(leaves[:, [AREA]], 1)
        leaves[:, X : Y + 1] = (leaves[:, X : Y + 1] + areas // 2) // areas
        leaves[:, RED:FRAME] = 0 if colours is None else colours
        leaves[0] = 0
        sums = np.zeros((len(parents), leaves.shape[1]))
        sums[: count + 1] = leaves
        sums[: count + 1, X:FRAME] *= leaves[:, [AREA]]
        add_up(parents, sums)

        found = find_borders(labels, count)
        steps = joining_merges(link_leaves(merges, count), found.pairs)
        meetings = np.where(steps < len(merges), count + 1 + steps, 0)
        borders = np.column_stack([found.pairs, found.lengths(), meetings]).astype(np.int32)
        ranks = _rank_by_saliency(parents, heights, sums, borders)
        return cls(
            labels.shape, parents, heights, leaves, sums, borders, ranks, colours is not None
        )

    @functools.cached_property
    def pairs_by_height(self) -> Ints:
        order = np.argsort(self.heights[self.borders[:, 3]], kind="stable")
        return np.ascontiguousarray(self.borders[order, :2])


def _rank_by_saliency(parents: Ints, heights: Doubles, sums: Doubles, borders: Ints) -> Ints:
    """By SWA's Γ (eq. 4): a segment's coupling to the rest, over its volume.

    What has half the picture comes last.
    """
    one, other, lengths, meetings = borders.T
    couplings = lengths * np.exp(-COUPLING_DECAY * heights[meetings])
    outer = np.zeros((len(parents), 1))
    for nodes, factor in (one, 1), (other, 1), (meetings, -2):
        outer[:, 0] += factor * np.bincount(nodes, couplings, len(parents))
    add_up(parents, outer)
    areas = np.maximum(sums[:, AREA], 1)
    gamma = (outer[:, 0] + FRAME_COUPLING * sums[:, FRAME]) / areas**VOLUME_EXPONENT
    ranks = np.empty(len(parents), np.int32)
    ranks[np.lexsort([-gamma, 2 * areas < areas[0]])] = np.arange(1, len(parents) + 1)
    return ranks


@kernel
def add_up(parents: Ints, values: Doubles) -> None:
    """Add each node's row to its parent's, so that row 0 ends with the total."""
    for node in range(1, len(parents)):
        for column in range(values.shape[1]):
            values[parents[node], column] += values[node, column]


@kernel
def highest_above(parents: Ints, keys: Longs) -> Longs:
    """For each node, the highest key among it and its ancestors. Keys are 0 or more."""
    highest = np.zeros(len(parents), np.int64)
    for node in range(len(parents) - 1, 0, -1):
        highest[node] = max(keys[node], highest[parents[node]])
    return highest


@kernel
def _measure_leaves(labels: Ints, count: int) -> Longs:
    height, width = labels.shape
    leaves = np.zeros((count + 1, FRAME + 1), np.int64)
    for y in range(height):
        for x in range(width):
            leaf = np.uint32(labels[y, x])
            leaves[leaf, AREA] += 1
            leaves[leaf, X] += x
            leaves[leaf, Y] += y
            leaves[leaf, FRAME] += (x == 0) + (y == 0) + (x == width - 1) + (y == height - 1)
    return leaves
