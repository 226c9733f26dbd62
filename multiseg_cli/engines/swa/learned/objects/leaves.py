"""The leaves of objects: basins inside the foreground, with the sums over them."""

from typing import NamedTuple

import numpy as np

from multiseg_cli.arrays import Floats, Ints, Mask
from multiseg_cli.cues.colour import grey
from multiseg_cli.cues.gradients import gradient_magnitude
from multiseg_cli.engines.swa.foot import Foot, foot_of_leaves
from multiseg_cli.engines.swa.learned.objects.features import (
    HIGH_OUTLINE,
    TONE_SQUARE,
    sum_borders,
    sum_regions,
)
from multiseg_cli.engines.swa.learned.objects.maps import ObjectMaps
from multiseg_cli.engines.swa.parameters import Fitted, SwaParameters
from multiseg_cli.image import Image
from multiseg_cli.image.exposure import MARGIN
from multiseg_cli.image.resample import blur
from multiseg_cli.regions.adjacency import Borders, find_borders, region_sums
from multiseg_cli.regions.basins import basins
from multiseg_cli.regions.hierarchy import relabel
from multiseg_cli.regions.merging import LENGTH
from multiseg_cli.regions.pieces import label_pieces

LEAST_FOREGROUND = 0.5
# The range compresses far brighter things, such as a cell's nucleus, into the tones above this.
# Their edges must outweigh the depth's slope to part leaves.
BRIGHTEST_CONTENT, BRIGHT_GAIN = 1 / (1 + MARGIN), 25
POCKET_FOREGROUND = 0.3  # A pocket of ground as doubtful as this belongs to the objects around it.


class Measured(NamedTuple):
    """The leaves, with the sums over them and over their borders, but for the saliency."""

    foot: Foot
    pairs: Ints
    regions: Floats
    borders: Floats


def measure_leaves(
    planes: Floats, valid: Mask, maps: ObjectMaps, fitted: Fitted, parameters: SwaParameters
) -> Measured:
    tone = tone_of(planes, valid)
    leaves, count = find_leaves(tone, valid, maps, fitted)
    return sum_over_leaves(
        leaves, count, find_borders(leaves, count), tone, valid, maps, parameters
    )


def tone_of(planes: Floats, valid: Mask) -> Floats:
    return grey(Image(planes, valid, is_colour=len(planes) == 3))[0]


def find_leaves(tone: Floats, valid: Mask, maps: ObjectMaps, fitted: Fitted) -> tuple[Ints, int]:
    restored = np.maximum(tone, BRIGHTEST_CONTENT + BRIGHT_GAIN * (tone - BRIGHTEST_CONTENT))
    height = np.float32(fitted.gradient) * gradient_magnitude(restored[None])
    height += maps.outline - maps.depth
    return basins(blur(height[None], fitted.blur)[0], _inside(maps.foreground, valid))


def sum_over_leaves(
    leaves: Ints,
    count: int,
    borders: Borders,
    tone: Floats,
    valid: Mask,
    maps: ObjectMaps,
    parameters: SwaParameters,
) -> Measured:
    regions, sums = sum_regions(leaves, count, valid, tone, maps), sum_borders(borders, maps)
    foot = foot_of_sums(leaves, regions, borders.pairs, sums, parameters)
    return Measured(foot, borders.pairs, regions, sums)


def foot_of_sums(
    leaves: Ints, regions: Floats, pairs: Ints, sums: Floats, parameters: SwaParameters
) -> Foot:
    assert parameters.fitted is not None
    lengths, moments = sums[:, LENGTH], regions[1:, : TONE_SQUARE + 1]
    exponents = np.float32(parameters.fitted.alpha) * sums[:, HIGH_OUTLINE] / lengths
    return foot_of_leaves(leaves, moments, pairs, lengths, exponents, parameters)


def _inside(foreground: Floats, valid: Mask) -> Mask:
    pockets, labels = label_pieces((valid & (foreground < LEAST_FOREGROUND)).astype(np.int32))
    area, total = region_sums(pockets, len(labels) - 1, foreground[None]).T
    is_ground = labels * (total < POCKET_FOREGROUND * area)
    return valid & (relabel(pockets, is_ground) == 0)
