"""Micrographs of many instruments and materials. The background and its dirt have the label 0."""

import io

import numpy as np
from numpy.random import Generator
from PIL import Image
from scipy import ndimage

from multiseg_cli.arrays import Bytes, Doubles, Ints
from multiseg_cli.fit.scenes.objects import cells, expose, grains, scatter
from multiseg_cli.fit.scenes.surfaces import (
    SIZE,
    X,
    Y,
    borders_of,
    log_uniform,
    photograph,
    smooth_noise,
    texture,
)
from multiseg_cli.fit.scenes.tissue import draw_tissue
from multiseg_cli.regions.pieces import label_pieces

KINDS = {
    "cells": 0.14,
    "grains": 0.1,
    "particles": 0.43,
    "tissue": 0.15,
    "blocks": 0.12,
    "blank": 0.06,
}
SHAPES = {"round": 0.42, "polygon": 0.16, "rod": 0.16, "blob": 0.18, "spindle": 0.08}
LOOKS = {"flat": 0.2, "dome": 0.2, "lit": 0.17, "rim": 0.15, "phase": 0.1, "relief": 0.06}
LOOKS |= {"nucleus": 0.12}
LEAST_AREA = 10
EXTREME_SHARE = 0.2  # Of the particle scenes: the smallest objects beside the largest.


def draw_micrograph(rng: Generator) -> tuple[Bytes, Ints]:
    kind = rng.choice(list(KINDS), p=list(KINDS.values()))
    if kind == "grains":
        tone, labels = grains(rng, ())
        picture = expose(tone, rng)
    elif kind == "cells":
        tone, labels = cells(rng, ())
        picture, labels = expose(tone + _dirt(rng), rng), labels - 1
    elif kind == "particles":
        picture, labels = _particles(rng)
    elif kind == "blocks":
        picture, labels = _blocks(rng)
    elif kind == "tissue":
        picture, labels = draw_tissue(rng)
    else:
        picture, labels = _blank(rng), np.zeros(X.shape, np.int32)
    if rng.random() < (0.4 if kind == "blank" else 0.15):
        Image.fromarray(picture).save(
            file := io.BytesIO(), "JPEG", quality=rng.choice([50, 75]).item()
        )
        picture = np.asarray(Image.open(file))
    return picture, labels


def _blank(rng: Generator) -> Bytes:
    light = rng.choice([0, 0.02, 0.1]) * smooth_noise(rng, rng.uniform(40, 100))
    if rng.random() < 0.4:  # A vignette.
        row, column = rng.uniform(0.3, 0.7, 2) * SIZE
        light += rng.uniform(-0.3, 0.1) * (
            np.hypot(Y - row, X - column) / SIZE * 1.4
        ) ** rng.choice([2, 4])
    tone = rng.uniform(0.05, 0.9) + light + 0.3 * _dirt(rng)
    return photograph(
        tone[..., None].repeat(rng.choice([1, 3]), 2), log_uniform(rng, 0.003, 0.1), rng
    )


def _blocks(rng: Generator) -> tuple[Bytes, Ints]:
    """Crisp upright boxes, which unlike a scale bar are compact: pads, crystals or a test chart."""
    labels, side = np.zeros(X.shape, np.int32), log_uniform(rng, 7, 110)
    variety = rng.choice([0, 0.3])
    for _ in range(round(log_uniform(rng, 0.1, 1.5) * min(SIZE / side, 12) ** 2) + 1):
        height, width = (side * np.exp(variety * rng.normal(size=2).clip(-1.5, 1.5))).clip(6, 200)
        top, left = rng.integers(2, [SIZE - int(height), SIZE - int(width)])
        bottom, right = top + int(height), left + int(width)
        if not labels[top - 2 : bottom + 2, left - 2 : right + 2].any():
            labels[top:bottom, left:right] = labels.max() + 1
    tones = 1 - rng.choice([0, 0.6]) * rng.random((labels.max() + 1, rng.choice([1, 1, 3])))
    tones[0] = 0
    picture = 0.5 + rng.choice([0.6, 0.6, -0.6]) * (tones[labels] - 0.5)
    return photograph(picture, rng.choice([0, log_uniform(rng, 0.003, 0.08)]), rng), labels


def _dirt(rng: Generator) -> Doubles:
    """Specks too small to count, scratches, and the faint shadows of dust out of focus."""
    dirt = np.zeros(X.shape)
    if rng.random() < 0.35:
        count = round(log_uniform(rng, 3, 150))
        dirt[*rng.integers(SIZE, size=(2, count))] = rng.uniform(0.2, 1, count) * rng.choice(
            [-1, 1]
        )
        sigma = rng.uniform(0.2, 0.7)
        dirt = ndimage.gaussian_filter(dirt, sigma) * (1 + 4 * sigma**2)
    if rng.random() < 0.12:
        angle = rng.uniform(0, np.pi)
        across = (X - SIZE / 2) * np.cos(angle) + (Y - SIZE / 2) * np.sin(angle)
        across += rng.choice([0, 12]) * smooth_noise(rng, 40) + rng.normal(0, 50)
        dirt += rng.normal(0, 0.4) * np.exp(-((across / rng.uniform(0.6, 1.5)) ** 2))
    if rng.random() < 0.2:
        dirt += rng.normal(0, 0.06) * np.maximum(smooth_noise(rng, rng.uniform(5, 14)) - 1.5, 0)
    return dirt


def _particles(rng: Generator) -> tuple[Bytes, Ints]:
    labels, reach = _place(rng)
    inside, count = labels > 0, labels.max() + 1
    radius = np.sqrt(np.median(np.bincount(labels.ravel())[labels[inside]]) / np.pi)
    brightness = np.exp(rng.normal(0, rng.choice([0.03, 0.15, 0.35]), count)).clip(0.4, 2)
    look = rng.choice(list(LOOKS), p=list(LOOKS.values()))
    tone = _shade(look, labels, reach, radius, rng) * np.where(inside, brightness[labels], 1)
    if rng.random() < 0.5:
        grain = rng.uniform(0.6, max(radius / 6, 0.8))
        pattern = (
            smooth_noise(rng, grain) if radius < 14 or rng.random() < 0.6 else texture(rng, ())
        )
        tone += inside * rng.uniform(0.03, 0.22) * pattern
    if rng.random() < 0.3:
        tone += ~inside * rng.uniform(0.02, 0.12) * texture(rng, ())
    if rng.random() < 0.3:  # Light from out of focus, or a cast shadow.
        tone += ~inside * rng.uniform(-0.3, 0.6) * ndimage.gaussian_filter(1.0 * inside, radius / 2)
    tone = ndimage.gaussian_filter(tone + _dirt(rng), rng.choice([0, 0, 0.15]) * min(radius, 20))
    if rng.random() < 0.75:
        return expose(tone * rng.choice([1, 1, -1]), rng), labels
    stains = rng.dirichlet([0.4] * 3, rng.choice([1, 2, 3, count]))
    stains = (stains / stains.max(1, keepdims=True))[rng.integers(len(stains), size=count)]
    stained = ndimage.gaussian_filter(tone[..., None] * stains[labels], (0.6, 0.6, 0))
    stained *= rng.uniform(0.5, 0.9) / np.abs(stained).max()
    ground = rng.uniform(0, 0.25) + rng.uniform(0, 0.1, 3) + 0.02 * smooth_noise(rng, 50)[..., None]
    picture = ground + stained if rng.random() < 0.5 else 1 - ground - stained
    return photograph(picture, log_uniform(rng, 0.005, 0.06), rng), labels


def _place(rng: Generator) -> tuple[Ints, Doubles]:
    """Labels, and each pixel's reach from its object's middle, which is 1 at the outline."""
    shape = rng.choice(list(SHAPES), p=list(SHAPES.values()))
    radius = log_uniform(rng, 3.5, 36)
    groups = [scatter(rng, radius, rng.choice([0.05, 0.15, 0.3, 0.55]))]
    if is_extreme := rng.random() < EXTREME_SHARE:
        count = rng.integers(4, 30)
        groups = [(rng.uniform(0, SIZE, (count, 2)), 2.8 + rng.exponential(2, count))]
    if is_extreme or rng.random() < 0.3:  # A few giants, in front of the rest.
        count = rng.integers(1, 4)
        groups.append(
            (
                rng.uniform(0.1, 0.9, (count, 2)) * SIZE,
                rng.uniform(30, 95, count) * rng.choice([1, 1.8 / count]),
            )
        )
    piled, stretch = rng.random() < 0.4, {"rod": (2, 6), "spindle": (2, 5)}.get(shape, (1, 1.7))
    labels, reach, label = np.zeros(X.shape, np.int32), np.ones(X.shape), 0
    for number, (centres, radii) in enumerate(groups):
        for (row, column), size in zip(centres, radii.clip(3, 170), strict=True):
            ratio = np.sqrt(min(rng.uniform(*stretch), (size / 2.2) ** 2))
            span = 1.6 * size * ratio
            box = tuple(slice(max(int(c - span), 0), int(c + span) + 1) for c in (row, column))
            own = _reach(shape, (Y[box] - row) / size, (X[box] - column) / size, ratio, rng)
            taken = own < (1 if piled or number else reach[box])
            if np.count_nonzero(labels[box][own < 1]) < 0.4 * np.count_nonzero(own < 1) or number:
                label += 1
                labels[box][taken], reach[box][taken] = label, own[taken]
    pieces = label_pieces(labels)[0]
    return pieces * (np.bincount(pieces.ravel()) >= LEAST_AREA)[pieces], reach


def _reach(shape: str, y: Doubles, x: Doubles, ratio: float, rng: Generator) -> Doubles:
    angle = rng.uniform(0, 2 * np.pi)
    u, v = x * np.cos(angle) + y * np.sin(angle), y * np.cos(angle) - x * np.sin(angle)
    if shape in ("rod", "spindle"):
        v = v + rng.normal(0, 0.08) * u**2
    if shape == "rod":
        return ratio * np.hypot(np.maximum(np.abs(u) - ratio + 1 / ratio, 0), v)
    u, v = u / ratio, v * ratio
    if shape == "spindle":
        return np.sqrt(u**2 / 1.5 + np.abs(v))
    if shape == "polygon":
        sides = rng.integers(4, 8)
        normals = (np.arange(sides) + rng.uniform(-0.2, 0.2, sides)) * 2 * np.pi / sides
        return 1.15 * np.max([u * np.cos(n) + v * np.sin(n) for n in normals], axis=0)
    bearing, roughness = np.arctan2(v, u), 0.3 if shape == "blob" else rng.choice([0, 0.06])
    lobes = sum(rng.normal() / n * np.sin(n * bearing + rng.uniform(0, 7)) for n in range(3, 8))
    return np.hypot(u, v) * np.exp(roughness * lobes)


def _shade(look: str, labels: Ints, reach: Doubles, radius: float, rng: Generator) -> Doubles:
    """How one kind of instrument shows the objects, on a ground of 0."""
    inside = labels > 0
    dome = inside * np.sqrt(np.maximum(1 - reach**2, 0))
    rim = np.exp(-((borders_of(labels) / rng.uniform(1, max(radius / 6, 1.8))) ** 2))
    slope = np.tensordot(np.gradient(ndimage.gaussian_filter(dome, 0.8)), [0.6, 0.8], (0, 0))
    slope /= np.abs(slope[inside]).mean() + 1e-6
    if look == "dome":
        share = rng.uniform(0.3, 0.7)
        return share * dome + (1 - share) * inside
    if look == "lit":
        return inside * (0.8 + 0.4 * np.tanh(slope / 2) + rng.uniform(-0.4, 0.6) * reach**4)
    if look == "rim":
        return inside * (rng.uniform(0, 0.6) + rim * rng.choice([-1, 1]))
    if look == "phase":
        body = ndimage.gaussian_filter(1.0 * inside, rng.uniform(1.5, max(radius / 3, 2)))
        return 1.6 * (body - inside) - rng.uniform(0, 0.5) * dome
    if look == "relief":
        return np.tanh(slope / 2.5) * 0.8 + rng.uniform(0, 0.2) * inside
    if look == "nucleus":
        marked = rng.random(labels.max() + 1) < rng.choice([0.1, 1])
        core = marked[labels] & (reach < rng.uniform(0.25, 0.5))
        return inside * (1 + rng.uniform(-0.7, 1.5) * core - 0.3 * rim)
    return inside * (1 - rng.choice([0, 0.3, 0.6]) * rim)
