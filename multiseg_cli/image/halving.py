"""A picture at a half, a quarter or less of its size, made as its windows are read."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from multiseg_cli.image import Image
from multiseg_cli.image.resample import halve
from multiseg_cli.image.scale import reduced_shape
from multiseg_cli.image.windows import InMemory, Tile, Window, Windowed, corner_of, tiles
from multiseg_cli.kernels.cores import map_on_cores

READING_SIDE = 512
MOST_WINDOWS = 8


def most_threads(picture: Windowed) -> int | None:
    """A picture that is not in memory must not fill it with tiles."""
    return None if isinstance(picture, InMemory) else MOST_WINDOWS


@dataclass(frozen=True)
class Halved:
    """``source``, halved so many ``times``."""

    source: Windowed
    times: int

    @classmethod
    def within(cls, source: Windowed, most_pixels: float) -> "Halved":
        halved = cls(source, 0)
        while halved.shape[0] * halved.shape[1] > most_pixels:
            halved = cls(source, halved.times + 1)
        return halved

    @property
    def shape(self) -> tuple[int, int]:
        return reduced_shape(self.source.shape, 2**self.times)

    def window(self, rows: slice, columns: slice) -> Image:
        def reduce(part: Image) -> Image:
            for _ in range(self.times):
                part = halve(part)
            return part

        return self.gather((rows, columns), reduce)

    def gather(self, window: Window, reduce: Callable[[Image], Image]) -> Image:
        """Fill a window with small parts of the source, each as ``reduce`` leaves it."""
        like, step = corner_of(self.source), 2**self.times
        shape = window[0].stop - window[0].start, window[1].stop - window[1].start
        channels, valid = np.empty((len(like.channels), *shape), np.float32), np.empty(shape, bool)

        def fill(tile: Tile) -> None:
            rows, columns = (
                slice(step * (at.start + span.start), min(step * (at.start + span.stop), size))
                for at, span, size in zip(window, tile.core, self.source.shape, strict=True)
            )
            part = reduce(self.source.window(rows, columns))
            channels[:, *tile.core], valid[tile.core] = part.channels, part.valid

        map_on_cores(fill, tiles(shape, max(READING_SIDE // step, 1)), most_threads(self.source))
        return replace(like, channels=channels, valid=valid)
