"""Stained sections, in which the nuclei count and the clear fat cells and lumens do not."""

import numpy as np
from numpy.random import Generator
from scipy import ndimage

from multiseg_cli.arrays import Bytes, Doubles, Ints
from multiseg_cli.fit.scenes.surfaces import (
    SIZE,
    X,
    Y,
    borders_of,
    log_uniform,
    photograph,
    smooth_noise,
    voronoi,
)

# Optical densities in red, green and blue.
HAEMATOXYLIN, EOSIN = np.array([0.65, 0.70, 0.29]), np.array([0.07, 0.99, 0.11])


def draw_tissue(rng: Generator) -> tuple[Bytes, Ints]:
    stroma = _stroma(rng)
    labels = _nuclei(stroma, rng)
    fibres = smooth_noise(rng, rng.uniform(0.7, 2), rng.choice([1, 3, 8]))
    fibres = 0.3 * fibres + 0.25 * smooth_noise(rng, rng.uniform(3, 15))
    pink = stroma * rng.uniform(0.1, 0.5) * np.exp(fibres)
    chromatin = np.exp(rng.uniform(0.1, 0.4) * smooth_noise(rng, rng.uniform(0.6, 1.3)))
    chromatin += rng.uniform(0, 0.5) * (borders_of(labels) < 2)
    depth = log_uniform(rng, 0.35, 1.2) * np.exp(rng.normal(0, 0.25, labels.max() + 1))
    blue = np.where(labels > 0, depth[labels] * chromatin, rng.uniform(0.2, 0.9) * pink)
    stains = np.array([HAEMATOXYLIN, EOSIN]) * np.exp(rng.normal(0, 0.12, (2, 3)))
    blur = rng.uniform(0.6, 1.3)
    density = ndimage.gaussian_filter(np.dstack([blue, pink]) @ stains, (blur, blur, 0))
    return photograph(
        rng.uniform(0.85, 0.97) * np.exp(-density), rng.uniform(0, 0.012), rng
    ), labels


def _stroma(rng: Generator) -> Doubles:
    """How much tissue there is at each pixel: walls between clear cells, and solid stretches."""
    spacing = log_uniform(rng, 70, 260)
    cells = voronoi(rng, spacing, rng.uniform(0, 0.05) * spacing)
    rounding, stroma = rng.uniform(2, spacing / 8), np.ones(X.shape)
    wall = rng.uniform(0.6, 2.5) * np.exp(0.4 * smooth_noise(rng, 15))
    inner, solid_share = borders_of(cells) > wall, rng.choice([0, 0, 0.3, 0.6])
    for cell in np.unique(cells):
        clear = inner & (ndimage.gaussian_filter(1.0 * (cells == cell), rounding) > 0.53)
        if rng.random() >= solid_share:
            stroma[clear & (cells == cell)] = rng.choice([0, 0, 0, 0.12])
    if rng.random() < 0.4:  # Folds, where a wall lies flat.
        stroma = np.maximum(stroma, 0.2 * (borders_of(cells) < 12 * smooth_noise(rng, 25)))
    return stroma


def _nuclei(stroma: Doubles, rng: Generator) -> Ints:
    """Ellipses in the tissue, which flatten along a thin wall."""
    room = ndimage.gaussian_filter(1.0 * (stroma == 1), 3)
    yy, yx, xx = (ndimage.gaussian_filter(room, 2, order) for order in ((2, 0), (1, 1), (0, 2)))
    along = np.arctan2(2 * yx, xx - yy) / 2
    labels, radius = np.zeros(X.shape, np.int32), log_uniform(rng, 5, 11)
    places = np.flatnonzero(stroma == 1)
    count = min(2 + rng.poisson(len(places) / log_uniform(rng, 500, 4000)), len(places))
    for row, column in zip(*np.divmod(rng.choice(places, count), SIZE), strict=True):
        is_squeezed = room[row, column] < 0.85
        angle = along[row, column] if is_squeezed else rng.uniform(0, np.pi)
        ratio = np.sqrt(rng.uniform(1.8, 4.5) if is_squeezed else rng.uniform(1, 2.5))
        y, x = Y - row, X - column
        u, v = x * np.cos(angle) + y * np.sin(angle), y * np.cos(angle) - x * np.sin(angle)
        inside = np.hypot(u / ratio, v * ratio) < radius * np.exp(rng.normal(0, 0.2))
        if not labels[inside].any():
            labels[inside] = labels.max() + 1
    return labels
