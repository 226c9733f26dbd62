"""Basins, merged by Ward's rule on colour and place."""

import numpy as np

from multiseg_cli.cues.colour import perceptual
from multiseg_cli.cues.gradients import gradient_magnitude
from multiseg_cli.engines.swa.foot import foot_of_leaves
from multiseg_cli.engines.swa.parameters import SwaParameters
from multiseg_cli.engines.swa.source import Cues
from multiseg_cli.image import Image
from multiseg_cli.regions.adjacency import find_borders, region_sums
from multiseg_cli.regions.basins import basins
from multiseg_cli.regions.contrast import Linkage, merge_by_contrast


def measure_superpixels(image: Image, parameters: SwaParameters) -> Cues:
    assert parameters.superpixels is not None
    planes = perceptual(image, 1.0)
    leaves, count = basins(gradient_magnitude(planes), image.valid)
    borders = find_borders(leaves, count)
    pairs, lengths = borders.pairs, borders.lengths()
    squares = np.einsum("chw,chw->hw", planes, planes)[None]
    places = np.indices(image.shape, np.float32)
    moments = region_sums(leaves, count, np.concatenate([places, planes, squares]))
    foot = foot_of_leaves(leaves, moments[1:], pairs, lengths, 0 * lengths, parameters)
    moments[:, 1:3] *= parameters.superpixels.compactness / 100
    sums, ward = np.column_stack([lengths, 0 * lengths]), Linkage(1e9, 0.5, 0, 1e-3, 1)
    return Cues(
        image, foot, lambda _: merge_by_contrast(leaves, pairs, moments[:, :-1], sums, ward)
    )
