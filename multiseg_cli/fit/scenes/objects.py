"""Many small things to count: cells and particles, apart or touching, and packed grains."""

from collections.abc import Sequence

import numpy as np
from numpy.random import Generator
from scipy import ndimage

from multiseg_cli.arrays import Bytes, Doubles, Floats, Ints
from multiseg_cli.fit.scenes.surfaces import (
    SIZE,
    X,
    Y,
    borders_of,
    log_uniform,
    photograph,
    smooth_noise,
    texture,
    voronoi,
)


def draw_objects(rng: Generator, swatches: Sequence[Floats]) -> tuple[Bytes, Ints]:
    tone, labels = grains(rng, swatches) if rng.random() < 0.35 else cells(rng, swatches)
    return expose(tone, rng), labels


def expose(tone: Doubles, rng: Generator) -> Bytes:
    """Blur, light and photograph a scene of contrast about 1, with noise relative to that."""
    tone = ndimage.gaussian_filter(tone, rng.choice([0, 0, 0.6, rng.uniform(0.5, 1.6)]))
    if rng.random() < 0.35:
        tone += rng.uniform(0, 0.25) * smooth_noise(rng, rng.uniform(35, 90))
    noise = log_uniform(rng, 0.015, 0.4) if rng.random() < 0.93 else 0.0
    tone = (tone - tone.min() + 2.5 * noise) / (span := np.ptp(tone) + 5 * noise + 1e-6)
    channels = 1 if rng.random() < 0.75 else 3
    low, high = rng.uniform(0, 0.25, channels), rng.uniform(0.5, 1, channels)
    if rng.random() < 0.25:
        low, high = high, low
    picture = low + tone[..., None] * (high - low)
    return photograph(picture, noise / span * np.abs(high - low).mean(), rng)


def cells(rng: Generator, swatches: Sequence[Floats]) -> tuple[Doubles, Ints]:
    radius = log_uniform(rng, 4, 32) if rng.random() < 0.6 else rng.uniform(6, 14)
    variety, roughness = rng.choice([0, 0.1, 0.25]), rng.choice([0, 0, 0.04, 0.1])
    squash = rng.choice([1, 1, 1.4, 2.2])
    centres, radii = scatter(rng, radius, variety)
    depth, labels = np.ones(X.shape), np.ones(X.shape, np.int32)
    for label, ((row, column), size) in enumerate(zip(centres, radii, strict=True), 2):
        box = tuple(slice(max(int(c - 2 * size), 0), int(c + 2 * size) + 1) for c in (row, column))
        y, x = Y[box] - row, X[box] - column
        angle, ratio = rng.uniform(0, np.pi), np.sqrt(rng.uniform(1, squash))
        u, v = x * np.cos(angle) + y * np.sin(angle), y * np.cos(angle) - x * np.sin(angle)
        lobes = sum(rng.normal() * np.sin(n * np.arctan2(v, u) + rng.uniform(0, 6)) for n in (3, 5))
        reach = np.hypot(u / ratio, v * ratio) / size * np.exp(0.6 * roughness * lobes)
        nearer = reach < depth[box]
        depth[box][nearer], labels[box][nearer] = reach[nearer], label
    inside = labels > 1
    brightness = np.exp(rng.normal(0, rng.choice([0, 0.1, 0.3]), labels.max() + 1)).clip(0.55, 1.6)
    tone = brightness[labels] * inside * (1 - rng.choice([0, 0, 0.3, 0.6]) * depth**2)
    if rng.random() < 0.2:  # A membrane, bright or dark.
        rim = borders_of(labels) < rng.uniform(1, 2.2)
        tone = np.where(rim & inside, rng.choice([-0.5, 0.4, 1.6]), tone * rng.uniform(0.4, 1))
    if rng.random() < 0.3:
        tone += inside * rng.uniform(0.03, 0.18) * smooth_noise(rng, rng.uniform(0.7, radius / 5))
    if rng.random() < 0.15:
        tone += ~inside * rng.uniform(0.02, 0.1) * texture(rng, swatches)
    return tone, labels


def scatter(rng: Generator, radius: float, variety: float) -> tuple[Doubles, Doubles]:
    """Place cells at random, some of them pressed against an earlier one."""
    wanted = max(1, round(log_uniform(rng, 0.02, 0.6) * SIZE**2 / (np.pi * radius**2)))
    clinging = rng.choice([0, 0.5, 0.5, 0.8])
    centres, radii = np.empty((0, 2)), np.empty(0)
    for _ in range(4 * wanted):
        size = max(3.0, radius * np.exp(variety * rng.normal()))
        centre, gap = rng.uniform(0, SIZE, 2), 1.15 if clinging == 0 else 0.72
        if len(radii) and rng.random() < clinging:
            other, angle = (
                rng.choice([-1, int(rng.integers(len(radii)))]),
                rng.uniform(0, 2 * np.pi),
            )
            distance = (size + radii[other]) * rng.uniform(0.72, 1.03)
            centre = centres[other] + distance * np.array([np.sin(angle), np.cos(angle)])
        clear = np.all(np.hypot(*(centres - centre).T) >= gap * (radii + size))
        if clear and len(radii) < wanted and centre.min() >= 0 and centre.max() < SIZE:
            centres, radii = np.vstack([centres, centre]), np.append(radii, size)
    return centres, radii


def grains(rng: Generator, swatches: Sequence[Floats]) -> tuple[Doubles, Ints]:
    spacing = log_uniform(rng, 14, 120)
    labels = voronoi(rng, spacing, rng.choice([0, 0, 0.06]) * spacing)
    spread = rng.choice([0, 0.08, 0.2, 0.4])
    tone = rng.normal(1, spread, labels.max() + 1).clip(0.4, 1.7)[labels]
    if rng.random() < 0.25:
        tone += rng.uniform(0.02, 0.1) * texture(rng, swatches)
    if spread == 0.4 and rng.random() < 0.4:
        return tone, labels
    distance = borders_of(labels)
    half_width = rng.uniform(0.5, min(3, spacing / 10))
    wall = np.clip(half_width + 1 - distance, 0, 1)
    if rng.random() < 0.25:  # One pixel wide, so on one side of the border.
        wall = 1.0 * ((np.roll(labels, -1, 0) != labels) | (np.roll(labels, -1, 1) != labels))
        wall[-1], wall[:, -1] = 0, 0
    if rng.random() < 0.25:
        wall *= np.clip(0.8 + 0.25 * smooth_noise(rng, 5), 0.25, 1)
    return tone * (1 - wall), labels
