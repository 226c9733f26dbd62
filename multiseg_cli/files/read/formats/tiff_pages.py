"""Decode a TIFF page a few tiles or strips at a time, into planes on disk."""

import itertools
import math
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from multiseg_cli.files.read.formats.tiff_colours import JPEG_COMPRESSIONS
from multiseg_cli.image.rasters import AT_ONCE, STRIP_VALUES, DiskArray, Raster, Window
from multiseg_cli.kernels.cores import map_on_cores

MOST_SEGMENT_BYTES = 1 << 25
MOST_BLOCK_SIDE = 1024  # Unless a tile or strip is larger

ReadWindow = Callable[[Window], NDArray[Any]]  # Gives (H, W, samples).


def has_windows(page: Any) -> bool:
    """Whether a small part can be decoded by itself, and is upright as it is."""
    if page.dtype is None or page.imagedepth > 1 or page.tags.valueof("Orientation") in range(2, 9):
        return False
    return math.prod(_segment(page)) * page.shaped[-1] * page.dtype.itemsize <= MOST_SEGMENT_BYTES


def store_page(page: Any, read: ReadWindow, folder: Path) -> list[Raster]:
    """A plane for each sample. Each tile is decoded once, however often its pixels are read."""
    shape, (height, width) = (page.imagelength, page.imagewidth), _segment(page)
    planes = [DiskArray(shape, page.dtype, folder) for _ in range(page.samplesperpixel)]
    room = STRIP_VALUES * 3 // max(len(planes), 3)
    width *= max(min(MOST_BLOCK_SIDE, room // height) // width, 1)
    height *= max(room // (height * width), 1)

    def store(corner: tuple[int, int]) -> None:
        (y, x) = corner
        window = slice(y, min(y + height, shape[0])), slice(x, min(x + width, shape[1]))
        for plane, values in zip(planes, np.moveaxis(read(window), 2, 0), strict=True):
            plane[window] = values

    corners = itertools.product(range(0, shape[0], height), range(0, shape[1], width))
    map_on_cores(store, corners, most=AT_ONCE)
    return list(planes)


def window_reader(page: Any) -> ReadWindow:
    """For windows that are made of whole tiles or strips."""
    key, handle, lock = page.keyframe, page.parent.filehandle, threading.Lock()
    layers, _, height, width, samples = key.shaped
    (tall, wide), decode = _segment(key), key.decode
    down, across = math.ceil(height / tall), math.ceil(width / wide)
    tables = {}
    if key.compression in JPEG_COMPRESSIONS:
        tables = {"jpegtables": page.jpegtables, "jpegheader": key.jpegheader}

    def fetch(offset: int, size: int) -> bytes:
        with lock:
            handle.seek(offset)
            return handle.read(size)

    def segment(index: int) -> NDArray[Any]:
        if key.is_final:
            size = width * samples * key.dtype.itemsize
            row = fetch(page.dataoffsets[0] + index * size, size)
            stored = key.dtype.newbyteorder(page.parent.byteorder)
            return np.frombuffer(row, stored).reshape(1, width, samples)
        offset, size = page.dataoffsets[index], page.databytecounts[index]
        if not (offset and size):  # A sparse file leaves out its empty tiles.
            return np.full((tall, wide, samples), key.nodata, key.dtype)
        return decode(fetch(offset, size), index, **tables)[0][0]

    def read(window: Window) -> NDArray[Any]:
        rows, columns = (range(span.start, span.stop) for span in window)
        values = np.empty((len(rows), len(columns), layers, samples), key.dtype)
        for layer, y, x in itertools.product(range(layers), rows[::tall], columns[::wide]):
            part = values[y - rows.start :, x - columns.start :, layer][:tall, :wide]
            decoded = segment((layer * down + y // tall) * across + x // wide)
            part[...] = decoded[: len(part), : part.shape[1]]
        return values.reshape(len(rows), len(columns), -1)

    return read


def _segment(page: Any) -> tuple[int, int]:
    """The height and width of the least that can be decoded. Plain pixels go by the row."""
    if page.is_final:
        return 1, page.imagewidth
    if page.is_tiled:
        return page.tilelength, page.tilewidth
    return page.rowsperstrip or page.imagelength, page.imagewidth
