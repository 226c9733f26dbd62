"""A picture that is read a window at a time, and the tiles that cover it."""

import itertools
import math
from dataclasses import dataclass, replace
from typing import NamedTuple, Protocol

import numpy as np

from multiseg_cli.arrays import Ints
from multiseg_cli.image import Image
from multiseg_cli.image.rasters import Window, relative, widened

GRID = 16  # Tiles start at multiples of this, so that a network's strides fall alike in all.


class Windowed(Protocol):
    """Every window has the same channels and range. Several threads may read at once."""

    @property
    def shape(self) -> tuple[int, int]: ...

    def window(self, rows: slice, columns: slice) -> Image: ...


class LeafStore(Protocol):
    """(H, W) int32, such as an array. Several threads may use windows that do not overlap."""

    def __getitem__(self, window: Window, /) -> Ints: ...

    def __setitem__(self, window: Window, leaves: Ints, /) -> None: ...


@dataclass(frozen=True)
class InMemory:
    image: Image

    @property
    def shape(self) -> tuple[int, int]:
        return self.image.shape

    def window(self, rows: slice, columns: slice) -> Image:
        image = self.image
        return replace(
            image,
            channels=np.ascontiguousarray(image.channels[:, rows, columns]),
            valid=np.ascontiguousarray(image.valid[rows, columns]),
            edges=None if image.edges is None else np.ascontiguousarray(image.edges[rows, columns]),
        )


def whole(picture: Windowed) -> Image:
    return picture.window(slice(0, picture.shape[0]), slice(0, picture.shape[1]))


def corner_of(picture: Windowed) -> Image:
    """One pixel, which tells the picture's channels and notes."""
    return picture.window(slice(0, 1), slice(0, 1))


class Tile(NamedTuple):
    """The cores divide the picture. A ``window`` is a core with its margin."""

    core: Window
    window: Window

    @property
    def inner(self) -> Window:
        """The core's place in the window."""
        rows, columns = map(relative, self.core, self.window)
        return rows, columns


def tiles(shape: tuple[int, int], side: int, margin: int = 0) -> list[Tile]:
    """Cores of like size in raster order, about ``side`` wide at most, or as large in a strip."""
    rows, columns = (
        _spans(size, max(side, side * side // other), margin)
        for size, other in (shape, shape[::-1])
    )
    return [Tile((r[0], c[0]), (r[1], c[1])) for r in rows for c in columns]


def _spans(size: int, longest: int, margin: int) -> list[tuple[slice, slice]]:
    count = math.ceil(size / longest)
    starts = sorted({size * i // count // GRID * GRID for i in range(count)})
    cores = itertools.starmap(slice, itertools.pairwise([*starts, size]))
    return [(core, widened(core, margin, size)) for core in cores]
