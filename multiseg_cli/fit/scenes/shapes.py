"""A few shapes or tiles, set apart by tone, colour or texture."""

from collections.abc import Sequence

import numpy as np
from numpy.random import Generator
from scipy import ndimage

from multiseg_cli.arrays import Bytes, Doubles, Floats, Ints, Mask
from multiseg_cli.fit.scenes.surfaces import (
    SIZE,
    X,
    Y,
    log_uniform,
    photograph,
    smooth_noise,
    texture,
    voronoi,
)

STYLES = {"flat": 0.24, "soft": 0.14, "faint": 0.11, "mixed": 0.26, "mosaic": 0.2, "blank": 0.05}


def draw_shapes(rng: Generator, swatches: Sequence[Floats]) -> tuple[Bytes, Ints]:
    style = rng.choice(list(STYLES), p=list(STYLES.values()))
    channels = 1 if rng.random() < 0.5 else 3
    labels = np.ones(X.shape, np.int32)
    if style == "mosaic" or (style not in ("blank", "soft") and rng.random() < 0.25):
        labels = draw_tiles(rng)
    if style not in ("mosaic", "blank"):
        for _ in range(rng.choice([1, 1, 2] if style == "soft" else [1, 1, 2, 3, 5, 8])):
            labels[shape_mask(rng, least={"flat": 3, "soft": 40}.get(style, 22))] = labels.max() + 1
    noise = rng.choice([0, log_uniform(rng, 0.003, 0.06)], p=[0.2, 0.8])
    if style in ("faint", "blank"):
        noise = rng.uniform(0.02, 0.08)
    tones = _tones(rng, labels.max(), channels, noise, style)
    softness = rng.choice([0, 0.6, log_uniform(rng, 1, 9)], p=[0.5, 0.25, 0.25])
    if style == "soft":
        softness = rng.uniform(2, 11)
    if np.bincount(labels.ravel())[np.unique(labels)].min() < 1500 or style in ("faint", "mosaic"):
        softness = min(softness, 0.8)
    picture = ndimage.gaussian_filter(tones[labels - 1], (softness, softness, 0))
    if style in ("mixed", "mosaic"):
        for label in np.unique(labels):
            inside = labels == label
            if style == "mosaic" or rng.random() < 0.55:
                picture[inside] += rng.uniform(0.07, 0.22) * texture(rng, swatches)[inside, None]
            elif rng.random() < 0.7:
                picture[inside] = 0.5 + 0.3 * (picture[inside] - 0.5)
    if style not in ("faint", "soft") and rng.random() < 0.3:
        picture += rng.uniform(0, 0.06) * smooth_noise(rng, 60)[..., None]
    return photograph(picture, noise, rng), labels


def _tones(rng: Generator, count: int, channels: int, noise: float, style: str) -> Doubles:
    """Mean colours. Where only the tone tells regions apart, no two are alike."""
    if style == "mosaic" or (style == "mixed" and rng.random() < 0.4):
        return rng.normal(rng.uniform(0.4, 0.6, channels), rng.choice([0, 0.04]), (count, channels))
    if style == "faint":
        steps = rng.permutation(count) - count / 2
        return 0.5 + steps[:, None] * np.full(
            channels, min(noise * rng.uniform(0.7, 2), 0.9 / count)
        )
    tones = rng.uniform(0.03, 0.97, (count, channels))
    ladder = 0.05 + 0.9 * (rng.permutation(count) + rng.uniform(0.25, 0.75, count)) / count
    tones[:, rng.integers(channels)] = ladder
    return tones


def draw_tiles(rng: Generator) -> Ints:
    if rng.random() < 0.6:
        return voronoi(rng, rng.uniform(90, 190), rng.choice([0, 8]))
    row, column = rng.uniform(0.25, 0.75, 2) * SIZE
    return (1 + (row < Y) + 2 * (column < X)).astype(np.int32)


def shape_mask(rng: Generator, least: float) -> Mask:
    radius = log_uniform(rng, least, 85) if rng.random() < 0.5 else rng.uniform(max(least, 25), 85)
    y, x = Y - rng.uniform(0.15, 0.85) * SIZE, X - rng.uniform(0.15, 0.85) * SIZE
    angle = rng.choice([0, np.pi / 4, *rng.uniform(0, np.pi, 2)])
    u, v = x * np.cos(angle) + y * np.sin(angle), y * np.cos(angle) - x * np.sin(angle)
    squash = rng.choice([1, rng.uniform(1, 2.5)]) if radius > 8 else 1
    distance, bearing = np.hypot(u, v * squash), np.arctan2(v * squash, u)
    kind = rng.choice(
        ["ellipse", "box", "polygon", "blob", "ring"], p=[0.35, 0.25, 0.15, 0.2, 0.05]
    )
    if kind == "box":
        distance = np.maximum(np.abs(u), np.abs(v) * squash)
    elif kind == "polygon":
        sector = 2 * np.pi / rng.integers(3, 7)
        distance = 1.2 * distance * np.cos(bearing % sector - sector / 2)
    elif kind == "blob":
        distance = distance / (1 + 0.25 * np.sin(rng.integers(2, 7) * bearing + rng.uniform(0, 6)))
    inside = distance < radius
    if least > 25:  # A blur that suits so large a shape would erase a ring or a tail.
        return inside
    if kind == "ring" and radius > 25:
        inside &= distance > radius * rng.uniform(0.4, 0.75)
    if radius > 20 and rng.random() < 0.25:
        wave = rng.uniform(0, 10) * np.sin(u / rng.uniform(10, 25))
        reach = (u > 0.8 * radius) & (u < radius + rng.uniform(30, 90))
        inside |= reach & (np.abs(v - wave) < rng.uniform(2, 6))
    return inside
