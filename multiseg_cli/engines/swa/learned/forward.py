"""Running a declared network with numba. Maps are (H + 2, W + 2, C), inside a frame of zeros."""

from collections.abc import Callable

import numpy as np

from multiseg_cli.arrays import Floats
from multiseg_cli.engines.swa.learned.layers import BINOMIAL, Network, pack
from multiseg_cli.engines.swa.learned.tiles import TILE, filter_tile
from multiseg_cli.engines.swa.learned.winograd import PATCH, filter_patches, transform_filters
from multiseg_cli.kernels import kernel
from multiseg_cli.kernels.lanes import LANES, add, aligned_empty, load, multiply_add, splat, store

NO_FLOOR = np.float32(-np.inf)
_NOTHING = np.empty((0, 0, 0), np.float32)


def forward(network: Network, first: Floats, last: int, context: Floats | None = None) -> Floats:
    """Map ``last``, from the input inside a frame as wide as the first layer's padding."""
    maps = {0: first}
    last_use = {
        number: index
        for index, layer in enumerate(network.layers)
        for number in (layer.source, layer.added)
    }
    for index, layer in enumerate(network.layers[:last]):
        source = context if layer.kind == "context" else maps[layer.source]
        added = _NOTHING if layer.added is None else maps[layer.added]
        if source is None:
            maps[index + 1] = added
            continue
        frame = layer.padding if layer.source == 0 else 1
        size = [-((2 * frame - side) // layer.stride) for side in source.shape[:2]]
        shape = added.shape[:2] if len(added) else [side + 2 for side in size]
        maps[index + 1] = target = aligned_empty(*shape, layer.width)
        _clear_frame(target)
        floor = np.float32(0) if layer.relu else NO_FLOOR
        if layer.kind == "pool":
            _pool(source, target)
        elif layer.kind == "shrink":
            _shrink(source, target)
        elif layer.kind == "grow":
            _grow(source, added, target)
        elif (layer.size, layer.stride) == (3, 1) and min(size) >= PATCH:
            filter_patches(source, _packed(network, index, transform_filters), added, floor, target)
        else:
            weights, margin = _packed(network, index, pack), frame - layer.padding
            _filter(source, weights, layer.size, layer.stride, margin, added, floor, target)
        maps = {number: value for number, value in maps.items() if last_use.get(number) != index}
    return maps[last][1:-1, 1:-1]


def _packed(network: Network, index: int, arrange: Callable[[Floats], Floats]) -> Floats:
    if (index, arrange) not in network.packed:
        network.packed[index, arrange] = arrange(network.filters[index])
    return network.packed[index, arrange]


@kernel(borrows=True)
def _clear_frame(target: Floats) -> None:
    for y in range(target.shape[0]):
        step = target.shape[1] - 1 if 0 < y < target.shape[0] - 1 else 1
        for x in range(0, target.shape[1], step):
            for c in range(target.shape[2]):
                target[y, x, c] = 0


@kernel(borrows=True)
def _filter(
    source: Floats,
    weights: Floats,
    size: int,
    stride: int,
    margin: int,
    added: Floats,
    floor: np.float32,
    target: Floats,
) -> None:
    _, source_width, depth = source.shape
    height, width, channels = target.shape[0] - 2, target.shape[1] - 2, target.shape[2]
    for block in range(len(weights)):
        for y in range(height):
            for x in range(0, width, TILE):
                at = ((y + 1) * (width + 2) + x + 1) * channels + block * LANES
                start = ((y * stride + margin) * source_width + x * stride + margin) * depth
                window = stride * depth, source_width * depth, size, size * depth
                layout, count = (at, channels, start, *window), min(TILE, width - x)
                if len(added):
                    filter_tile(target, added, source, weights[block], layout, count, floor)
                else:
                    filter_tile(target, None, source, weights[block], layout, count, floor)


@kernel
def _pool(source: Floats, target: Floats) -> None:
    """The source has passed a ReLU, so the frame's zeros never win."""
    channels = source.shape[2]
    rows = source.reshape(len(source), -1)
    line = np.empty(rows.shape[1], np.float32)
    for y in range(len(target) - 2):
        above, row, below = rows[2 * y], rows[2 * y + 1], rows[2 * y + 2]
        for i in range(len(line)):
            line[i] = max(above[i], max(row[i], below[i]))
        for x in range(target.shape[1] - 2):
            out, left = target[y + 1, x + 1], line[2 * x * channels :]
            middle, right = left[channels:], left[2 * channels :]
            for c in range(channels):
                out[c] = max(left[c], max(middle[c], right[c]))


@kernel(borrows=True)
def _shrink(source: Floats, target: Floats) -> None:
    height, span, channels = source.shape
    for y in range(len(target) - 2):
        for x in range(target.shape[1] - 2):
            for c in range(0, channels, LANES):
                total = splat(0)
                for v in range(4):
                    row = min(2 * y + v, height - 1) * span
                    for u in range(4):
                        values = load(source, (row + min(2 * x + u, span - 1)) * channels + c)
                        total = multiply_add(splat(BINOMIAL[v] * BINOMIAL[u]), values, total)
                store(target, ((y + 1) * target.shape[1] + x + 1) * channels + c, total)


@kernel(borrows=True)
def _grow(source: Floats, added: Floats, target: Floats) -> None:
    height, span, channels = source.shape
    for y in range(1, len(target) - 1):
        near_y = (y + 1) >> 1
        near, far = near_y * span, min(max(near_y + 1 - 2 * (y & 1), 1), height - 2) * span
        for x in range(1, target.shape[1] - 1):
            near_x = (x + 1) >> 1
            far_x = min(max(near_x + 1 - 2 * (x & 1), 1), span - 2)
            for c in range(0, channels, LANES):
                at = (y * target.shape[1] + x) * channels + c
                sides = add(
                    load(source, (near + far_x) * channels + c),
                    load(source, (far + near_x) * channels + c),
                )
                total = multiply_add(splat(3 / 16), sides, load(added, at))
                total = multiply_add(
                    splat(9 / 16), load(source, (near + near_x) * channels + c), total
                )
                total = multiply_add(
                    splat(1 / 16), load(source, (far + far_x) * channels + c), total
                )
                store(target, at, total)
