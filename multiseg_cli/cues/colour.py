"""The channels in which differences are measured."""

import numpy as np

from multiseg_cli.arrays import Floats
from multiseg_cli.image import Image
from multiseg_cli.kernels import kernel

LUMA = (0.299, 0.587, 0.114)
# Linear sRGB to XYZ, each row over the D65 white.
RGB_TO_XYZ = (
    (0.433953, 0.376219, 0.189828),
    (0.212671, 0.715160, 0.072169),
    (0.017758, 0.109477, 0.872765),
)
# Polynomials, highest power first, which can be vectorised where powers and tables cannot. Each is
# a least-squares fit above the straight foot of its curve, and is off by 0.006 of L* at most.
GAMMA = tuple(
    map(
        np.float32,
        (-0.081487164, 0.30358194, -0.51757038, 0.75896915, 0.50141559, 0.034150928, 0.00088328468),
    )
)
CUBE_ROOT_OF_FOURTH_POWER = tuple(
    map(np.float32, (0.073389726, -0.3000484, 0.69488625, 0.55153932, -0.019732706))
)


def grey(image: Image) -> Floats:
    """(1, H, W): the luma of a colour picture, or the mean of any other bands."""
    count = len(image.channels)
    weights = np.array(LUMA if image.is_colour else [1 / count] * count, np.float32)
    return np.einsum("c,chw->hw", weights, image.channels)[None]


def perceptual(image: Image, chroma: float) -> Floats:
    """(C, H, W): (L*, chroma·a*, chroma·b*)/100 for colour, else the bands over √C."""
    if not image.is_colour:
        return image.channels / np.float32(np.sqrt(len(image.channels)))
    return lab(image, chroma)


def lab(image: Image, chroma: float = 1.0) -> Floats:
    """(L*, chroma·a*, chroma·b*)/100 of a colour or a grey picture."""
    rgb = image.channels if image.is_colour else image.channels.repeat(3, axis=0)
    result = np.empty_like(rgb)
    _to_lab(rgb.reshape(3, -1), np.float32(chroma), result.reshape(3, -1))
    return result


@kernel(inline=True, reorder=True, borrows=True)
def _linear(v: np.float32) -> np.float32:
    """((v + 0.055) / 1.055) ** 2.4"""
    a, b, c, d, e, f, g = GAMMA
    curve = (((((a * v + b) * v + c) * v + d) * v + e) * v + f) * v + g
    return curve if v > np.float32(0.04045) else v * np.float32(1 / 12.92)


@kernel(inline=True, reorder=True, borrows=True)
def _compressed(ratio: np.float32) -> np.float32:
    """ratio ** (1 / 3)"""
    (a, b, c, d, e), v = CUBE_ROOT_OF_FOURTH_POWER, np.sqrt(np.sqrt(ratio))
    curve, foot = (
        (((a * v + b) * v + c) * v + d) * v + e,
        np.float32(7.787) * ratio + np.float32(16 / 116),
    )
    return curve if ratio > np.float32(0.008856) else foot


@kernel(inline=True, borrows=True)
def _mix(row: tuple[float, ...], r: np.float32, g: np.float32, b: np.float32) -> np.float32:
    """Each row sums to 1. Put this way, grey has no colour at all."""
    return g + np.float32(row[0]) * (r - g) + np.float32(row[2]) * (b - g)


@kernel(borrows=True)
def _to_lab(rgb: Floats, chroma: np.float32, lab: Floats) -> None:
    for i in range(rgb.shape[1]):
        r, g, b = _linear(rgb[0, i]), _linear(rgb[1, i]), _linear(rgb[2, i])
        x = _compressed(_mix(RGB_TO_XYZ[0], r, g, b))
        y = _compressed(_mix(RGB_TO_XYZ[1], r, g, b))
        z = _compressed(_mix(RGB_TO_XYZ[2], r, g, b))
        lab[0, i] = np.float32(1.16) * y - np.float32(0.16)
        lab[1, i] = np.float32(5) * chroma * (x - y)
        lab[2, i] = np.float32(2) * chroma * (y - z)
