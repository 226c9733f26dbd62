"""Running a declared network with numba. Maps are (H + 2, W + 2, C), inside a frame of zeros."""

import numpy as np

from multiseg_cli.arrays import Floats
from multiseg_cli.engines.swa.learned.layers import Network
from multiseg_cli.engines.swa.learned.tiles import TILE, filter_tile
from multiseg_cli.kernels import kernel
from multiseg_cli.kernels.lanes import LANES, add_scaled, aligned_empty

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
        size = [side - 2 * frame for side in source.shape[:2]]
        size = [2 * side if layer.kind == "grow" else side // layer.stride for side in size]
        maps[index + 1] = target = aligned_empty(size[0] + 2, size[1] + 2, layer.width)
        _clear_frame(target)
        if layer.kind == "pool":
            _pool(source, target)
        elif layer.kind == "grow":
            _grow(source, added, target)
        else:
            floor = np.float32(0) if layer.relu else NO_FLOOR
            weights, margin = network.packed[index], frame - layer.padding
            _filter(source, weights, layer.size, layer.stride, margin, added, floor, target)
        maps = {number: value for number, value in maps.items() if last_use.get(number) != index}
    return maps[last][1:-1, 1:-1]


@kernel(borrows=True)
def _clear_frame(target: Floats) -> None:
    for y in range(target.shape[0]):
        step = 1 if y in (0, target.shape[0] - 1) else target.shape[1] - 1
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


@kernel(reorder=True)
def _grow(source: Floats, added: Floats, target: Floats) -> None:
    height, width, channels = source.shape[0] - 2, source.shape[1] - 2, source.shape[2]
    rows = source.reshape(len(source), -1)
    skips, outs = added.reshape(len(added), -1), target.reshape(len(target), -1)
    line = np.empty(rows.shape[1], np.float32)
    for y in range(2 * height):
        near, far = rows[y // 2 + 1], rows[min(max(y // 2 + 2 * (y & 1), 1), height)]
        for i in range(len(line)):
            line[i] = np.float32(0.75) * near[i] + np.float32(0.25) * far[i]
        skip, out = skips[y + 1], outs[y + 1]
        for i in range(len(out)):
            out[i] = skip[i]
        for x in range(2 * width):
            near_x, far_x = x // 2 + 1, min(max(x // 2 + 2 * (x & 1), 1), width)
            for c in range(0, channels, LANES):
                add_scaled(out, (x + 1) * channels + c, line, near_x * channels + c, 0.75)
                add_scaled(out, (x + 1) * channels + c, line, far_x * channels + c, 0.25)
