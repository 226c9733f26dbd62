"""What drawn regions are filled with, and the camera that sees them."""

from collections.abc import Sequence

import numpy as np
from numpy.random import Generator
from scipy import ndimage

from multiseg_cli.arrays import Bytes, Doubles, Floats, Ints

SIZE = 288
Y, X = np.mgrid[:SIZE, :SIZE].astype(float)


def log_uniform(rng: Generator, low: float, high: float) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def smooth_noise(rng: Generator, sigma: float, stretch: float = 1.0) -> Doubles:
    """Gaussian noise of unit deviation, correlated over ``sigma`` and further one way."""
    v, u = np.fft.fftfreq(SIZE)[:, None], np.fft.rfftfreq(SIZE)
    angle = rng.uniform(0, np.pi)
    along, across = u * np.cos(angle) + v * np.sin(angle), v * np.cos(angle) - u * np.sin(angle)
    gain = np.exp(-2 * (np.pi * sigma) ** 2 * ((stretch * along) ** 2 + across**2))
    return _standardise(np.fft.irfft2(np.fft.rfft2(rng.normal(size=X.shape)) * gain))


def voronoi(rng: Generator, spacing: float, wobble: float) -> Ints:
    """Cells about ``spacing`` wide, whose walls wander by ``wobble`` pixels."""
    from scipy.spatial import KDTree

    if rng.random() < 0.6:
        sites = rng.uniform(0, SIZE, (max(2, round((SIZE / spacing) ** 2)), 2))
    else:
        grid = np.mgrid[0 : SIZE + spacing : spacing, 0 : SIZE + spacing : spacing]
        sites = grid.reshape(2, -1).T + rng.uniform(-0.45, 0.45, (grid[0].size, 2)) * spacing
    moved = [axis + wobble * smooth_noise(rng, min(spacing / 3, 30)) for axis in (Y, X)]
    return KDTree(sites).query(np.stack(moved, -1))[1].astype(np.int32) + 1


def borders_of(labels: Ints) -> Doubles:
    """Each pixel's distance from the nearest border, which lies between two pixels."""
    cross = ndimage.generate_binary_structure(2, 1)
    inner = ndimage.grey_dilation(labels, footprint=cross) == ndimage.grey_erosion(
        labels, footprint=cross
    )
    return ndimage.distance_transform_edt(inner) + 0.5


def texture(rng: Generator, swatches: Sequence[Floats]) -> Doubles:
    """A pattern of zero mean and unit deviation. ``swatches`` are grey patches of real surfaces."""
    kind = rng.choice(["white", "cloud", "stripes", "checks", "spots", "bricks", "pebbles"])
    angle = rng.choice([0, np.pi / 2, np.pi / 4, *rng.uniform(0, np.pi, 4)])
    u, v = X * np.cos(angle) + Y * np.sin(angle), Y * np.cos(angle) - X * np.sin(angle)
    period = log_uniform(rng, 3.5, 15)
    if swatches and rng.random() < 0.35:
        swatch = swatches[int(rng.integers(len(swatches)))]
        pattern = ndimage.map_coordinates(swatch, [u + 999, v + 999], order=1, mode="mirror")
    elif kind == "white":
        pattern = rng.normal(size=X.shape)
    elif kind == "cloud":
        pattern = smooth_noise(rng, log_uniform(rng, 0.5, 2.2), rng.choice([1, 1, 3, 6]))
    elif kind == "stripes":
        bend = rng.choice([0, 0, 1]) * smooth_noise(rng, 14)
        pattern = np.tanh(np.sin(2 * np.pi * u / period + bend) * rng.choice([0.3, 0.3, 2, 50]))
    elif kind == "checks":
        pattern = np.tanh(5 * np.sin(2 * np.pi * u / period) * np.sin(2 * np.pi * v / period))
    elif kind == "spots":
        pattern = np.tanh(3 * (smooth_noise(rng, rng.uniform(0.8, 2)) - rng.uniform(0, 1.2)))
    elif kind == "bricks":
        joints = (v % period < 1.5) | ((u + v // period * period) % (2.5 * period) < 1.5)
        pattern = ndimage.gaussian_filter(joints * 1.0, 0.5) + 0.1 * smooth_noise(rng, 1)
    else:
        cells = voronoi(rng, rng.uniform(4, 8), 0)
        pattern = ndimage.gaussian_filter(rng.normal(size=cells.max() + 1)[cells], 0.5)
    return _standardise(pattern) * rng.choice([-1, 1])


def photograph(picture: Doubles, noise: float, rng: Generator) -> Bytes:
    """Add sensor noise to (H, W, C) and keep 8 bits."""
    grain = rng.normal(size=picture.shape)
    if rng.random() < 0.15:
        grain = _standardise(ndimage.gaussian_filter(grain, (0.6, 0.6, 0)))
        noise *= 0.6
    if rng.random() < 0.25:  # Photon noise grows with the signal.
        grain *= np.sqrt(np.clip(picture, 0.02, 1) / max(picture.mean(), 0.3))
    return np.clip(np.rint(255 * (picture + noise * grain)), 0, 255).astype(np.uint8).squeeze()


def _standardise(values: Doubles) -> Doubles:
    return (values - values.mean()) / max(values.std(), 1e-9)
