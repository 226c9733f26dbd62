"""The leaves are the edge network's basins, and a second network merges them."""

from typing import NamedTuple

import numpy as np

from multiseg_cli.arrays import Floats, Ints, Mask
from multiseg_cli.cues.gradients import gradient_magnitude
from multiseg_cli.engines.swa.foot import Foot, foot_of_leaves
from multiseg_cli.engines.swa.learned.committee import merge_by_committee, merged_odds
from multiseg_cli.engines.swa.learned.features import (
    HIGH_SIDE,
    LAB,
    SALIENCY,
    SQUARE,
    sum_borders,
    sum_regions,
)
from multiseg_cli.engines.swa.learned.layers import Network
from multiseg_cli.engines.swa.learned.patches import Patches, above_patches, join_basins
from multiseg_cli.engines.swa.learned.response import Response
from multiseg_cli.engines.swa.learned.scorer import heights_of_odds
from multiseg_cli.engines.swa.learned.sight import look
from multiseg_cli.engines.swa.learned.weights import Weights
from multiseg_cli.engines.swa.parameters import Fitted, SwaParameters
from multiseg_cli.engines.swa.pyramid import build_pyramid
from multiseg_cli.engines.swa.saliency import border_saliency
from multiseg_cli.image import Image
from multiseg_cli.image.resample import blur
from multiseg_cli.regions.adjacency import find_borders
from multiseg_cli.regions.basins import basins
from multiseg_cli.regions.enlarging import with_moved_leaves
from multiseg_cli.regions.hierarchy import Hierarchy
from multiseg_cli.regions.merging import (
    AREA,
    LENGTH,
)
from multiseg_cli.regions.snapping import models_from_sums, snap

SALIENCY_UNIT = 20.0
LESSER_BLURS = (0.75, 0)  # Tried in turn on a picture with too few basins.


class Measured(NamedTuple):
    """The pyramid's foot on the patches, whose sums lack only the saliency of their borders."""

    foot: Foot
    patches: Patches
    basin_count: int  # At the preset's blur

    @property
    def pairs(self) -> Ints:
        return self.patches.pairs


def measure_leaves(
    image: Image, network: Network, fitted: Fitted, parameters: SwaParameters
) -> Measured:
    return find_leaves(*look(network, image, fitted.views), image.valid, fitted, parameters)


def find_leaves(
    response: Response, planes: Floats, valid: Mask, fitted: Fitted, parameters: SwaParameters
) -> Measured:
    gradient = gradient_magnitude(planes)
    # The picture's own gradient sets a ridge on the very pixel, and parts featureless areas.
    height = response.edge + np.float32(fitted.gradient) * gradient
    leaves, basin_count = basins(blur(height[None], fitted.blur)[0], valid)
    count, fewest = basin_count, parameters.leaves.fewest(valid)
    for share in LESSER_BLURS:
        if count < fewest:
            leaves, count = basins(blur(height[None], share * fitted.blur)[0], valid)
    del height
    borders = find_borders(leaves, count)
    regions = sum_regions(leaves, count, planes, gradient, response)
    patches = join_basins(leaves, borders.pairs, regions, sum_borders(borders, gradient, response))

    lengths, moments = patches.borders[:, LENGTH], patches.regions[1:, : SQUARE + 1]
    exponents = np.float32(fitted.alpha) * patches.borders[:, HIGH_SIDE] / lengths
    foot = foot_of_leaves(patches.labels, moments, patches.pairs, lengths, exponents, parameters)
    # The network rounds corners a little; along its surest edges the pixels' colours decide.
    models = models_from_sums(regions[:, [AREA, *range(LAB, SQUARE + 1)]])
    for sure in (fitted.snap_above, (1 + fitted.snap_above) / 2):  # A move can free a corner.
        snap(leaves, planes, valid & (response.edge > sure), models, True)
    return Measured(foot, patches, basin_count)


def merge_leaves(
    measured: Measured, saliency: Floats, weights: Weights, fitted: Fitted
) -> Hierarchy:
    merger = merge_by_committee(*patch_sums(measured, saliency), weights.scorers)
    heights = heights_of_odds(merged_odds(merger), fitted)
    hierarchy = above_patches(measured.patches, merger, heights)
    return with_moved_leaves(hierarchy, hierarchy.leaves.copy())


def saliency_of_borders(measured: Measured, parameters: SwaParameters) -> Floats:
    """For fitting, which has no other use for the pyramid."""
    pyramid = build_pyramid(measured.foot, parameters)
    return border_saliency(pyramid, 0, measured.pairs - 1, parameters)


def patch_sums(measured: Measured, saliency: Floats) -> tuple[Ints, Floats, Floats]:
    """What merging starts from."""
    _, pairs, regions, borders, *_ = measured.patches
    borders[:, SALIENCY] = saliency * borders[:, LENGTH] / SALIENCY_UNIT
    return pairs, regions, borders
