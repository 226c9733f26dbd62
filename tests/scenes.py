"""Small drawn scenes with known answers."""

import numpy as np
from scipy import ndimage

CUE_SCENES = ("gradual-edge", "stripes", "thin-tail", "variance", "weak-edge-in-noise")


def to_bytes(picture):
    return np.clip(np.rint(picture * 255), 0, 255).astype(np.uint8)


def cue_scene(name, seed=0):
    """One object set apart by the named cue: (uint8 picture, mask)."""
    rng = np.random.default_rng(seed)
    y, x = np.mgrid[:200, :240].astype(float)
    y, x = y - rng.uniform(90, 110), x - rng.uniform(100, 125)
    radius = rng.uniform(42, 48) if name == "thin-tail" else rng.uniform(48, 60)
    depth = radius - np.hypot(y, x)
    mask = depth > 0
    noise = rng.normal(size=mask.shape)
    if name == "gradual-edge":
        picture = 0.35 + 0.3 / (1 + np.exp(-depth / 4)) + 0.02 * noise
    elif name == "stripes":
        angle = rng.uniform(0, np.pi)
        wave = np.sin((x * np.cos(angle) + y * np.sin(angle)) * 2 * np.pi / rng.uniform(7, 10))
        picture = np.where(mask, 0.6 + 0.2 * wave, 0.35) + 0.02 * noise
    elif name == "thin-tail":
        mask |= (x > 0) & (x < 108) & (np.abs(y - 8 * np.sin(x / 14)) < 4)
        picture = 0.35 + 0.3 * mask + 0.04 * noise
    elif name == "variance":
        picture = 0.5 + np.where(mask, 0.15, 0.02) * noise
    else:
        picture = 0.47 + 0.07 * mask + 0.05 * noise
    return to_bytes(picture), mask


def patchwork(seed, shape=(60, 80), channels=3, cells=6, noise=0.02):
    """Voronoi cells of distinct colours: (uint8 picture, labels from 1)."""
    rng = np.random.default_rng(seed)
    empty = np.ones(shape, bool)
    empty.flat[rng.choice(empty.size, min(cells, empty.size), replace=False)] = False
    nearest = ndimage.distance_transform_edt(empty, return_distances=False, return_indices=True)
    labels = np.cumsum(~empty).reshape(shape)[tuple(nearest)]
    colours = np.stack([rng.permutation(np.linspace(0.1, 0.9, cells)) for _ in range(channels)], 1)
    return to_bytes(colours[labels - 1] + rng.normal(0, noise, (*shape, channels))), labels


def best_iou(labels, mask):
    """The overlap of ``mask`` with the region that fits it best."""
    shared = np.bincount(labels[mask], minlength=labels.max() + 1)
    return float((shared / (np.bincount(labels.ravel()) + mask.sum() - shared)).max())


def covering(labels, truth):
    """The area-weighted best IoU of each true region but 0."""
    regions = [truth == label for label in np.unique(truth) if label]
    return sum(best_iou(labels, mask) * mask.sum() for mask in regions) / np.count_nonzero(truth)


def discs(seed, radius=10, grid=(4, 4), noise=0.05, jitter=0.5):
    """Discs of tone 1 on a ground of 0, one to a square of a grid, and their labels."""
    rng, pitch = np.random.default_rng(seed), int(4 * radius + 4)
    y, x = np.mgrid[: grid[0] * pitch, : grid[1] * pitch]
    square = y // pitch * grid[1] + x // pitch
    moved = pitch / 2 + jitter * radius * rng.uniform(-1, 1, (2, square.max() + 1))[:, square]
    labels = (square + 1) * (np.hypot(y % pitch - moved[0], x % pitch - moved[1]) <= radius)
    return rng.normal(labels > 0, noise), labels
