"""The leaves are the edge network's basins, and a second network merges them."""

from typing import NamedTuple

import numpy as np

from multiseg_cli.arrays import Floats, Ints, Mask
from multiseg_cli.cues.gradients import gradient_magnitude
from multiseg_cli.engines.swa.foot import Foot, foot_of_leaves
from multiseg_cli.engines.swa.learned.features import (
    HIGH_SIDE,
    LAB,
    SALIENCY,
    SQUARE,
    sum_borders,
    sum_regions,
)
from multiseg_cli.engines.swa.learned.layers import Network
from multiseg_cli.engines.swa.learned.merging import merge_by_score
from multiseg_cli.engines.swa.learned.scorer import Scorer, merged_heights
from multiseg_cli.engines.swa.learned.sight import look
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
    Merger,
    finish_merging,
    start_merging,
)
from multiseg_cli.regions.snapping import models_from_sums, snap

SALIENCY_UNIT = 20.0


class Measured(NamedTuple):
    """The leaves, with the sums over them and over their borders, but for the saliency."""

    foot: Foot
    pairs: Ints
    regions: Floats
    borders: Floats
    lab: Floats
    sure_edges: Mask
    basin_count: int  # At the preset's blur


def measure_leaves(
    image: Image, network: Network, fitted: Fitted, parameters: SwaParameters
) -> Measured:
    response, planes = look(network, image, fitted.views)
    gradient = gradient_magnitude(planes)
    # The picture's own gradient sets a ridge on the very pixel, and parts featureless areas.
    height = response.edge + np.float32(fitted.gradient) * gradient
    leaves, basin_count = basins(blur(height[None], fitted.blur)[0], image.valid)
    count = basin_count
    if count < parameters.leaves.fewest(image.valid):
        leaves, count = basins(height, image.valid)
    del height
    borders = find_borders(leaves, count)
    regions = sum_regions(leaves, count, planes, gradient, response)
    sums = sum_borders(borders, gradient, response)

    lengths, moments = sums[:, LENGTH], regions[1:, : SQUARE + 1]
    exponents = np.float32(fitted.alpha) * sums[:, HIGH_SIDE] / lengths
    foot = foot_of_leaves(leaves, moments, borders.pairs, lengths, exponents, parameters)
    sure_edges = image.valid & (response.edge > fitted.snap_above)
    return Measured(foot, borders.pairs, regions, sums, planes, sure_edges, basin_count)


def merge_leaves(measured: Measured, saliency: Floats, scorer: Scorer, fitted: Fitted) -> Hierarchy:
    leaves, merger = measured.foot.nodes, _start_merging(measured, saliency)
    # The network rounds corners a little; along its surest edges the pixels' colours decide.
    snapped = leaves.copy()
    models = models_from_sums(measured.regions[:, [AREA, *range(LAB, SQUARE + 1)]])
    snap(snapped, measured.lab, measured.sure_edges, models, True)
    merge_by_score(merger, scorer, len(merger.regions))
    heights = merged_heights(merger, fitted.half_probability, fitted.steepness)
    return with_moved_leaves(finish_merging(merger, leaves, heights), snapped)


def prepare_merging(
    image: Image, network: Network, fitted: Fitted, parameters: SwaParameters
) -> tuple[Ints, Merger]:
    """The leaves and their state before the first merge, on which the merger is fitted."""
    measured = measure_leaves(image, network, fitted, parameters)
    pyramid = build_pyramid(measured.foot, parameters)
    saliency = border_saliency(pyramid, 0, measured.pairs - 1, parameters)
    return measured.foot.nodes, _start_merging(measured, saliency)


def _start_merging(measured: Measured, saliency: Floats) -> Merger:
    measured.borders[:, SALIENCY] = saliency * measured.borders[:, LENGTH] / SALIENCY_UNIT
    return start_merging(measured.pairs, measured.regions, measured.borders)
