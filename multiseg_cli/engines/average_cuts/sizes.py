"""The sizes at which the engine looks at a picture."""

import math


def reduced_shape(shape: tuple[int, ...], reduction: float) -> tuple[int, int]:
    return math.ceil(shape[0] / reduction), math.ceil(shape[1] / reduction)


def working_shape(shape: tuple[int, ...], most_pixels: int) -> tuple[int, int]:
    """The picture's own shape, or the same proportions with about ``most_pixels``."""
    return reduced_shape(shape, max(math.sqrt(math.prod(shape) / most_pixels), 1))
