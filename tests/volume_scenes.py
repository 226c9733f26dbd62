"""Drawn z-stacks with known answers. Lengths are in pixels, and slices are ``gap`` apart."""

import numpy as np
from scipy import ndimage


def balls(shape, centres, radii, gap=1.0):
    """Label ellipsoids, each with one radius or three. A shared voxel goes to the deeper one."""
    labels, nearest = np.zeros(shape, np.int32), np.ones(shape, np.float32)
    places = [axis * step for axis, step in zip(np.indices(shape, sparse=True), (gap, 1, 1))]  # noqa: B905
    for label, (centre, radius) in enumerate(zip(centres, radii, strict=True), 1):
        axes = zip(places, centre, np.broadcast_to(radius, 3), strict=True)
        distance = sum(((place - middle) / half) ** 2 for place, middle, half in axes)
        labels[distance < nearest] = label
        np.minimum(nearest, distance, out=nearest, casting="unsafe")
    return labels


def nuclei(
    seed,
    *,
    shape=(32, 96, 96),
    count=14,
    radius=8,
    gap=2.0,
    glow=0.3,
    haze=0.0,
    noise=0.1,
    flare=1.0,
):
    """(uint16 stack, labels): uneven nuclei that dim with depth.

    Every third sits on the one before, and every sixth is ``flare`` times as bright.
    """
    rng, centres, radii = np.random.default_rng(seed), [], []
    extent = np.multiply(shape, (gap, 1, 1))
    for _ in range(200 * count):
        size = radius * rng.uniform(0.8, 1.2)
        centre = rng.uniform(size, extent - size)
        if len(centres) % 3 == 2 and rng.random() < 0.98:
            way = np.array([rng.choice([-1, 1]), *rng.normal(0, 0.3, 2)])
            centre = centres[-1] + way / np.linalg.norm(way) * (size + radii[-1])
        apart = np.linalg.norm(np.reshape(centres, (-1, 3)) - centre, axis=1)
        inside = np.all((centre >= size) & (centre <= extent - size))
        if len(centres) < count and inside and np.all(apart > 0.99 * np.add(radii, size)):
            centres.append(centre)
            radii.append(size)
    labels = balls(shape, centres, [size * rng.uniform(0.85, 1.1, 3) for size in radii], gap)

    def blurred(values, along, across):
        return ndimage.gaussian_filter(values, (along / gap, across, across))

    grain = blurred(rng.normal(size=shape), 1.5, 1.5)
    tones = np.append(0, rng.uniform(0.55, 1, len(centres)))
    tones[1::6] *= flare
    dye = tones[labels] * np.exp(grain / grain.std() / 5)
    light = blurred(dye, 2, 0.8) + glow * blurred(dye, 1.2 * radius, 0.5 * radius)
    light += haze * blurred((balls(shape, [extent / 2], [0.45 * extent], gap) > 0) * 1.0, 8, 4)
    light *= np.linspace(1, 0.6, shape[0])[:, None, None]
    light += noise * np.sqrt(0.3 + light) * rng.normal(size=shape)
    return np.clip(400 + 500 * light, 0, None).astype(np.uint16), labels
