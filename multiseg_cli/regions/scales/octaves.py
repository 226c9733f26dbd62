"""A large picture at full size, at each half of that, and as its small version."""

from typing import NamedTuple

import numpy as np

from multiseg_cli.arrays import Doubles
from multiseg_cli.image import Image
from multiseg_cli.image.halving import Halved
from multiseg_cli.image.resample import halve, shrink_image
from multiseg_cli.image.scale import (
    MOST_UNTILED,
    Scale,
    contrast_by_octave,
    reduced_shape,
    shrinking_factor,
)
from multiseg_cli.image.windows import InMemory, Windowed, corner_of, whole

MOST_HELD_VALUES = 12_000_000  # A larger octave is made anew for each window,
ALWAYS_HELD = 4 * MOST_UNTILED  # unless it has no more pixels than this.
LEAST_STEP = 1.4  # From the last half to the small version


class Octave(NamedTuple):
    """``pixel`` is the height and width of one of its pixels, in those of the full size."""

    picture: Windowed
    pixel: tuple[float, float]


class Octaves(NamedTuple):
    """``levels`` go from the full size up. ``sample`` is the largest version that is held whole.

    ``contrast`` is the mean square contrast at the full size and at each half.
    """

    levels: list[Octave]
    sample: Image
    valid_count: int
    contrast: Doubles


def find_octaves(picture: Windowed, scale: Scale) -> Octaves:
    """They end at the size that ``scale`` gives, or at the half before it if that needs tiles."""
    most_held = max(MOST_HELD_VALUES // len(corner_of(picture).channels), ALWAYS_HELD)
    depth = Halved.within(picture, most_held).times
    held = {}
    held[max(depth, 1)], contrast, valid_count = _survey(picture, max(depth, 1))
    sample = held[depth] if depth else whole(picture)
    factor = shrinking_factor(picture.shape, valid_count, scale, lambda: contrast)
    top = reduced_shape(picture.shape, factor)
    has_top = factor > 1 and top[0] * top[1] <= MOST_UNTILED

    levels = [Octave(picture, (1, 1))]
    while 2 ** (times := len(levels)) * (LEAST_STEP if has_top else 1) <= factor:
        if times - 1 in held:
            held[times] = halve(held[times - 1])
        half = InMemory(held[times]) if times in held else Halved(picture, times)
        levels.append(Octave(half, (2**times, 2**times)))
    if has_top:
        height, width = (2**depth * n / size for n, size in zip(sample.shape, top, strict=True))
        levels.append(Octave(InMemory(shrink_image(sample, top)), (height, width)))
    return Octaves(levels, sample, valid_count, contrast[:, 0] / np.maximum(contrast[:, 1], 1))


def _survey(picture: Windowed, times: int) -> tuple[Image, Doubles, int]:
    """In one reading: the picture halved ``times``, its contrast by octave, and its valid count."""
    halved, sums, counts = Halved(picture, times), [], []

    def reduce(part: Image) -> Image:
        counts.append(int(np.count_nonzero(part.valid)))
        contrast, part = contrast_by_octave(part, times)
        sums.append(contrast)
        return part

    image = halved.gather((slice(0, halved.shape[0]), slice(0, halved.shape[1])), reduce)
    finest = np.sort(sums, axis=0).sum(axis=0)  # Sorted, as the parts end in any order.
    return image, np.vstack([finest, contrast_by_octave(image)[0]]), sum(counts)
