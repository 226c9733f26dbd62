"""Objects made of people's regions, and the hints that a user might give for them."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy import ndimage

from multiseg_cli.arrays import Doubles, Ints, Mask
from multiseg_cli.regions.adjacency import find_borders
from multiseg_cli.regions.picking.division import Box

LEAST_AREA, MOST_SHARE = 120, 0.6
Window = tuple[slice, slice]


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
    for regions, weight in (labels, 1.0), (figures, 2.5), (paired[labels], 0.5):
        for label, window in enumerate(ndimage.find_objects(regions), 1):
            if window and (area := np.sum(mask := regions[window] == label)) >= LEAST_AREA:
                rarity = 0.1 if regions is labels and is_backdrop[label] else 1
                if area <= MOST_SHARE * labels.size:
                    yield Target(window, mask, int(area), weight * rarity)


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
    """Lines through the object, and a few arcs and lines around it."""
    depth = depth_within(mask)
    is_ridge = depth >= 0.9 * ndimage.maximum_filter(depth, 3)
    deep = np.argwhere(is_ridge & (depth >= rng.uniform(0.15, 0.6) * depth.max()))
    inside, corners = np.zeros_like(mask), deep[rng.integers(len(deep), size=1)]
    for _ in range(rng.integers(1, 7)):  # Each stretch leads to a place that is far from the rest.
        gaps = np.square(deep[:, None] - corners).sum(axis=2)
        far = np.argmax(gaps.min(axis=1) * rng.uniform(0.3, 1, len(deep)))
        inside |= _line(np.array([deep[far], corners[gaps[far].argmin()]]), mask.shape)
        corners = np.vstack([corners, deep[far]])
    inside &= depth >= 0.15 * depth.max()

    distance, reach = ndimage.distance_transform_edt(~mask), np.sqrt(mask.sum())
    rows, columns = np.indices(mask.shape) - deep.mean(axis=0)[:, None, None]
    turns, around = np.arctan2(rows, columns) / (2 * np.pi), np.zeros_like(mask)
    count, start = rng.integers(1, 7), rng.random()
    for i in range(count):
        gap = 1.5 + reach * 0.04 * 15 ** rng.random()
        is_ahead = (turns - start - i / count) % 1 < rng.uniform(0.2, 0.9) / max(count, 2)
        arc = np.argwhere(is_ahead & (np.abs(distance - gap) < 0.7))
        if len(arc) and rng.random() < 0.5:
            along = arc[:, np.ptp(arc, axis=0).argmax()]
            around |= _line(arc[[along.argmin(), along.argmax()]], mask.shape) & (
                distance > gap / 3
            )
        else:
            around[*arc.T] = True
    return inside, around


def draw_box(window: Window, shape: tuple[int, ...], rng: np.random.Generator) -> Box:
    """Most boxes are snug, and some are far too large."""
    rows, columns = window
    sides = np.array([columns.stop - columns.start, rows.stop - rows.start] * 2)
    slack = sides * rng.random(4) * rng.choice([0.03, 0.12, 0.3, 1.5], p=[0.3, 0.4, 0.2, 0.1])
    box = np.array([columns.start, rows.start, columns.stop, rows.stop]) + slack * (-1, -1, 1, 1)
    x0, y0, x1, y1 = np.clip(box.round(), 0, shape[::-1] * 2).astype(int).tolist()
    return x0, y0, x1, y1


def _line(corners: Ints, shape: tuple[int, ...]) -> Mask:
    line = np.zeros(shape, bool)
    points = np.linspace(corners[:-1], corners[1:], max(shape)).round().astype(int)
    line[points[..., 0], points[..., 1]] = True
    return line
