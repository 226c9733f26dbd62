"""A large picture at full size, at each half of that, and as its small version."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from multiseg_cli.arrays import Doubles
from multiseg_cli.image import Image
from multiseg_cli.image.resample import halve, shrink_image
from multiseg_cli.image.scale import (
    MOST_UNTILED,
    Scale,
    contrast_by_octave,
    reduced_shape,
    shrinking_factor,
)
from multiseg_cli.image.windows import InMemory, Tile, Window, Windowed, corner_of, tiles, whole
from multiseg_cli.kernels.cores import map_on_cores

MOST_HELD_VALUES = 12_000_000  # A larger octave is made anew for each window,
ALWAYS_HELD = 4 * MOST_UNTILED  # unless it has no more pixels than this.
READING_SIDE = 512
MOST_WINDOWS = 8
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


def most_threads(picture: Windowed) -> int | None:
    """A picture that is not in memory must not fill it with tiles."""
    return None if isinstance(picture, InMemory) else MOST_WINDOWS


def find_octaves(picture: Windowed, scale: Scale) -> Octaves:
    """They end at the size that ``scale`` gives, or at the half before it if that needs tiles."""
    corner, depth = corner_of(picture), 0
    most_held = max(MOST_HELD_VALUES // len(corner.channels), ALWAYS_HELD)
    while np.prod(_Halved(picture, depth).shape) > most_held:
        depth += 1
    held = {}
    held[max(depth, 1)], contrast, valid_count = _survey(picture, corner, max(depth, 1))
    sample = held[depth] if depth else whole(picture)
    factor = shrinking_factor(picture.shape, valid_count, scale, lambda: contrast)
    top = reduced_shape(picture.shape, factor)
    has_top = factor > 1 and top[0] * top[1] <= MOST_UNTILED

    levels = [Octave(picture, (1, 1))]
    while 2 ** (times := len(levels)) * (LEAST_STEP if has_top else 1) <= factor:
        if times - 1 in held:
            held[times] = halve(held[times - 1])
        half = InMemory(held[times]) if times in held else _Halved(picture, times)
        levels.append(Octave(half, (2**times, 2**times)))
    if has_top:
        height, width = (2**depth * n / size for n, size in zip(sample.shape, top, strict=True))
        levels.append(Octave(InMemory(shrink_image(sample, top)), (height, width)))
    return Octaves(levels, sample, valid_count, contrast[:, 0] / np.maximum(contrast[:, 1], 1))


@dataclass(frozen=True)
class _Halved:
    """A picture halved so many ``times``, as its windows are read."""

    source: Windowed
    times: int

    @property
    def shape(self) -> tuple[int, int]:
        return reduced_shape(self.source.shape, 2**self.times)

    def window(self, rows: slice, columns: slice) -> Image:
        def reduce(part: Image) -> Image:
            for _ in range(self.times):
                part = halve(part)
            return part

        return self.gather((rows, columns), reduce, corner_of(self.source))

    def gather(self, window: Window, reduce: Callable[[Image], Image], like: Image) -> Image:
        """Fill a window with small parts of the source, each as ``reduce`` leaves it."""
        shape = window[0].stop - window[0].start, window[1].stop - window[1].start
        channels, valid = np.empty((len(like.channels), *shape), np.float32), np.empty(shape, bool)

        def fill(tile: Tile) -> None:
            rows, columns = (
                slice(
                    (at.start + span.start) << self.times,
                    min((at.start + span.stop) << self.times, size),
                )
                for at, span, size in zip(window, tile.core, self.source.shape, strict=True)
            )
            part = reduce(self.source.window(rows, columns))
            channels[:, *tile.core], valid[tile.core] = part.channels, part.valid

        map_on_cores(
            fill, tiles(shape, max(READING_SIDE >> self.times, 16)), most_threads(self.source)
        )
        return replace(like, channels=channels, valid=valid)


def _survey(picture: Windowed, corner: Image, times: int) -> tuple[Image, Doubles, int]:
    """In one reading: the picture halved ``times``, its contrast by octave, and its valid count."""
    halved, sums, counts = _Halved(picture, times), [], []

    def reduce(part: Image) -> Image:
        counts.append(int(np.count_nonzero(part.valid)))
        contrast, part = contrast_by_octave(part, times)
        sums.append(contrast)
        return part

    image = halved.gather((slice(0, halved.shape[0]), slice(0, halved.shape[1])), reduce, corner)
    finest = np.sort(sums, axis=0).sum(axis=0)  # Sorted, as the parts end in any order.
    return image, np.vstack([finest, contrast_by_octave(image)[0]]), sum(counts)
