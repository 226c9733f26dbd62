"""The object network's maps of a picture."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from multiseg_cli.arrays import Floats, Ints
from multiseg_cli.engines.swa.learned.layers import GRID, Network
from multiseg_cli.engines.swa.learned.objects.outputs import DEPTH, FOREGROUND, INWARD, OUTLINE
from multiseg_cli.engines.swa.learned.running import Mirroring, run_network, sigmoid, spread_blocks
from multiseg_cli.image.rasters import Window, relative, widened
from multiseg_cli.image.resample import nearest_sources, resize, resize_window

MIRRORING = Mirroring(pixel_maps=(FOREGROUND, OUTLINE, DEPTH), vectors=(INWARD,))
SURROUND = 192  # Pixels around a window, which give it its context

ReadPlanes = Callable[[slice, slice], Floats]


class ObjectMaps(NamedTuple):
    """Three (H, W) maps in [0, 1], and the outputs ``blocks[rows[y], columns[x]]`` of each pixel.

    The network saw the picture at ``zoom`` times its size.
    """

    foreground: Floats
    outline: Floats
    depth: Floats
    blocks: Floats
    rows: Ints
    columns: Ints
    zoom: float


def map_objects(network: Network, planes: Floats, shape: tuple[int, int], views: int) -> ObjectMaps:
    """Run on grey or RGB ``planes`` resized to ``shape``, and bring the maps back to full size."""
    full, seen = (planes.shape[1], planes.shape[2]), resize(planes, shape)
    everything = slice(0, full[0]), slice(0, full[1])
    return map_window(network, lambda *part: seen[:, *part], shape, full, everything, views)


def map_window(
    network: Network,
    read: ReadPlanes,
    seen: tuple[int, int],
    full: tuple[int, int],
    window: Window,
    views: int,
) -> ObjectMaps:
    """The maps of a ``window`` of the ``full`` size, from planes of the size ``seen``."""
    down, across = map(_under, window, full, seen)
    around = widened(down, SURROUND, seen[0]), widened(across, SURROUND, seen[1])
    within = relative(down, around[0]), relative(across, around[1])
    blocks = run_network(network, np.ascontiguousarray(read(*around)), MIRRORING, views, within)

    def at_full_size(first: int) -> Floats:
        chances = sigmoid(spread_blocks(blocks, first, 2 * blocks.shape[0], 2 * blocks.shape[1]))

        def part(rows: slice, columns: slice) -> Floats:
            return np.ascontiguousarray(
                chances[None, relative(rows, down), relative(columns, across)]
            )

        return (part(*window) if seen == full else resize_window(part, seen, full, *window))[0]

    rows, columns = (
        (nearest_sources(*sizes)[span] - np.int32(mapped.start)) // np.int32(2)
        for *sizes, span, mapped in zip(full, seen, window, (down, across), strict=True)
    )
    foreground, outline, depth = map(at_full_size, MIRRORING.pixel_maps)
    zoom = float(np.sqrt(seen[0] * seen[1] / (full[0] * full[1])))
    return ObjectMaps(foreground, outline, depth, blocks, rows, columns, zoom)


def _under(span: slice, size: int, seen: int) -> slice:
    """The network's pixels that a span of the picture is made from, in whole strides."""
    reach = size != seen  # Interpolation takes in a neighbour.
    start, stop = max(span.start * seen // size - reach, 0), -(-span.stop * seen // size) + reach
    stop = min(stop, seen)
    return slice(start - start % GRID, stop + -stop % GRID)
