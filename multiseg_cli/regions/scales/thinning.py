"""A tile's hierarchy without its first merges."""

from typing import NamedTuple

import numpy as np

from multiseg_cli.arrays import Floats, Ints
from multiseg_cli.regions.ancestry import joining_merges, labels_of_nodes, link_leaves
from multiseg_cli.regions.hierarchy import Hierarchy, relabel

MOST_THINNED = 0.4  # Leaves that are surely apart stay so, however many they are.


class Tree(NamedTuple):
    """The merges that are left. The ones before them reached the height ``floor``."""

    links: Ints
    heights: Floats
    floor: float

    def apart(self, pairs: Ints) -> Floats:
        """The height at which each pair of leaves joins: 0 for one leaf, and 1 for never."""
        return self.heights[joining_merges(self.links, pairs)] * (pairs[:, 0] != pairs[:, 1])


def thin(hierarchy: Hierarchy, count: int) -> tuple[Ints, Tree]:
    """About ``count`` leaves, where it has more."""
    most = int(np.searchsorted(hierarchy.heights, np.float32(MOST_THINNED)))
    made = min(max(hierarchy.leaf_count - max(count, 1), 0), most)
    left = hierarchy.leaf_count - made
    labels = hierarchy.leaf_labels(k=left)
    later = left + 1 + np.arange(len(hierarchy.merges) - made, dtype=np.int32)
    names = np.append(labels_of_nodes(labels, hierarchy.merges[:made]), later)
    tree = Tree(
        link_leaves(names[hierarchy.merges[made:]], left),
        np.append(hierarchy.heights[made:], np.float32(1)),
        float(hierarchy.heights[made - 1]) if made else 0.0,
    )
    return relabel(hierarchy.leaves, labels), tree
