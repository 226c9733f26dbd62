"""How far each voxel of a z-stack stands out from the ground around it."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import grey_opening

from multiseg_cli.arrays import Doubles, Floats, Mask
from multiseg_cli.engines.swa.learned.objects.stack_maps import StackMaps
from multiseg_cli.image.resample import blur, resize
from multiseg_cli.image.scale import reduced_shape

LEAST_POLARITY = 0.5  # Under this, tone says nothing of where the objects are.
HAZE_LEVEL, HAZE_WIDTH = 0.5, 2.0  # In contrasts and diameters of the bright objects
GRAIN_DEVIATIONS, MOST_GRAIN = 2.5, 0.25  # The latter as a share of the bright objects' contrast
LEAST_HAZE_WIDTH = 32.0
REACH = 12.0  # Pixels over which the ground's tone is averaged
BLOCKS_IN_REACH, BLOCKS_IN_PLATEAU = 2, 5
MOST_SAMPLES = 1 << 20


def measure_contrast(maps: StackMaps, valid: Mask) -> tuple[Floats, float]:
    """From 0 up, for dark objects too. It is 1 throughout if only their rims or texture show.

    Also return the contrast that the ground's own grain can reach.

    In a slice with no object, the network takes any haze for one. So what is both faint and wide
    counts as ground, whatever it says.
    """
    contrast, is_inside = np.empty_like(maps.tone), maps.foreground > 0.5
    for z, tone in enumerate(maps.tone):
        contrast[z] = _over_ground(tone, valid[z] & ~is_inside[z])
    diameter, depth, inner = _sample(maps, contrast)
    deep = float(depth**2 @ inner)
    if abs(deep) * len(inner) <= LEAST_POLARITY * float(depth @ depth) * np.abs(inner).sum():
        contrast.fill(1)
        return contrast, 0.0

    sign = np.float32(np.sign(deep))
    bright = typical(sign * inner, np.maximum(sign * inner, 0) ** 4 / diameter**2)
    faint, grain = np.float32(HAZE_LEVEL * bright), np.zeros(2)
    width = max(HAZE_WIDTH * typical_diameter(maps, contrast, 4), LEAST_HAZE_WIDTH)
    for z, (tone, standing) in enumerate(zip(maps.tone, contrast, strict=True)):
        standing *= sign
        np.clip(
            sign * tone - _plateaus(sign * tone, width), standing - faint, standing, out=standing
        )
        is_ground = valid[z] & ~is_inside[z]
        grain += np.square(standing * is_ground).sum(), np.count_nonzero(is_ground)
        np.maximum(standing, 0, out=standing)
    deviation = math.sqrt(grain[0] / max(grain[1], 1))
    return contrast, min(GRAIN_DEVIATIONS * deviation, MOST_GRAIN * bright)


def typical_diameter(maps: StackMaps, contrast: Floats, power: int) -> float:
    """In pixels. A section counts by this ``power`` of its contrast, whatever its area."""
    diameter, depth, inner = _sample(maps, contrast)
    return min(typical(diameter, depth * inner**power / diameter**2), max(contrast.shape[1:]))


def typical(values: NDArray[Any], weights: NDArray[Any]) -> float:
    """The weighted median, or 1 if nothing has weight."""
    if not weights.any():
        return 1.0
    return float(np.quantile(values, 0.5, weights=weights, method="inverted_cdf"))


def _sample(maps: StackMaps, contrast: Floats) -> list[Doubles]:
    """The diameter, the depth and the contrast at some of the voxels inside objects."""
    halved = maps.diameter, maps.depth[:, ::2, ::2], contrast[:, ::2, ::2]
    is_inside = maps.foreground[:, ::2, ::2] > 0.5
    step = math.ceil(np.count_nonzero(is_inside) / MOST_SAMPLES) or 1
    return [values[is_inside][::step].astype(float) for values in halved]


def _plateaus(plane: Floats, width: float) -> Floats:
    """What is left of a plane without its hills narrower than ``width``."""
    blocks = resize(plane[None], reduced_shape(plane.shape, width / BLOCKS_IN_PLATEAU))[0]
    return resize(grey_opening(blocks, BLOCKS_IN_PLATEAU)[None], (len(plane), plane.shape[1]))[0]


def _over_ground(tone: Floats, is_ground: Mask) -> Floats:
    """Where there is little ground within reach, a wider mean of it stands in."""
    shape = reduced_shape(tone.shape, REACH / BLOCKS_IN_REACH)
    blocks = resize(np.stack([tone * is_ground, is_ground], dtype=np.float32), shape)
    ground = blocks[0].sum() / max(blocks[1].sum(), 1e-20)
    for sigma in (4 * BLOCKS_IN_REACH, BLOCKS_IN_REACH):
        total, share = blur(blocks, sigma)
        ground = (total + 0.02 * ground) / (share + 0.02)
    return tone - resize(ground[None], (tone.shape[0], tone.shape[1]))[0]
