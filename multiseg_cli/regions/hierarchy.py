"""A nested family of segmentations, as three flat arrays."""

from dataclasses import dataclass

import numpy as np

from multiseg_cli.arrays import Floats, Ints
from multiseg_cli.image.rasters import map_strips, pointwise
from multiseg_cli.kernels import kernel


@dataclass(frozen=True)
class Hierarchy:
    """Leaves and the order in which they merge.

    ``leaves`` is (H, W) or (Z, H, W): 1..n in raster order of first appearance, 0 where masked.
    Row i of ``merges`` (m, 2) joins two nodes into node n + 1 + i at ``heights[i]``; heights never
    fall and lie in [0, 1]. Where the mask splits the picture, m < n − 1 and it is a forest.

    ``ground`` is the leaf that is no object, in any number of pieces, or 0 if there is none. At a
    cut, it and whatever has joined it get the label 0 and are not counted.

    For a picture on disk, a ``Raster`` stands in for ``leaves`` and for the labels of each cut.
    """

    leaves: Ints
    merges: Ints
    heights: Floats
    leaf_count: int
    ground: int = 0

    def cut(self, *, k: int | None = None, threshold: float | None = None) -> Ints:
        """Label the count nearest to ``k``, or make every merge at or below ``threshold``."""
        return relabel(self.leaves, self.leaf_labels(k=k, threshold=threshold))

    def leaf_labels(self, *, k: int | None = None, threshold: float | None = None) -> Ints:
        """The label of each leaf at a cut; entry 0 is the mask's."""
        if k is not None:
            made = min(max(self.leaf_count - bool(self.ground) - k, 0), len(self.merges))
        else:
            made = int(np.searchsorted(self.heights, np.float32(threshold), side="right"))
        return _label_leaves(self.merges[:made], self.leaf_count, self.ground)


def relabel(labels: Ints, table: Ints) -> Ints:
    """``table[labels]``, without numpy's 64-bit copy of the indices."""

    def look_up(part: Ints) -> Ints:
        result = np.empty(part.shape, np.int32)
        map_strips(lambda at: _look_up(part[at].ravel(), table, result[at].ravel()), part.shape)
        return result

    return pointwise(look_up, labels)


@kernel
def _look_up(labels: Ints, table: Ints, result: Ints) -> None:
    for i in range(len(labels)):
        result[i] = table[np.uint32(labels[i])]


@kernel
def _label_leaves(merges: Ints, leaf_count: int, ground: int) -> Ints:
    top = np.empty(leaf_count + 1 + len(merges), np.int32)
    for node in range(len(top)):
        top[node] = node
    for i in range(len(merges) - 1, -1, -1):
        top[merges[i, 0]] = top[merges[i, 1]] = top[leaf_count + 1 + i]
    # Leaves are in raster order, so numbering regions by their first leaf keeps that order.
    label_of_top = np.zeros(len(top), np.int32)
    labels = np.zeros(leaf_count + 1, np.int32)
    count = 0
    for leaf in range(1, leaf_count + 1):
        if label_of_top[top[leaf]] == 0 and top[leaf] != top[ground]:
            count += 1
            label_of_top[top[leaf]] = count
        labels[leaf] = label_of_top[top[leaf]]
    return labels
