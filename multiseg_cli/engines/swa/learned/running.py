"""Running a network on a picture of any size: in tiles, with its context, and mirrored."""

import itertools
from typing import NamedTuple

import numpy as np

from multiseg_cli.arrays import Floats, Ints
from multiseg_cli.engines.swa.learned.forward import forward
from multiseg_cli.engines.swa.learned.layers import (
    CONTEXT_FACTOR,
    GRID,
    INPUT_DEVIATION,
    INPUT_MEAN,
    Network,
)
from multiseg_cli.extras import require_extra
from multiseg_cli.image.resample import resize
from multiseg_cli.kernels import kernel
from multiseg_cli.kernels.lanes import aligned_empty

TILE_SIDE = 768
HALO_CELLS = 4  # Of the coarsest map, around each tile: the part of the field of view that matters.
FLIPS = ((1, 1), (1, -1), (-1, 1), (-1, -1))
WHOLE = slice(None), slice(None)

Window = tuple[slice, slice]


class Mirroring(NamedTuple):
    """The outputs that a mirror changes, each by its first channel: 2×2 blocks, and vectors."""

    pixel_maps: tuple[int, ...]
    vectors: tuple[int, ...] = ()


def run_network(
    network: Network, planes: Floats, mirroring: Mirroring, views: int, within: Window | None = None
) -> Floats:
    """The outputs on grey or RGB ``planes``, averaged over ``views`` mirror images.

    Pixel (y, x) is in block (y // 2, x // 2). ``within`` asks for only that part, which starts and
    ends on the GRID or past the picture's end; the rest still serves as its surroundings.
    """
    rows, columns = _mirrored(planes.shape[1]), _mirrored(planes.shape[2])
    sizes = len(rows), len(columns)
    parts = [range(size)[part] for size, part in zip(sizes, within or WHOLE, strict=True)]
    blocks = _view(network, planes, rows, columns, parts)
    for down, across in FLIPS[1:views]:
        flipped = [
            part if step > 0 else range(size - part.stop, size - part.start)
            for part, size, step in zip(parts, sizes, (down, across), strict=True)
        ]
        view = _view(network, planes, rows[::down].copy(), columns[::across].copy(), flipped)
        corners = np.arange(4).reshape(2, 2)[::down, ::across].ravel()
        for first in mirroring.pixel_maps:
            view[..., first : first + 4] = view[..., first + corners]
        for first in mirroring.vectors:
            view[..., first : first + 2] *= down, across
        blocks += view[::down, ::across]
    if views > 1:
        blocks /= np.float32(views)
    return blocks


def _view(
    network: Network, planes: Floats, rows: Ints, columns: Ints, parts: list[range]
) -> Floats:
    context = None
    if network.context_source is not None:
        seen = planes.take(rows, axis=1).take(columns, axis=2)
        height, width = len(rows) // CONTEXT_FACTOR, len(columns) // CONTEXT_FACTOR
        wide = resize(seen, (height, width))
        axes = _mirrored(height), _mirrored(width)
        context = _in_tiles(
            network, wide, *axes, [range(len(axis)) for axis in axes], network.context_source, None
        )
    return _in_tiles(network, planes, rows, columns, parts, len(network.layers), context)


def _in_tiles(
    network: Network,
    planes: Floats,
    rows: Ints,
    columns: Ints,
    parts: list[range],
    last: int,
    context: Floats | None,
) -> Floats:
    """Parts of map ``last`` of the picture that ``rows`` and ``columns`` pick from ``planes``."""
    stride, width = network.strides[last], network.layers[last - 1].width
    down, across = parts
    result = aligned_empty(len(down) // stride, len(across) // stride, width)
    halo = HALO_CELLS * max(GRID, *network.strides)
    tiles = itertools.product(_tiles(down, len(rows), halo), _tiles(across, len(columns), halo))
    for (y, y_seen), (x, x_seen) in tiles:
        around = None
        if context is not None and network.context_source is not None:
            step = CONTEXT_FACTOR * network.strides[network.context_source]
            around = context[_over(y_seen, step), _over(x_seen, step)]
            around = np.pad(around, ((1, 1), (1, 1), (0, 0)))
        tile = _run_tile(network, planes, rows[y_seen], columns[x_seen], last, around)
        kept = _over(y, stride, y_seen.start), _over(x, stride, x_seen.start)
        result[_over(y, stride, down.start), _over(x, stride, across.start)] = tile[kept]
    return result


def _run_tile(
    network: Network, planes: Floats, rows: Ints, columns: Ints, last: int, context: Floats | None
) -> Floats:
    if network.needs_backbones:
        require_extra("max", "swa-max")
        from multiseg_cli.engines.swa.learned.head import run_head

        return run_head(network, planes.take(rows, axis=1).take(columns, axis=2))
    first = _gather(planes, rows, columns, network.layers[0].padding)
    return forward(network, first, last, context)


def _mirrored(size: int) -> Ints:
    """The source of each position on an axis that is padded to whole strides."""
    total = -(-size // GRID) * GRID
    folded = np.arange(total, dtype=np.int32) % (2 * size)
    return np.minimum(folded, 2 * size - 1 - folded)


def _tiles(part: range, size: int, halo: int) -> list[tuple[slice, slice]]:
    """For each tile along an axis: the pixels that it gives, and those that it sees."""
    count, strides = -(-len(part) // TILE_SIDE), len(part) // GRID
    bounds = (part.start + i * strides // count * GRID for i in range(count + 1))
    return [
        (slice(start, end), slice(max(start - halo, 0), min(end + halo, size)))
        for start, end in itertools.pairwise(bounds)
    ]


def _over(pixels: slice, stride: int, origin: int = 0) -> slice:
    return slice((pixels.start - origin) // stride, (pixels.stop - origin) // stride)


def sigmoid(logits: Floats) -> Floats:
    """In place."""
    np.exp(np.negative(np.clip(logits, -30, 30, out=logits), out=logits), out=logits)
    return np.reciprocal(np.add(logits, np.float32(1), out=logits), out=logits)


@kernel(reorder=True)
def _gather(planes: Floats, rows: Ints, columns: Ints, frame: int) -> Floats:
    first = np.zeros((len(rows) + 2 * frame, len(columns) + 2 * frame, 3), np.float32)
    for y in range(len(rows)):
        line = first[y + frame, frame:]
        for c in range(3):
            source = planes[c % len(planes), rows[y]]
            mean, gain = np.float32(INPUT_MEAN[c]), np.float32(1 / INPUT_DEVIATION[c])
            for x in range(len(columns)):
                line[x, c] = (source[np.uint32(columns[x])] - mean) * gain
    return first


@kernel
def spread_blocks(blocks: Floats, first: int, height: int, width: int) -> Floats:
    """The (H, W) map whose 2×2 blocks are the four channels from ``first``."""
    logits = np.empty((height, width), np.float32)
    for y in range(height):
        row, pair = blocks[y >> 1], first + 2 * (y & 1)
        for x in range(width):
            logits[y, x] = row[np.uint64(x >> 1), np.uint64(pair + (x & 1))]
    return logits
