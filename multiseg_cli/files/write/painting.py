"""Region tints and outlines over a picture."""

import functools

import numpy as np

from multiseg_cli.arrays import Bytes, Floats, Ints
from multiseg_cli.image import Image
from multiseg_cli.kernels import kernel
from multiseg_cli.kernels.cores import map_on_cores

PIXELS_PER_STRIP = 1 << 20
TINT_COUNT = 256
TINT_OPACITY = 0.33
HALO_BRIGHTNESS = 0.45
# Outlines gain a pixel for each so many of the picture's side, but do not drown small regions.
SIDE_PER_OUTLINE_PIXEL = 700
REGION_SIDE_PER_OUTLINE_PIXEL = 32
GOLDEN_RATIO = (1 + 5**0.5) / 2


def paint_overlay(planes: Floats, labels: Ints, *, opacity: float = TINT_OPACITY) -> Bytes:
    """Tint one grey or three RGB ``planes`` by region, under white outlines edged in dark.

    Label 0 is left untinted, so the mask, whose planes are 0, is black.
    """
    side = labels.size**0.5
    region_side = side / max(int(labels.max()), 1) ** 0.5
    widest = min(side / SIDE_PER_OUTLINE_PIXEL, region_side / REGION_SIDE_PER_OUTLINE_PIXEL)
    thickness = max(1, round(widest))
    halo = (thickness + 1) // 2 if region_side >= REGION_SIDE_PER_OUTLINE_PIXEL / 2 else 0
    picture = np.empty((*labels.shape, 3), np.uint8)
    planes = np.ascontiguousarray(planes, np.float32)
    dyes = tints() * np.float32(opacity)

    def paint_strip(top: int) -> None:
        marks, strip = np.empty(labels.shape[1], np.uint8), picture[top : top + rows]
        _paint(planes, labels, dyes, 1.0 - opacity, thickness, halo, top, marks, strip)

    rows = max(PIXELS_PER_STRIP // labels.shape[1], 1)
    map_on_cores(paint_strip, range(0, len(labels), rows))
    return picture


def shown_planes(image: Image) -> Floats:
    """Colour as it is, and any other channels in false colour."""
    if image.is_colour or len(image.channels) == 1:
        return image.channels
    return np.tensordot(band_colours(len(image.channels)), image.channels, 1)


def band_colours(count: int) -> Floats:
    """(3, count): two bands are green and magenta, and more run from red through green to blue.

    Every band shows, and bands that are equal give grey.
    """
    if count == 2:
        return np.array([[0, 1], [1, 0], [0, 1]], np.float32)
    weights = np.maximum(1 - np.abs(np.linspace(0, 2, count) - np.arange(3)[:, np.newaxis]), 0)
    return (weights / weights.sum(axis=1, keepdims=True)).astype(np.float32)


@functools.cache
def tints() -> Floats:
    """RGB from 0 to 255. Labels that are close in number, as neighbours are, differ in hue."""
    index = np.arange(TINT_COUNT)[:, np.newaxis]
    hue = index / GOLDEN_RATIO % 1
    pure = np.clip(np.abs((hue * 6 + (0, 4, 2)) % 6 - 3) - 1, 0, 1)
    # Hues come near again after 5, 8, 13 and 21 labels, where these two cycles tell them apart.
    saturation, value = np.array([0.95, 0.6, 0.85])[index % 3], np.array([0.8, 1.0])[index % 2]
    return (255 * value * (1 - saturation + saturation * pure)).astype(np.float32)


@kernel(borrows=True)
def _mark_near_border(labels: Ints, y: int, before: int, after: int, marks: Bytes) -> None:
    """Add 1 where the label changes ``before`` pixels up or left, or ``after`` down or right."""
    height, width = labels.shape
    row, above, below = labels[y], labels[max(y - before, 0)], labels[min(y + after, height - 1)]
    inner = max(width - before - after, 0)
    left, middle, right = row, row[before:], row[before + after :]
    upper, lower, inner_marks = above[before:], below[before:], marks[before:]
    for x in range(inner):
        across = (left[x] != middle[x]) | (right[x] != middle[x])
        inner_marks[x] += across | (upper[x] != middle[x]) | (lower[x] != middle[x])
    for i in range(width - inner):
        x = i if i < before else i + inner
        across = (row[max(x - before, 0)] != row[x]) | (row[min(x + after, width - 1)] != row[x])
        marks[x] += across | (above[x] != row[x]) | (below[x] != row[x])


@kernel(borrows=True)
def _paint(
    planes: Floats,
    labels: Ints,
    tint: Floats,
    clear: float,
    line: int,
    halo: int,
    top: int,
    marks: Bytes,
    strip: Bytes,
) -> None:
    width, last = len(marks), len(planes) - 1
    for y in range(top, top + len(strip)):
        for x in range(width):
            marks[x] = 0
        for reach in (0, halo):
            _mark_near_border(labels, y, line // 2 + reach, (line + 1) // 2 + reach, marks)
        red, green, blue = planes[0, y], planes[last // 2, y], planes[last, y]
        row, out = labels[y], strip[y - top]
        for x in range(width):
            index = np.uint32(row[x]) % np.uint32(TINT_COUNT)
            shade = np.float32(1.0 if marks[x] == 0 else HALO_BRIGHTNESS if marks[x] == 1 else 0.0)
            gain = np.float32(255 * clear) if row[x] else np.float32(255)
            dye = np.float32(row[x] != 0)
            white = np.float32(255.0 if marks[x] == 2 else 0.0)
            out[x, 0] = np.int32((red[x] * gain + dye * tint[index, 0]) * shade + white)
            out[x, 1] = np.int32((green[x] * gain + dye * tint[index, 1]) * shade + white)
            out[x, 2] = np.int32((blue[x] * gain + dye * tint[index, 2]) * shade + white)
