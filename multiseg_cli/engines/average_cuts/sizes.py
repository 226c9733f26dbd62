"""The sizes at which the engine looks at a picture, and moving maps between them."""

import math
from typing import Any

from numpy.typing import NDArray

from multiseg_cli.cues.resample import nearest_sources


def reduced_shape(shape: tuple[int, ...], reduction: float) -> tuple[int, int]:
    return math.ceil(shape[0] / reduction), math.ceil(shape[1] / reduction)


def working_shape(shape: tuple[int, ...], most_pixels: int) -> tuple[int, int]:
    """The picture's own shape, or the same proportions with about ``most_pixels``."""
    return reduced_shape(shape, max(math.sqrt(math.prod(shape) / most_pixels), 1))


def resample(maps: NDArray[Any], shape: tuple[int, ...]) -> NDArray[Any]:
    """Bring the last two axes to ``shape`` by taking the value under each pixel's centre."""
    if maps.shape[-2:] == shape:
        return maps
    rows, columns = map(nearest_sources, shape, maps.shape[-2:])
    return maps.take(rows, axis=-2).take(columns, axis=-1)
