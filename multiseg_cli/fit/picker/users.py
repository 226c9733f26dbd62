"""Objects made of people's regions, and the hints that a user might give for them."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy import ndimage

from multiseg_cli.arrays import Doubles, Ints, Mask
from multiseg_cli.image.rasters import Window
from multiseg_cli.regions.adjacency import find_borders
from multiseg_cli.regions.picking.division import Box

LEAST_AREA, MOST_SHARE = 120, 0.6
HASTY = 0.55  # The share of users who draw one short line in the object,
TRACING = 0.75  # and of those whose other lines follow its outline.


class Target(NamedTuple):
    """An object: a ``mask`` within a ``window``, and the odds of its kind."""

    window: Window
    mask: Mask
    area: int
    weight: float

    def whole(self, shape: tuple[int, ...]) -> Mask:
        mask = np.zeros(shape, bool)
        mask[self.window] = self.mask
        return mask


def find_targets(labels: Ints, rng: np.random.Generator) -> Iterator[Target]:
    """Regions, pairs of them, and the figures that are left without the regions at the frame."""
    labels = labels + 1
    count = int(labels.max())
    rim = np.concatenate([labels[0], labels[-1], labels[:, 0], labels[:, -1]])
    areas = np.bincount(labels.reshape(-1))
    is_backdrop = np.bincount(rim, minlength=count + 1) > 1.2 * np.sqrt(areas)
    figures = ndimage.label(~is_backdrop[labels])[0]
    paired, pairs = np.zeros(count + 1, np.int32), find_borders(labels, count).pairs
    for one, other in rng.permutation(pairs[~is_backdrop[pairs].any(axis=1)]):
        if not paired[one] and not paired[other]:
            paired[one] = paired[other] = one
    yield from as_targets(np.where(is_backdrop[labels], labels, 0), 0.1)
    yield from as_targets(np.where(is_backdrop[labels], 0, labels), 1)
    yield from as_targets(figures, 1.5)
    yield from as_targets(paired[labels], 0.5)


def as_targets(objects: Ints, weight: float = 1) -> Iterator[Target]:
    """Each label but 0, if it is of a size to be picked."""
    for label, window in enumerate(ndimage.find_objects(objects), 1):
        area = np.sum(mask := objects[window] == label) if window else 0
        if LEAST_AREA <= area <= MOST_SHARE * objects.size:
            yield Target(window, mask, int(area), weight)


def depth_within(mask: Mask) -> Doubles:
    """The distance to the nearest pixel outside the mask, or beyond the frame."""
    depth = np.zeros(mask.shape)
    for window in ndimage.find_objects(mask.view(np.uint8)):
        depth[window] = ndimage.distance_transform_edt(np.pad(mask[window], 1))[1:-1, 1:-1]
    return depth


def next_click(missed: Mask, excess: Mask) -> tuple[int, int]:
    """The row and column of the deepest point of either error."""
    depth = np.maximum(depth_within(missed), depth_within(excess))
    row, column = np.unravel_index(depth.argmax(), depth.shape)
    return int(row), int(column)


def draw_strokes(mask: Mask, rng: np.random.Generator) -> tuple[Mask, Mask]:
    """Lines in the object, and lines off it that follow its outline or lie just anywhere."""
    draw_off = _draw_around if rng.random() < TRACING else _draw_anywhere
    count = rng.choice([1, 2, 3, 3, 3, 4, 4, 5, 6])
    return _draw_within(mask, rng), draw_off(ndimage.distance_transform_edt(~mask), count, rng)


def _draw_within(mask: Mask, rng: np.random.Generator) -> Mask:
    depth, is_hasty = depth_within(mask), rng.random() < HASTY
    is_ridge = depth >= 0.9 * ndimage.maximum_filter(depth, 3)
    deep = np.argwhere(is_ridge & (depth >= rng.uniform(0.15, 0.6 + 0.3 * is_hasty) * depth.max()))
    inside, corners = np.zeros_like(mask), deep[rng.integers(len(deep), size=1)]
    for _ in range(1 if is_hasty else rng.integers(1, 6)):  # Each leads far from the others.
        gaps = np.square(deep[:, None] - corners).sum(axis=2)
        far = np.argmax(gaps.min(axis=1) * rng.uniform(0.3, 1, len(deep)))
        ends = np.array([deep[far], corners[gaps[far].argmin()]])
        shortening = is_hasty * rng.uniform(0, 0.3, (2, 1))
        inside |= _line(ends + shortening * (ends.mean(axis=0) - ends), mask.shape)
        corners = np.vstack([corners, deep[far]])
    inside &= depth >= 0.15 * depth.max()
    return inside if inside.any() else depth == depth.max()


def _draw_around(distance: Doubles, count: int, rng: np.random.Generator) -> Mask:
    within = np.argwhere(distance == 0)
    rows, columns = np.indices(distance.shape) - within.mean(axis=0)[:, None, None]
    turns = np.arctan2(rows, columns) / (2 * np.pi) + rng.random()
    strokes = np.zeros(distance.shape, bool)
    for i in range(count):
        is_ahead = (turns - i / count) % 1 < rng.uniform(0.2, 0.6) / max(count, 2)
        room = min(np.sqrt(len(within)), distance.max(where=is_ahead, initial=0))
        strokes |= is_ahead & (np.abs(distance - 1.5 - room * rng.uniform(0.05, 0.7)) < 0.7)
    return strokes


def _draw_anywhere(distance: Doubles, count: int, rng: np.random.Generator) -> Mask:
    is_clear = distance > rng.uniform(0, 0.5) * distance.max()
    clear, strokes = np.argwhere(is_clear), np.zeros_like(is_clear)
    for _ in range(count if len(clear) else 0):
        start = clear[rng.integers(len(clear))]
        end = np.clip(start + rng.normal(0, 0.3, 2) * distance.shape, 0, clear.max(axis=0))
        strokes |= _line(np.array([start, end]), distance.shape) & is_clear
    return strokes


def cross_out(region: Mask, mask: Mask, rng: np.random.Generator) -> Mask:
    """A line through any part of a region, which stops short of the object."""
    points = np.argwhere(region)
    reach = np.sqrt(np.count_nonzero(mask)) * rng.normal(0, 0.3, 2)
    ends = points[rng.integers(len(points))] + reach * rng.uniform(0, 1, (2, 1)) * [[1], [-1]]
    line = _line(ends.clip(0, np.subtract(mask.shape, 1)), mask.shape)
    return line & ~ndimage.binary_dilation(mask, iterations=2)


def draw_box(window: Window, shape: tuple[int, ...], rng: np.random.Generator) -> Box:
    """Most boxes are snug, and some are far too large."""
    rows, columns = window
    sides = np.array([columns.stop - columns.start, rows.stop - rows.start] * 2)
    slack = sides * rng.random(4) * rng.choice([0.03, 0.12, 0.3, 1.5], p=[0.3, 0.4, 0.2, 0.1])
    box = np.array([columns.start, rows.start, columns.stop, rows.stop]) + slack * (-1, -1, 1, 1)
    x0, y0, x1, y1 = np.clip(box.round(), 0, shape[::-1] * 2).astype(int).tolist()
    return x0, y0, x1, y1


def _line(corners: Doubles, shape: tuple[int, ...]) -> Mask:
    line = np.zeros(shape, bool)
    points = np.linspace(corners[:-1], corners[1:], max(shape)).round().astype(int)
    line[points[..., 0], points[..., 1]] = True
    return line
