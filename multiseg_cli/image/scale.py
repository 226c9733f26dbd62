"""The working scale: a big photo is shrunk, while a big micrograph keeps its small objects."""

import math
from dataclasses import dataclass
from typing import Annotated

import numpy as np

from multiseg_cli.arrays import Doubles, Floats, Mask
from multiseg_cli.image import Image
from multiseg_cli.image.resample import shrink
from multiseg_cli.kernels import kernel
from multiseg_cli.schema import Between

LEAST_FACTOR = 1.25  # Shrinking by less blurs more than it saves.
LEAST_SIDE = 64
FIRST_OCTAVE = 2  # Detail under 4 pixels is grain, never an object.
FALL = 4.0
LEAST_SHARE = 0.05


@dataclass(frozen=True)
class Scale:
    """Shrink to about ``pixels``, but leave small objects ``object_size`` pixels wide."""

    pixels: Annotated[int, Between(1000, 1e9)]
    object_size: Annotated[float, Between(1, 1e4)]


def working_shape(image: Image, scale: Scale | None) -> tuple[int, int]:
    if scale is None:
        return image.shape
    height, width = image.shape
    # A long strip is a row of pictures, each three times as long as it is wide.
    picture = min(int(np.count_nonzero(image.valid)), 3 * min(height, width) ** 2)
    factor = min(np.sqrt(picture / scale.pixels), min(height, width) / LEAST_SIDE)
    if factor >= LEAST_FACTOR:
        factor = min(factor, object_size(image) / scale.object_size)
    return image.shape if factor < LEAST_FACTOR else reduced_shape(image.shape, factor)


def why_same_shape(image: Image, one: Scale | None, other: Scale | None, key: str) -> str | None:
    """For a note, if the section ``key`` gives one working shape at both of these values."""
    height, width = working_shape(image, one)
    if (height, width) != working_shape(image, other):
        return None
    return (
        f"on this picture, which is worked on at {width}×{height} either way; "
        f"it is shrunk only as far as {key}.pixels and {key}.object_size both allow"
    )


def capped_shape(shape: tuple[int, ...], most_pixels: int) -> tuple[int, int]:
    """A limit that holds whatever the content: these proportions, at about ``most_pixels``."""
    return reduced_shape(shape, max(math.sqrt(math.prod(shape) / most_pixels), 1))


def reduced_shape(shape: tuple[int, ...], factor: float) -> tuple[int, int]:
    return math.ceil(shape[0] / factor), math.ceil(shape[1] / factor)


def object_size(image: Image) -> float:
    """The width of the things that the picture is strewn with, or infinity for a scene.

    A scene has contrast at every scale. Above the size of scattered objects it dies away.
    """
    energy = _octave_energies(image.channels, image.valid)
    energy = np.maximum(energy - energy[:1] / 4.0 ** np.arange(len(energy)), 0)  # Less the noise.
    for octave in range(FIRST_OCTAVE, len(energy) - 3):
        coarser = energy[octave + 2 : octave + 4].max()
        if energy[octave] > max(FALL * coarser, LEAST_SHARE * energy.sum()):
            return 2.0**octave
    return np.inf


def _octave_energies(planes: Floats, valid: Mask) -> Doubles:
    """Entry j is the mean square mixed difference of blocks 2^j wide, blind to uneven lighting."""
    energies = []
    while min(valid.shape) >= 2:
        energies.append(_mixed_energy(planes, valid))
        planes, valid = shrink(planes, valid, (valid.shape[0] // 2, valid.shape[1] // 2))
    return np.array(energies)


@kernel(reorder=True, borrows=True)
def _mixed_energy(planes: Floats, valid: Mask) -> float:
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
    return total / max(count, 1)
