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

_encoded = np.linspace(0, 1, 4097)
_LINEAR = np.where(_encoded > 0.04045, ((_encoded + 0.055) / 1.055) ** 2.4, _encoded / 12.92)
_ratio = np.linspace(0, 1, 32769)
_COMPRESSED = np.where(_ratio > 0.008856, np.cbrt(_ratio), 7.787 * _ratio + 16 / 116)
_TABLES = _LINEAR.astype(np.float32), _COMPRESSED.astype(np.float32)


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
    _to_lab(rgb.reshape(3, -1), np.float32(chroma), *_TABLES, result.reshape(3, -1))
    return result


@kernel(inline=True, borrows=True)
def _read(table: Floats, value: np.float32) -> np.float32:
    return table[np.uint32(value * np.float32(len(table) - 1) + np.float32(0.5))]


@kernel(inline=True, borrows=True)
def _mix(row: tuple[float, ...], r: np.float32, g: np.float32, b: np.float32) -> np.float32:
    return np.float32(row[0]) * r + np.float32(row[1]) * g + np.float32(row[2]) * b


@kernel(borrows=True)
def _to_lab(
    rgb: Floats, chroma: np.float32, linear: Floats, compressed: Floats, lab: Floats
) -> None:
    for i in range(rgb.shape[1]):
        r, g, b = _read(linear, rgb[0, i]), _read(linear, rgb[1, i]), _read(linear, rgb[2, i])
        x = _read(compressed, _mix(RGB_TO_XYZ[0], r, g, b))
        y = _read(compressed, _mix(RGB_TO_XYZ[1], r, g, b))
        z = _read(compressed, _mix(RGB_TO_XYZ[2], r, g, b))
        lab[0, i] = np.float32(1.16) * y - np.float32(0.16)
        lab[1, i] = np.float32(5) * chroma * (x - y)
        lab[2, i] = np.float32(2) * chroma * (y - z)
