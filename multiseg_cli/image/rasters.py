"""Arrays too large for memory, which are read by windows. Code that walks ``strips`` takes both."""

import contextlib
import functools
import math
import tempfile
import threading
import weakref
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import IO, Any, NamedTuple, TypeAlias, TypeVar

import numpy as np
from numpy.typing import DTypeLike, NDArray

from multiseg_cli.kernels.cores import map_on_cores

STRIP_VALUES = 1 << 20
BAND_WIDTH = 512
AT_ONCE = 8  # Strips or windows in work, so that memory does not grow with the cores.

Window: TypeAlias = tuple[slice, slice]  # Rows and columns, each with a start and a stop.
Answer = TypeVar("Answer")


class Raster:
    """(H, W) or (H, W, C) values that ``read(rows, columns)`` gives, on any thread.

    Slices give an array. ``raster[..., channels]`` and all else that would be as large stay lazy.
    """

    def __init__(
        self, shape: tuple[int, ...], dtype: DTypeLike, read: Callable[[slice, slice], NDArray[Any]]
    ) -> None:
        self.shape, self.dtype, self._read = shape, np.dtype(dtype), read
        self.ndim, self.size = len(shape), math.prod(shape)

    def __len__(self) -> int:
        return self.shape[0]

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, tuple) and index[0] is ...:
            return self._channels(index[1])
        down, across = _ranges(index, self.shape)
        columns = slice(across.start, across.stop)
        if not (down and across):
            return np.empty((len(down), len(across), *self.shape[2:]), self.dtype)
        if down.step == across.step == 1:
            return self._read(slice(down.start, down.stop), columns)
        lines = (self._read(slice(y, y + 1), columns)[:, :: across.step].copy() for y in down)
        return np.concatenate(list(lines))

    def __array__(self, *_: object, **__: object) -> NDArray[Any]:
        raise TypeError("a Raster is read by windows, never whole")

    def __gt__(self, value: float) -> "Raster":
        return pointwise(lambda part: part > value, self)

    def astype(self, dtype: DTypeLike) -> "Raster":
        return pointwise(lambda part: part.astype(dtype), self)

    def any(self) -> bool:
        return any(strip.values.any() for strip in strips(self))

    def all(self) -> bool:
        return all(strip.values.all() for strip in strips(self))

    def max(self) -> Any:
        """It is found once, so ask only when the values are final."""
        return self._greatest

    @functools.cached_property
    def _greatest(self) -> Any:
        return max(strip.values.max() for strip in strips(self))

    def _channels(self, chosen: int | slice | list[int]) -> "Raster":
        return pointwise(lambda part: part[..., chosen], self)


Array: TypeAlias = NDArray[Any] | Raster


class Bands(Raster):
    """(H, W, C) values kept as planes, so that a channel is read without the others."""

    def __init__(self, planes: Sequence[Raster]) -> None:
        def read(rows: slice, columns: slice) -> NDArray[Any]:
            return np.moveaxis(np.stack([plane[rows, columns] for plane in planes]), 0, 2)

        super().__init__((*planes[0].shape, len(planes)), planes[0].dtype, read)
        self._planes = planes

    def _channels(self, chosen: int | slice | list[int]) -> Raster:
        if isinstance(chosen, int):
            return self._planes[chosen]
        return Bands([self._planes[i] for i in np.arange(len(self._planes))[chosen]])


def pointwise(function: Callable[..., NDArray[Any]], *arrays: Array) -> Any:
    """A function of each pixel. If any array is a Raster, it is applied as windows are read."""
    if not any(isinstance(array, Raster) for array in arrays):
        return function(*arrays)

    def read(rows: slice, columns: slice) -> NDArray[Any]:
        return function(*(array[rows, columns] for array in arrays))

    corner = read(slice(0, 1), slice(0, 1))
    return Raster(arrays[0].shape[:2] + corner.shape[2:], corner.dtype, read)


def filled(shape: tuple[int, ...], value: bool) -> Raster:
    return Raster(shape, bool, lambda *window: np.full([s.stop - s.start for s in window], value))


class DiskArray(Raster):
    """(H, W) zeros at first, in a nameless file in ``folder``, which cannot outlive the process."""

    def __init__(self, shape: tuple[int, ...], dtype: DTypeLike, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self._file = _ColumnFile(shape, np.dtype(dtype), folder)
        super().__init__(shape, dtype, self._file.read)

    def __setitem__(self, index: slice | Window, values: NDArray[Any]) -> None:
        down, across = _ranges(index, self.shape)
        if down and across:
            self._file.write(down, across, np.broadcast_to(values, (len(down), len(across))))


class _ColumnFile:
    """Upright bands of an array, end to end, so that a strip and a window each take few reads.

    It is not mapped, as mapped pages count as memory. It is freed with its last reference.
    """

    def __init__(self, shape: tuple[int, ...], dtype: np.dtype[Any], folder: Path) -> None:
        self._height, self._width = shape[0], min(shape[1], BAND_WIDTH)
        self._dtype, self._lock = dtype, threading.Lock()
        self._file = tempfile.TemporaryFile(dir=folder)  # noqa: SIM115
        weakref.finalize(self, _discard, self._file)

    def read(self, rows: slice, columns: slice) -> NDArray[Any]:
        values = np.empty((rows.stop - rows.start, columns.stop - columns.start), self._dtype)
        block = np.empty((len(values), self._width), self._dtype)
        for offset, in_band, in_window in self._parts(rows.start, columns.start, columns.stop):
            with self._lock:
                self._load(offset, block)
            values[:, in_window] = block[:, in_band]
        return values

    def write(self, down: range, across: range, values: NDArray[Any]) -> None:
        block = np.empty((len(down), self._width), self._dtype)
        for offset, in_band, in_window in self._parts(down.start, across.start, across.stop):
            with self._lock:
                if in_band.stop - in_band.start < self._width:
                    self._load(offset, block)
                block[:, in_band] = values[:, in_window]
                self._file.seek(offset)
                self._file.write(block.data)

    def _load(self, offset: int, block: NDArray[Any]) -> None:
        self._file.seek(offset)
        content = block.reshape(-1).view(np.uint8)
        content[self._file.readinto(content.data) :] = 0  # Past the end, nothing was written yet.

    def _parts(self, top: int, left: int, right: int) -> Iterator[tuple[int, slice, slice]]:
        """For each band: the offset of row ``top``, and the shared columns in it and outside."""
        for start in range(left - left % self._width, right, self._width):
            first, last = max(left, start), min(right, start + self._width)
            offset = (start * self._height + top * self._width) * self._dtype.itemsize
            yield offset, slice(first - start, last - start), slice(first - left, last - left)


def _discard(file: IO[bytes]) -> None:
    with contextlib.suppress(OSError):  # On a full disk, closing tries the last write again.
        file.close()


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


def map_strips(
    function: Callable[[slice], Answer], shape: tuple[int, ...], multiple: int = 1
) -> list[Answer]:
    """``function`` of the rows of each strip, on several cores."""
    return map_on_cores(function, strip_rows(shape, multiple), most=AT_ONCE)


def store(array: Array, folder: Path) -> DiskArray:
    """Work (H, W) values out once."""
    stored = DiskArray(array.shape, array.dtype, folder)
    map_strips(lambda rows: stored.__setitem__(rows, array[rows]), array.shape)
    return stored


def count_nonzero(array: Array) -> int:
    return sum(int(np.count_nonzero(strip.values)) for strip in strips(array))


def widened(span: slice, margin: int, size: int) -> slice:
    return slice(max(span.start - margin, 0), min(span.stop + margin, size))


def relative(span: slice, outer: slice) -> slice:
    return slice(span.start - outer.start, span.stop - outer.start)


def _ranges(index: slice | Window, shape: tuple[int, ...]) -> tuple[range, range]:
    rows, columns = (index, slice(None)) if isinstance(index, slice) else index
    return range(shape[0])[rows], range(shape[1])[columns]
