"""Arrays too large for memory, which are read by windows. Code that walks ``strips`` takes both."""

import functools
import math
import tempfile
import threading
import weakref
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import DTypeLike, NDArray

STRIP_VALUES = 1 << 20

Window: TypeAlias = tuple[slice, slice]


class Raster:
    """(H, W) or (H, W, C) values that ``read(rows, columns)`` gives, on any thread."""

    def __init__(
        self, shape: tuple[int, ...], dtype: DTypeLike, read: Callable[[slice, slice], NDArray[Any]]
    ) -> None:
        self.shape, self.dtype, self._read = shape, np.dtype(dtype), read
        self.ndim, self.size = len(shape), math.prod(shape)

    def __len__(self) -> int:
        return self.shape[0]

    def __getitem__(self, window: slice | Window) -> NDArray[Any]:
        return self._read(*_bounded(window, self.shape))

    def __array__(self, *_: object, **__: object) -> NDArray[Any]:
        raise TypeError("a Raster is read by windows, never whole")

    def __gt__(self, value: float) -> "Raster":
        return self.map(lambda part: part > value, bool)

    def map(self, function: Callable[[NDArray[Any]], NDArray[Any]], dtype: DTypeLike) -> "Raster":
        """A function of each value, which is applied as windows are read."""
        return Raster(self.shape, dtype, lambda *window: function(self[window]))

    def astype(self, dtype: DTypeLike) -> "Raster":
        return self.map(lambda part: part.astype(dtype), dtype)

    def any(self) -> bool:
        return any(strip.values.any() for strip in strips(self))

    def max(self) -> Any:
        """It is found once, so ask only when the values are final."""
        return self._greatest

    @functools.cached_property
    def _greatest(self) -> Any:
        return max(strip.values.max() for strip in strips(self))


Array: TypeAlias = NDArray[Any] | Raster


class DiskArray(Raster):
    """Zeros at first, in a file in ``folder`` that has no name, so it cannot outlive the process.

    The file is not mapped, as mapped pages would count as this process's memory.
    """

    def __init__(self, shape: tuple[int, ...], dtype: DTypeLike, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self._rows = _Rows(shape, np.dtype(dtype), folder)
        super().__init__(shape, dtype, self._rows.read)

    def __setitem__(self, window: slice | Window, values: NDArray[Any]) -> None:
        self._rows.write(*_bounded(window, self.shape), values)


class _Rows:
    """The file of a ``DiskArray``. It is closed, and so freed, with its last reference."""

    def __init__(self, shape: tuple[int, ...], dtype: np.dtype[Any], folder: Path) -> None:
        self._shape, self._dtype, self._lock = shape, dtype, threading.Lock()
        self._file = tempfile.TemporaryFile(buffering=0, dir=folder)  # noqa: SIM115
        weakref.finalize(self, self._file.close)

    def read(self, rows: slice, columns: slice) -> NDArray[Any]:
        values = np.zeros((*_sides(rows, columns), *self._shape[2:]), self._dtype)
        self._transfer(self._file.readinto, rows, columns, values)
        return values

    def write(self, rows: slice, columns: slice, values: NDArray[Any]) -> None:
        shape = (*_sides(rows, columns), *self._shape[2:])
        values = np.ascontiguousarray(np.broadcast_to(values, shape), self._dtype)
        self._transfer(self._file.write, rows, columns, values)

    def _transfer(
        self, move: Callable[[Any], int | None], rows: slice, columns: slice, values: NDArray[Any]
    ) -> None:
        if not values.size:
            return
        pixel, width = values[0, 0].nbytes, self._shape[1]
        lines = values.reshape(1 if values.shape[1] == width else len(values), -1).view(np.uint8)
        with self._lock:
            for y, line in enumerate(lines, rows.start):
                self._file.seek((y * width + columns.start) * pixel)
                while len(line) and (done := move(line.data)):  # Reading stops at the file's end.
                    line = line[done:]


class Strip(NamedTuple):
    """``values`` are the ``rows`` of an array and a halo; ``values[own]`` are only those rows."""

    rows: slice
    values: NDArray[Any]
    own: slice


def strip_rows(shape: tuple[int, ...], multiple: int = 1) -> list[slice]:
    """Slices of the first axis that each hold about STRIP_VALUES."""
    step = max(STRIP_VALUES // max(math.prod(shape[1:]) * multiple, 1), 1) * multiple
    return [slice(top, min(top + step, shape[0])) for top in range(0, shape[0], step)]


def strips(array: Array, halo: int = 0) -> Iterator[Strip]:
    """From the top down, each with up to ``halo`` more rows on either side."""
    for rows in strip_rows(array.shape, max(4 * halo, 1)):
        seen = widened(rows, halo, len(array))
        yield Strip(rows, array[seen], relative(rows, seen))


def count_nonzero(array: Array) -> int:
    return sum(int(np.count_nonzero(strip.values)) for strip in strips(array))


def widened(span: slice, margin: int, size: int) -> slice:
    return slice(max(span.start - margin, 0), min(span.stop + margin, size))


def relative(span: slice, outer: slice) -> slice:
    return slice(span.start - outer.start, span.stop - outer.start)


def _bounded(window: slice | Window, shape: tuple[int, ...]) -> Window:
    rows, columns = (window, slice(None)) if isinstance(window, slice) else window
    down, across = range(shape[0])[rows], range(shape[1])[columns]
    if down.step != 1 or across.step != 1:
        raise IndexError("a window has no step")
    return slice(down.start, down.start + len(down)), slice(
        across.start, across.start + len(across)
    )


def _sides(rows: slice, columns: slice) -> tuple[int, int]:
    return rows.stop - rows.start, columns.stop - columns.start
