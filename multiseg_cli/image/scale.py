"""A picture's small version: a big photo shrinks, while a micrograph keeps its small objects."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated

import numpy as np

from multiseg_cli.arrays import Doubles, Floats, Mask
from multiseg_cli.image import Image
from multiseg_cli.image.resample import halve
from multiseg_cli.kernels import kernel
from multiseg_cli.schema import Between

LEAST_FACTOR = 1.25  # Shrinking by less blurs more than it saves.
LEAST_SIDE = 64
MOST_UNTILED = 600_000  # Pixels
FIRST_OCTAVE = 2  # Detail under 4 pixels is grain, never an object.
FALL = 4.0
LEAST_SHARE = 0.05


@dataclass(frozen=True)
class Scale:
    """The coarsest scale has about ``pixels``, but leaves small objects ``object_size`` wide."""

    pixels: Annotated[int, Between(1000, 1e9)]
    object_size: Annotated[float, Between(1, 1e4)]


def spans_scales(image: Image, scale: Scale | None) -> bool:
    """Whether a picture is worked on in tiles and octaves, rather than as one."""
    return scale is not None and (
        image.valid.size > MOST_UNTILED or working_shape(image, scale) != image.shape
    )


def working_shape(image: Image, scale: Scale | None) -> tuple[int, int]:
    if scale is None:
        return image.shape
    count = int(np.count_nonzero(image.valid))
    factor = shrinking_factor(image.shape, count, scale, lambda: contrast_by_octave(image)[0])
    return reduced_shape(image.shape, factor)


def shrinking_factor(
    shape: tuple[int, int], valid_count: int, scale: Scale, contrast: Callable[[], Doubles]
) -> float:
    """1, or at least LEAST_FACTOR. ``contrast`` is as ``contrast_by_octave`` gives it."""
    # A long strip is a row of pictures, each three times as long as it is wide.
    picture = min(valid_count, 3 * min(shape) ** 2)
    factor = min(math.sqrt(picture / scale.pixels), min(shape) / LEAST_SIDE)
    if factor >= LEAST_FACTOR:
        factor = min(factor, object_size(contrast()) / scale.object_size)
    return factor if factor >= LEAST_FACTOR else 1


def why_same_shape(image: Image, one: Scale | None, other: Scale | None, key: str) -> str | None:
    """For a note, if the section ``key`` gives one small version at both of these values."""
    height, width = working_shape(image, one)
    is_same = (height, width) == working_shape(image, other)
    if not is_same or spans_scales(image, one) != spans_scales(image, other):
        return None
    return (
        f"on this picture, whose coarsest scale is {width}×{height} either way; "
        f"that is only as small as {key}.pixels and {key}.object_size both allow"
    )


def describe_shrinking(small: tuple[int, ...], full: tuple[int, ...]) -> str:
    return (
        f"shrunk from {full[1]}×{full[0]} to {small[1]}×{small[0]} to be segmented, "
        "so finer detail is lost; --megapixels all keeps it"
    )


def capped_shape(shape: tuple[int, ...], most_pixels: float) -> tuple[int, int]:
    """A limit that holds whatever the content: these proportions, at about ``most_pixels``."""
    return reduced_shape(shape, max(math.sqrt(math.prod(shape) / most_pixels), 1))


def reduced_shape(shape: tuple[int, ...], factor: float) -> tuple[int, int]:
    return math.ceil(shape[0] / factor), math.ceil(shape[1] / factor)


def object_size(contrast: Doubles) -> float:
    """The width of the things that the picture is strewn with, or infinity for a scene.

    A scene has contrast at every scale. Above the size of scattered objects it dies away.
    """
    energy = contrast[:, 0] / np.maximum(contrast[:, 1], 1)
    energy = np.maximum(energy - energy[:1] / 4.0 ** np.arange(len(energy)), 0)  # Less the noise.
    for octave in range(FIRST_OCTAVE, len(energy) - 3):
        coarser = energy[octave + 2 : octave + 4].max()
        if energy[octave] > max(FALL * coarser, LEAST_SHARE * energy.sum()):
            return 2.0**octave
    return np.inf


def contrast_by_octave(image: Image, octaves: int | None = None) -> tuple[Doubles, Image]:
    """Row j sums and counts the squared mixed differences of blocks 2^j wide.

    Those are blind to uneven lighting. Also gives the picture halved once for each row.
    """
    contrast = np.empty((min(image.shape).bit_length() - 1 if octaves is None else octaves, 2))
    for row in contrast:
        row[:], image = _mixed_energy(image.channels, image.valid), halve(image)
    return contrast, image


@kernel(reorder=True, borrows=True)
def _mixed_energy(planes: Floats, valid: Mask) -> tuple[float, int]:
    total, count = 0.0, 0
    for c in range(len(planes)):
        plane = planes[c]
        for y in range(0, len(valid) - 1, 2):
            upper, lower, upper_valid, lower_valid = plane[y], plane[y + 1], valid[y], valid[y + 1]
            row_total = np.float32(0)
            for x in range(len(upper) - 1):
                a, b, c, d = upper[x], upper[x + 1], lower[x], lower[x + 1]
                whole = upper_valid[x] & upper_valid[x + 1] & lower_valid[x] & lower_valid[x + 1]
                squares = (a - b - c + d) ** 2
                row_total += squares if whole else np.float32(0)
                count += whole
            total += float(row_total)
    return total, count
