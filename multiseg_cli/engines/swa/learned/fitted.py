"""The hierarchy from fitted cues: the edge network's basins, a pyramid on them, fitted merging."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from multiseg_cli.arrays import Floats, Ints, Mask
from multiseg_cli.cues.colour import lab
from multiseg_cli.cues.gradients import gradient_magnitude
from multiseg_cli.engines.swa.learned.features import (
    HIGH_SIDE,
    LAB,
    SALIENCY,
    SQUARE,
    sum_borders,
    sum_regions,
)
from multiseg_cli.engines.swa.learned.layers import Network
from multiseg_cli.engines.swa.learned.merging import LOGIT_OFFSET, merge_by_score
from multiseg_cli.engines.swa.learned.response import respond
from multiseg_cli.engines.swa.learned.weights import load_weights
from multiseg_cli.engines.swa.level import Pyramid
from multiseg_cli.engines.swa.parameters import Fitted, Leaves, SwaParameters
from multiseg_cli.engines.swa.pyramid import pyramid_of_leaves
from multiseg_cli.engines.swa.saliency import border_saliency
from multiseg_cli.image import Image
from multiseg_cli.image.resample import blur, fill_holes
from multiseg_cli.regions.adjacency import find_borders
from multiseg_cli.regions.basins import basins
from multiseg_cli.regions.enlarging import with_moved_leaves
from multiseg_cli.regions.hierarchy import Hierarchy
from multiseg_cli.regions.merging import (
    AREA,
    LENGTH,
    Merger,
    finish_merging,
    merged_costs,
    start_merging,
)
from multiseg_cli.regions.snapping import models_from_sums, snap

SALIENCY_UNIT = 20.0


class Prepared(NamedTuple):
    """Everything up to the first merge, which fitting the merger shares."""

    leaves: Ints
    merger: Merger
    pyramid: Pyramid
    lab: Floats
    edge: Floats


def segment_by_fit(
    image: Image, fitted: Fitted, parameters: SwaParameters
) -> tuple[Hierarchy, Pyramid]:
    weights = load_weights(fitted.weights)
    leaves, merger, pyramid, planes, edge = prepare_merging(
        image, weights.network, fitted, parameters
    )
    # The network rounds corners a little; along its surest edges the pixels' colours decide.
    snapped, models = (
        leaves.copy(),
        models_from_sums(merger.regions[:, [AREA, *range(LAB, SQUARE + 1)]]),
    )
    snap(snapped, planes, image.valid & (edge > fitted.snap_above), models, True)
    merge_by_score(merger, weights.scorer, len(merger.regions))
    half_logit = np.log(fitted.half_probability / (1 - fitted.half_probability))
    logits = merged_costs(merger).astype(float) - LOGIT_OFFSET - half_logit
    heights = (1 + np.tanh(fitted.steepness * logits / 2)) / 2
    return with_moved_leaves(finish_merging(merger, leaves, heights), snapped), pyramid


def prepare_merging(
    image: Image, network: Network, fitted: Fitted, parameters: SwaParameters
) -> Prepared:
    filled = replace(image, channels=fill_holes(image.channels, image.valid))
    response, planes = respond(network, filled.channels, fitted.views), lab(filled)
    gradient = gradient_magnitude(planes)
    leaves, count = _find_leaves(response.edge, gradient, image.valid, fitted, parameters.leaves)
    borders = find_borders(leaves, count)
    regions = sum_regions(leaves, count, planes, gradient, response)
    sums = sum_borders(borders, gradient, response)

    lengths, moments = sums[:, LENGTH], regions[1:, : SQUARE + 1]
    exponents = np.float32(fitted.alpha) * sums[:, HIGH_SIDE] / lengths
    pyramid, _ = pyramid_of_leaves(leaves, moments, borders.pairs, lengths, exponents, parameters)
    saliency = border_saliency(pyramid, 0, borders.pairs - 1, parameters)
    sums[:, SALIENCY] = saliency * lengths / SALIENCY_UNIT
    return Prepared(
        leaves, start_merging(borders.pairs, regions, sums), pyramid, planes, response.edge
    )


def _find_leaves(
    edge: Floats, gradient: Floats, valid: Mask, fitted: Fitted, rules: Leaves
) -> tuple[Ints, int]:
    """The picture's own gradient sets a ridge on the very pixel, and parts featureless areas."""
    height = edge + np.float32(fitted.gradient) * gradient
    leaves, count = basins(blur(height[None], fitted.blur)[0], valid)
    if count < rules.fewest(valid):
        return basins(height, valid)
    return leaves, count
