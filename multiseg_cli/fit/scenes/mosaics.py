"""Large tiles of coarse textures, alike in tone and contrast."""

import functools
from collections.abc import Sequence

import numpy as np
from numpy.random import Generator
from scipy import ndimage

from multiseg_cli.arrays import Bytes, Doubles, Floats, Ints
from multiseg_cli.fit.scenes.shapes import draw_tiles, shape_mask
from multiseg_cli.fit.scenes.surfaces import X, Y, log_uniform, photograph, smooth_noise, texture

HEAPS, HEAP_SIDE = 300, 160


def draw_mosaic(rng: Generator, swatches: Sequence[Floats]) -> tuple[Bytes, Ints]:
    labels = draw_tiles(rng) if rng.random() < 0.8 else np.ones(X.shape, np.int32)
    if rng.random() < 0.4:
        labels[shape_mask(rng, least=45)] = labels.max() + 1
    tone, contrast = rng.uniform(0.42, 0.58), rng.uniform(0.11, 0.2)
    picture = np.empty(X.shape)
    for label in np.unique(labels):
        inside, pattern = labels == label, _pattern(rng, swatches)
        pattern = (pattern - pattern.mean()) / pattern.std() * np.exp(rng.normal(0, 0.15))
        picture[inside] = tone + rng.normal(0, 0.02) + contrast * pattern[inside]
    picture += rng.uniform(0, 0.03) * smooth_noise(rng, 30)
    return photograph(picture[..., None], rng.uniform(0, 0.02), rng), labels


def _pattern(rng: Generator, swatches: Sequence[Floats]) -> Doubles:
    angle, zoom = rng.choice([0, np.pi / 2, rng.uniform(0, np.pi)]), log_uniform(rng, 0.8, 1.3)
    u, v = X * np.cos(angle) + Y * np.sin(angle), Y * np.cos(angle) - X * np.sin(angle)
    places = np.array([u, v]) / zoom + rng.uniform(500, 900, (2, 1, 1))
    choice = rng.random()
    if choice < 0.55:
        heap = _heap(int(rng.integers(HEAPS)))
        return ndimage.map_coordinates(heap, places, order=1, mode="grid-wrap")
    if choice < 0.67:
        return _masonry(rng, *places)
    return texture(rng, swatches)


@functools.cache
def _heap(seed: int) -> Doubles:
    """A seamless heap of stones, leaves or sticks, each shaded and casting a shadow."""
    rng = np.random.default_rng(seed)
    elongation = rng.choice([1.3, 1.7, log_uniform(rng, 2, 5), log_uniform(rng, 5, 16)])
    radius = log_uniform(rng, 2.5, 11) / elongation**0.3
    variety, spread = rng.uniform(0.15, 0.5), rng.choice([0.25, 10, 10])
    shadow, shading, tones = rng.uniform(0, 0.8), rng.uniform(0, 0.3), rng.uniform(0.03, 0.2)
    heap = np.full((HEAP_SIDE, HEAP_SIDE), 0.25)
    for _ in range(int(rng.uniform(1.5, 3) * heap.size / (np.pi * radius**2))):
        size = radius * np.exp(variety * rng.uniform(-1.5, 1.2))
        long, short = size * elongation**0.5, max(size / elongation**0.5, 0.6)
        steps, angle = np.arange(-int(long) - 3, int(long) + 4), rng.normal(0, spread)
        y, x = steps[:, None], steps
        along, across = x * np.cos(angle) + y * np.sin(angle), y * np.cos(angle) - x * np.sin(angle)
        reach = np.hypot(along / long, across / short)
        outside = (reach - 1) * short
        window = np.ix_(*((steps + rng.integers(HEAP_SIDE)) % HEAP_SIDE for _ in "yx"))
        under = heap[window] * (1 - shadow * np.clip(1 - outside / 2, 0, 1))
        face = rng.normal(0.6, tones) - shading * (reach**2 / 2 + y / long)
        heap[window] = under + np.clip(0.5 - outside, 0, 1) * (face - under)
    heap += rng.uniform(0, 0.07) * rng.normal(size=heap.shape)
    return ndimage.gaussian_filter(heap, rng.uniform(0.3, 0.8), mode="wrap")


def _masonry(rng: Generator, u: Doubles, v: Doubles) -> Doubles:
    course = rng.uniform(10, 30)
    length = course * rng.uniform(1, 4)
    u = u + v // course * length * rng.choice([0, 0.5, 0.5, 0.37])
    joints = np.minimum(v % course, u % length) < rng.uniform(1.5, 4)
    tones = rng.normal(size=(31, 37))[
        (v // course).astype(int) % 31, (u // length).astype(int) % 37
    ]
    wall = np.where(joints, rng.choice([-1, 1]), rng.uniform(0, 0.15) * tones)
    return ndimage.gaussian_filter(wall, 0.7) + rng.uniform(0.02, 0.15) * smooth_noise(rng, 0.8)
