"""How far each voxel of a z-stack stands out from the ground around it."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import grey_dilation, grey_opening

from multiseg_cli.arrays import Doubles, Floats, Mask
from multiseg_cli.engines.swa.learned.objects.stack_maps import StackMaps
from multiseg_cli.image.resample import blur, resize
from multiseg_cli.image.scale import reduced_shape
from multiseg_cli.image.stack import Stack

# Tone tells where objects are if their middles stand out by this share of their mean contrast.
# Solid ones give over 1, and stained shells about a half.
LEAST_POLARITY = 0.8
HAZE_LEVEL, HAZE_WIDTH = 0.5, 2.0  # In contrasts and diameters of the bright objects
GRAIN_DEVIATIONS, MOST_GRAIN = 2.5, 0.25  # The latter as a share of the bright objects' contrast
LEAST_HAZE_WIDTH = 32.0
REACH = 12.0  # Pixels over which the ground's tone is averaged
BLOCKS_IN_REACH, BLOCKS_IN_PLATEAU = 2, 5
MOST_SAMPLES = 1 << 20


class Contrast(NamedTuple):
    """``values`` run from 0 up, for dark objects too, or are 1 if only rims or texture show.

    The ground's own noise can reach ``grain``, and what is left of the haze can reach ``slack``.
    """

    values: Floats
    grain: float
    slack: Floats


def measure_contrast(maps: StackMaps, stack: Stack) -> Contrast:
    """In a slice with no object, the network takes any haze for one.

    So what is both faint and wide counts as ground, whatever the network says.
    """
    values, is_ground = np.empty_like(maps.tone), stack.valid & (maps.foreground <= 0.5)
    for z, tone in enumerate(maps.tone):
        values[z] = _over_ground(tone, is_ground[z])
    diameter, depth, inner = _sample(maps, values[:, ::2, ::2])
    deep = float(depth**2 @ inner)
    if abs(deep) * len(inner) <= LEAST_POLARITY * float(depth @ depth) * np.abs(inner).sum():
        return Contrast(np.ones_like(values), 0.0, np.zeros_like(values))

    sign = np.float32(np.sign(deep))
    weights = np.maximum(sign * inner, 0) ** 4 / diameter**2  # A section counts, not its area.
    bright, width = typical(sign * inner, weights), HAZE_WIDTH * typical(diameter, weights)
    plateaus, highest = _plateaus(maps.tone, sign, max(width, LEAST_HAZE_WIDTH), stack.spacing[0])
    faint, slack, squares = np.float32(HAZE_LEVEL * bright), np.empty_like(values), 0.0
    for z, standing in enumerate(values):
        standing *= sign
        over, clear = sign * maps.tone[z] - resize(
            np.stack([plateaus[z], highest[z]]), stack.shape[1:]
        )
        lowest = standing - faint
        np.clip(over, lowest, standing, out=standing)
        slack[z] = np.maximum(standing - np.maximum(clear, lowest), 0)
        squares += float(np.square(standing * is_ground[z]).sum())
        np.maximum(standing, 0, out=standing)
    deviation = math.sqrt(squares / max(int(np.count_nonzero(is_ground)), 1))
    return Contrast(values, min(GRAIN_DEVIATIONS * deviation, MOST_GRAIN * bright), slack)


def typical_diameter(maps: StackMaps, contrast: Contrast) -> float:
    """In pixels, of the sections that stand well clear of the ground."""
    halved = np.s_[:, ::2, ::2]
    diameter, depth, clear = _sample(maps, contrast.values[halved] - contrast.slack[halved])
    weights = depth * np.sqrt(clear * (clear > 2 * contrast.grain)) / diameter**2
    return min(typical(diameter, weights), max(maps.tone.shape[1:]))


def typical(values: NDArray[Any], weights: NDArray[Any]) -> float:
    """The weighted median, or 1 if nothing has weight."""
    if not weights.any():
        return 1.0
    return float(np.quantile(values, 0.5, weights=weights, method="inverted_cdf"))


def _sample(maps: StackMaps, values: Floats) -> list[Doubles]:
    """The diameter, the depth and ``values``, given as the diameter is, at some inner voxels."""
    halved = maps.diameter, maps.depth[:, ::2, ::2], values
    is_inside = maps.foreground[:, ::2, ::2] > 0.5
    step = math.ceil(np.count_nonzero(is_inside) / MOST_SAMPLES) or 1
    return [each[is_inside][::step].astype(float) for each in halved]


def _plateaus(tone: Floats, sign: np.float32, width: float, gap: float) -> tuple[Floats, Floats]:
    """In blocks: the slices without their hills narrower than ``width``, and the most of it nearby.

    A round haze leaves caps and lobes above the first, but not above the second.
    """
    side = width / BLOCKS_IN_PLATEAU
    blocks = sign * resize(tone, reduced_shape(tone.shape[1:], side))
    plateaus = grey_opening(blocks, (1, BLOCKS_IN_PLATEAU, BLOCKS_IN_PLATEAU))
    slices = min(math.ceil(side / gap), len(tone))
    return plateaus, grey_dilation(plateaus, (2 * slices + 1, 3, 3))


def _over_ground(tone: Floats, is_ground: Mask) -> Floats:
    """Where there is little ground within reach, a wider mean of it stands in."""
    shape = reduced_shape(tone.shape, REACH / BLOCKS_IN_REACH)
    blocks = resize(np.stack([tone * is_ground, is_ground], dtype=np.float32), shape)
    ground = blocks[0].sum() / max(blocks[1].sum(), 1e-20)
    for sigma in (4 * BLOCKS_IN_REACH, BLOCKS_IN_REACH):
        total, share = blur(blocks, sigma)
        ground = (total + 0.02 * ground) / (share + 0.02)
    return tone - resize(ground[None], (tone.shape[0], tone.shape[1]))[0]
