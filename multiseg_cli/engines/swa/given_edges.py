"""The hierarchy from another detector's boundary map."""

import numpy as np

from multiseg_cli.arrays import Floats
from multiseg_cli.cues.gradients import gradient_magnitude
from multiseg_cli.engines.swa.handset import measured_planes
from multiseg_cli.engines.swa.level import Pyramid
from multiseg_cli.engines.swa.parameters import SwaParameters
from multiseg_cli.engines.swa.pyramid import pyramid_of_leaves
from multiseg_cli.image import Image
from multiseg_cli.image.resample import blur
from multiseg_cli.regions.adjacency import find_borders, region_sums
from multiseg_cli.regions.basins import basins
from multiseg_cli.regions.contrast import merge_by_contrast
from multiseg_cli.regions.hierarchy import Hierarchy


def segment_by_edges(
    image: Image, edges: Floats, parameters: SwaParameters
) -> tuple[Hierarchy, Pyramid]:
    """Merge the map's basins by the mean strength of their borders."""
    rules, valid = parameters.given_edges, image.valid
    planes = measured_planes(image, parameters)
    # The wide blur closes small gaps in thin lines. The picture only decides where the map is
    # level, and which side the pixels of a line fall to.
    height = (
        blur(edges[None], rules.blur, valid)[0] + 0.2 * blur(edges[None], 3 * rules.blur, valid)[0]
    )
    height += np.float32(0.05) * gradient_magnitude(blur(planes, rules.blur, valid))
    leaves, count = basins(height, valid)
    borders = find_borders(leaves, count)
    lengths = borders.lengths()
    # A line one pixel wide lies on one side of its border.
    crest = edges.reshape(-1)[borders.cracks[:, :2]].max(axis=1)
    strength = np.bincount(borders.cracks[:, 2], crest, len(lengths)).astype(np.float32)

    squares = np.einsum("chw,chw->hw", planes, planes)[None]
    places = np.indices(image.shape, np.float32)
    moments = region_sums(leaves, count, np.concatenate([places, planes, squares]))
    exponents = np.float32(rules.alpha) * strength / lengths
    pyramid, _ = pyramid_of_leaves(
        leaves, moments[1:], borders.pairs, lengths, exponents, parameters
    )
    sums = np.column_stack([lengths, strength])
    return merge_by_contrast(leaves, borders.pairs, moments[:, :1], sums, rules.linkage), pyramid
