"""The edge network's response to a picture of any size."""

import itertools
from typing import NamedTuple

import numpy as np

from multiseg_cli.arrays import Floats, Ints
from multiseg_cli.engines.swa.learned.forward import forward
from multiseg_cli.engines.swa.learned.layers import (
    COARSEST_STRIDE,
    INPUT_DEVIATION,
    INPUT_MEAN,
    NEARBY,
    OUTPUTS,
    Network,
)
from multiseg_cli.kernels import kernel
from multiseg_cli.kernels.lanes import aligned_empty

TILE_SIDE = 768
HALO = 64  # Around each tile: the part of the network's field of view that matters.
ANCHOR_MARGIN = 8
FLIPS = ((1, 1), (1, -1), (-1, 1), (-1, -1))


class Response(NamedTuple):
    """``edge`` (H, W) is the chance of a boundary.

    Pixel (y, x) has the outputs ``blocks[(y + top) // 2, (x + left) // 2]``, in which the NEARBY
    logit has become a chance too.
    """

    edge: Floats
    blocks: Floats
    top: int
    left: int


def respond(network: Network, planes: Floats, views: int = 1) -> Response:
    """Run on grey or RGB ``planes`` in tiles, and average over ``views`` mirror images."""
    height, width = planes.shape[1:]
    # The strided grid is pinned to the content, so that a crop or shift does not move it.
    top, left = (-position % COARSEST_STRIDE for position in _sharpest_spot(planes))
    rows, columns = _mirrored(top, height), _mirrored(left, width)
    blocks = aligned_empty(len(rows) // 2, len(columns) // 2, OUTPUTS)
    for (y, y_seen, y_kept), (x, x_seen, x_kept) in itertools.product(
        _tiles(rows), _tiles(columns)
    ):
        tile = blocks[y, x]
        tile[...] = _view(network, planes, y_seen, x_seen, *FLIPS[0])[y_kept, x_kept]
        for flip in FLIPS[1:views]:
            tile += _view(network, planes, y_seen, x_seen, *flip)[y_kept, x_kept]
    if views > 1:
        blocks /= np.float32(views)
    edge = _spread_blocks(blocks, top, left, height, width)
    blocks[..., NEARBY] = _sigmoid(blocks[..., NEARBY].copy())
    return Response(_sigmoid(edge), blocks, top, left)


def _view(
    network: Network, planes: Floats, rows: Ints, columns: Ints, down: int, across: int
) -> Floats:
    frame = network.layers[0].padding
    first = _gather(planes, rows[::down].copy(), columns[::across].copy(), frame)
    output = forward(network, first)[::down, ::across]
    if (down, across) != (1, 1):
        output[..., :NEARBY] = output[
            ..., np.arange(NEARBY).reshape(2, 2)[::down, ::across].ravel()
        ]
    return output


def _mirrored(before: int, size: int) -> Ints:
    """The source of each position on an axis that is padded to whole strides."""
    total = -(-(before + size) // COARSEST_STRIDE) * COARSEST_STRIDE
    folded = np.arange(-before, total - before, dtype=np.int32) % (2 * size)
    return np.minimum(folded, 2 * size - 1 - folded)


def _tiles(sources: Ints) -> list[tuple[slice, Ints, slice]]:
    """For each tile: its blocks, the sources that it sees, and which of its own blocks to keep."""
    count = -(-len(sources) // TILE_SIDE)
    strides = len(sources) // COARSEST_STRIDE
    tiles = []
    for start, end in itertools.pairwise(
        i * strides // count * COARSEST_STRIDE for i in range(count + 1)
    ):
        first = max(start - HALO, 0)
        kept = slice((start - first) // 2, (end - first) // 2)
        tiles.append((slice(start // 2, end // 2), sources[first : end + HALO], kept))
    return tiles


def _sigmoid(logits: Floats) -> Floats:
    np.exp(np.negative(np.clip(logits, -30, 30, out=logits), out=logits), out=logits)
    return np.reciprocal(np.add(logits, np.float32(1), out=logits), out=logits)


@kernel
def _sharpest_spot(planes: Floats) -> tuple[int, int]:
    """Where the diagonal differences of a 2×2 block are greatest, away from the frame."""
    plane = planes[len(planes) // 2]
    height, width = plane.shape
    scores = np.zeros(max(width - 2 * ANCHOR_MARGIN, 0), np.float32)
    bits = scores.view(np.int32)  # Integers order alike, and their maximum vectorises.
    best, spot = 0, (0, 0)
    for y in range(ANCHOR_MARGIN, height - ANCHOR_MARGIN):
        upper, lower = plane[y, ANCHOR_MARGIN:], plane[y + 1, ANCHOR_MARGIN:]
        for x in range(len(scores)):
            scores[x] = (upper[x] - lower[x + 1]) ** 2 + (lower[x] - upper[x + 1]) ** 2
        most = np.int32(0)
        for x in range(len(bits)):
            most = max(most, bits[x])
        for x in range(len(bits) if most > best else 0):
            if bits[x] > best:
                best, spot = bits[x], (y, x + ANCHOR_MARGIN)
    return spot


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
def _spread_blocks(blocks: Floats, top: int, left: int, height: int, width: int) -> Floats:
    logits = np.empty((height, width), np.float32)
    for y in range(height):
        row, pair = blocks[(y + top) >> 1], 2 * ((y + top) & 1)
        for x in range(width):
            logits[y, x] = row[np.uint64((x + left) >> 1), np.uint64(pair + ((x + left) & 1))]
    return logits
