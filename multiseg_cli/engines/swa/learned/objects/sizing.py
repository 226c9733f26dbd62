"""The size at which the object network sees a picture, and its maps of any window.

With its context, it finds objects from 6 to 400 pixels wide at the picture's own size.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from multiseg_cli.arrays import Floats
from multiseg_cli.engines.swa.learned.layers import Network
from multiseg_cli.engines.swa.learned.objects.channels import View
from multiseg_cli.engines.swa.learned.objects.maps import (
    ObjectMaps,
    ReadPlanes,
    map_objects,
    map_window,
)
from multiseg_cli.engines.swa.parameters import Fitted
from multiseg_cli.image import Image
from multiseg_cli.image.rasters import AT_ONCE
from multiseg_cli.image.resample import resize_window
from multiseg_cli.image.scale import reduced_shape, shrinking_factor, working_shape
from multiseg_cli.image.windows import Tile, Window, Windowed, tiles
from multiseg_cli.kernels.cores import map_on_cores

BEST_DIAMETER = 30.0
MOST_ZOOM = 2.5  # It has seen few pictures that were enlarged by more.
MOST_ENLARGED_PIXELS = 4e7
LEAST_SIDE = 6  # A thinner picture cannot show an object with any ground around it.
MOST_LINES_AT_ONCE = 64
# A picture that is shrunk by more is kept so, as each window's surroundings would be most of it.
LEAST_ZOOM_BY_WINDOWS = 1 / 4
READ_SIDE = 1024


def map_at_best_size(network: Network, planes: Floats, image: Image, fitted: Fitted) -> ObjectMaps:
    shape = _shape_for(image.shape, fitted.diameter) or working_shape(image, fitted.scale)
    maps = map_objects(network, planes, shape, fitted.views)
    content = _content(lambda rows, columns: planes[:, rows, columns], image.shape)
    _clear_outside(content, maps.foreground, 0, 0)
    return maps


@dataclass(frozen=True)
class Sight:
    """A picture of ``shape`` as the network sees it: ``read`` gives planes of the ``seen`` shape.

    No object lies outside the ``content``.
    """

    view: View
    read: ReadPlanes
    seen: tuple[int, int]
    shape: tuple[int, int]
    content: Window
    views: int

    @property
    def zoom(self) -> float:
        return math.sqrt(math.prod(self.seen) / math.prod(self.shape))

    def map(self, network: Network, window: Window) -> ObjectMaps:
        maps = map_window(network, self.read, self.seen, self.shape, window, self.views)
        _clear_outside(self.content, maps.foreground, window[0].start, window[1].start)
        return maps


def sight_of(picture: Windowed, view: View, fitted: Fitted) -> Sight:
    shape = picture.shape
    seen = _shape_for(shape, fitted.diameter) or _coarsest_shape(picture, fitted)

    def read(rows: slice, columns: slice) -> Floats:
        return view(picture.window(rows, columns))

    resized = read if seen == shape else _resized(read, shape, seen)
    return Sight(view, resized, seen, shape, _content(read, shape), fitted.views)


def _shape_for(shape: tuple[int, int], diameter: float | None) -> tuple[int, int] | None:
    """A given diameter is brought to the one that the network knows best."""
    if diameter is None:
        return None
    room = max(np.sqrt(MOST_ENLARGED_PIXELS / math.prod(shape)), 1)
    zoom = min(BEST_DIAMETER / diameter, MOST_ZOOM, room)
    return max(round(zoom * shape[0]), 1), max(round(zoom * shape[1]), 1)


def _coarsest_shape(picture: Windowed, fitted: Fitted) -> tuple[int, int]:
    if fitted.scale is None:
        return picture.shape
    from multiseg_cli.regions.scales.octaves import find_octaves

    octaves = find_octaves(picture, fitted.scale)
    count, contrast = octaves.valid_count, octaves.contrast
    factor = shrinking_factor(picture.shape, count, fitted.scale, lambda: contrast)
    return reduced_shape(picture.shape, factor)


def _resized(read: ReadPlanes, shape: tuple[int, int], seen: tuple[int, int]) -> ReadPlanes:
    zoom, count = min(seen[0] / shape[0], 1), len(read(slice(0, 1), slice(0, 1)))

    def read_resized(rows: slice, columns: slice) -> Floats:
        """In parts, each of which comes from about READ_SIDE² pixels."""
        size = rows.stop - rows.start, columns.stop - columns.start
        planes = np.empty((count, *size), np.float32)

        def fill(part: Tile) -> None:
            down, across = (
                slice(own.start + span.start, own.stop + span.start)
                for own, span in zip(part.core, (rows, columns), strict=True)
            )
            planes[:, *part.core] = resize_window(read, shape, seen, down, across)

        map_on_cores(fill, tiles(size, math.ceil(READ_SIDE * zoom)), most=AT_ONCE if is_kept else 1)
        return planes

    is_kept = zoom < LEAST_ZOOM_BY_WINDOWS
    if not is_kept:
        return read_resized
    small = read_resized(slice(0, seen[0]), slice(0, seen[1]))
    return lambda rows, columns: small[:, rows, columns]


def _content(read: ReadPlanes, shape: tuple[int, int]) -> Window:
    """Whole rows or columns of one value along the frame are a fill, and never an object."""
    height, width = shape
    if min(shape) < LEAST_SIDE:
        return slice(0, 0), slice(0, 0)

    def rows(span: slice) -> Floats:
        return read(span, slice(0, width))

    def columns(span: slice) -> Floats:
        return read(slice(0, height), span).swapaxes(1, 2)

    return _without_fill(rows, height), _without_fill(columns, width)


def _without_fill(read: Callable[[slice], Floats], size: int) -> slice:
    start, stop = 0, size
    for is_forward in True, False:
        step = 1
        while start < stop:
            step = min(step, stop - start, MOST_LINES_AT_ONCE)
            span = slice(start, start + step) if is_forward else slice(stop - step, stop)
            varied = np.flatnonzero(np.ptp(read(span), axis=2).any(axis=0)) + span.start
            if is_forward:
                start = int(varied[0]) if len(varied) else span.stop
            else:
                stop = int(varied[-1]) + 1 if len(varied) else span.start
            if len(varied):
                break
            step *= 2
    return slice(start, stop)


def _clear_outside(content: Window, foreground: Floats, top: int, left: int) -> None:
    for span, first, lines in zip(content, (top, left), (foreground, foreground.T), strict=True):
        lines[: max(span.start - first, 0)] = lines[max(span.stop - first, 0) :] = 0
