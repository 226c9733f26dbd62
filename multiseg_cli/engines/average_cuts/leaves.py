"""The groups of pixels on which the eigenproblem is solved: gradient basins, merged by likeness."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from multiseg_cli.arrays import Doubles, Floats, Ints, Mask
from multiseg_cli.cues.gradients import gradient_magnitude
from multiseg_cli.engines.average_cuts.parameters import LeafParameters
from multiseg_cli.engines.average_cuts.picture import Picture
from multiseg_cli.image.resample import blur
from multiseg_cli.regions.adjacency import Borders, find_borders, region_sums
from multiseg_cli.regions.basins import basins
from multiseg_cli.regions.contrast import Linkage, merge_by_contrast
from multiseg_cli.regions.hierarchy import Hierarchy, relabel

# Ward's cost, under a root. Only the order of these merges is used, not their heights.
WARD = Linkage(full_size=1e9, size_exponent=0.5, rim=0, half_cost=1e-3, steepness=1)
DIMPLE_SPACING, DIMPLE_DEPTH = 4, 1e-5  # Far below the least step of the working range.


@dataclass(frozen=True)
class Nodes:
    """``labels`` 1..``count`` are a cut of ``basins``; ``sums`` is area, then each plane."""

    basins: Hierarchy
    labels: Ints
    count: int
    sums: Doubles

    @cached_property
    def borders(self) -> Borders:
        return find_borders(self.labels, self.count)

    @cached_property
    def lengths(self) -> Floats:
        return self.borders.lengths()


def blurred_gradient(picture: Picture, sigma: float) -> Floats:
    return gradient_magnitude(blur(picture.reduced(1)[0], sigma))


def fine_leaves(height: Floats, valid: Mask, wanted: int) -> tuple[Ints, int]:
    """About ``wanted`` leaves or more, even in a flat or small picture, so any K can be cut.

    A grid of shallow pits breaks up level ground; in a small picture each pixel is a leaf.
    """
    if valid.size < wanted * DIMPLE_SPACING**2:
        return np.cumsum(valid, dtype=np.int32).reshape(valid.shape) * valid, int(valid.sum())
    rows, columns = (np.abs(np.arange(size) % DIMPLE_SPACING - 1) for size in height.shape)
    pits = (DIMPLE_DEPTH * np.add.outer(rows, columns)).astype(np.float32)
    return basins(np.add(height, pits), valid)


def find_nodes(
    leaves: Ints,
    leaf_count: int,
    picture: Picture,
    parameters: LeafParameters,
    texture: Floats | None = None,
) -> Nodes:
    """Compact groups that keep to the edges. Each island of the mask adds one to their number.

    Leaves whose means of the ``texture`` planes differ are also kept apart.
    """
    borders = find_borders(leaves, leaf_count)
    pairs, strengths = borders.pairs, np.outer(borders.lengths(), [1, parameters.evenness])
    del borders  # Its cracks are the largest array of a large picture.
    leaf_sums = region_sums(leaves, leaf_count, picture.planes)
    features = leaf_sums
    if texture is not None:
        features = np.hstack([leaf_sums, region_sums(leaves, leaf_count, texture)[:, 1:]])
    merged = merge_by_contrast(leaves, pairs, features, strengths, WARD)
    islands = leaf_count - len(merged.merges)
    count = min(leaf_count, parameters.nodes + islands - 1)
    table = merged.leaf_labels(k=count)
    sums = np.stack([np.bincount(table, column) for column in leaf_sums.T], axis=1, dtype=float)
    return Nodes(merged, relabel(leaves, table), count, sums)
