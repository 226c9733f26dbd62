"""What is kept of each slice's hierarchy: a fine cut, and the heights at which its parts join."""

from typing import NamedTuple

import numpy as np

from multiseg_cli.arrays import Doubles, Floats, Ints
from multiseg_cli.image import Image
from multiseg_cli.regions.adjacency import find_borders, region_sums
from multiseg_cli.regions.ancestry import joining_merges, link_leaves
from multiseg_cli.regions.hierarchy import relabel
from multiseg_cli.regions.segmentation import Segmentation

# A slice keeps this many sections for each region of its own cut, and never very few.
SECTIONS_PER_REGION, LEAST_SECTIONS, PIXELS_PER_SECTION = 2, 64, 1000


class Sections(NamedTuple):
    """The regions 1..n of one slice. Row 0 of ``sums``, their area and channels, is the mask's.

    ``pairs`` touch along ``lengths``. ``links`` and ``heights`` are those of the slice's hierarchy,
    in which ``members`` has a leaf of each section.
    """

    sums: Doubles
    pairs: Ints
    lengths: Doubles
    members: Ints
    links: Ints
    heights: Floats

    @property
    def size(self) -> int:
        return len(self.sums) - 1

    def joining_heights(self, pairs: Ints) -> Floats:
        """The height at which the slice puts two sections in one region; 0 for one and the same."""
        heights = self.heights[joining_merges(self.links, self.members[pairs])]
        return np.where(pairs[:, 0] == pairs[:, 1], np.float32(0), heights)


def cut_sections(
    segmentation: Segmentation, image: Image, pixel_size: tuple[float, ...]
) -> tuple[Ints, Sections]:
    """Label one slice's sections. On a ground, they are its objects, whole."""
    hierarchy = segmentation.hierarchy
    assert hierarchy is not None
    of_leaf = hierarchy.leaf_labels(
        k=segmentation.default_k, threshold=segmentation.default_threshold
    )
    if not hierarchy.ground:
        by_area = np.count_nonzero(image.valid) // PIXELS_PER_SECTION
        wanted = max(SECTIONS_PER_REGION * int(of_leaf.max()), LEAST_SECTIONS, int(by_area))
        of_leaf = hierarchy.leaf_labels(k=wanted)
    labels, count = relabel(hierarchy.leaves, of_leaf), int(of_leaf.max())
    pairs, cracks = find_borders(labels, count)
    sides = np.where(cracks[:, 1] - cracks[:, 0] == image.shape[1], *pixel_size[::-1])
    return labels, Sections(
        sums=region_sums(labels, count, image.channels),
        pairs=pairs.copy(),
        lengths=np.bincount(cracks[:, 2], sides, len(pairs)).astype(float),
        members=np.unique(of_leaf, return_index=True)[1].astype(np.int32),
        links=link_leaves(hierarchy.merges, hierarchy.leaf_count),
        heights=np.append(hierarchy.heights, np.float32(1)),
    )
