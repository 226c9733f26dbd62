"""Random stains, exposures and flaws, which teach the object network to look past them."""

import functools
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from multiseg_cli.arrays import Floats
from multiseg_cli.cues.colour import LUMA
from multiseg_cli.fit.objects.views import KNOWN, View
from multiseg_cli.fit.scenes.lettering import draw_stamp
from multiseg_cli.fit.scenes.surfaces import log_uniform
from multiseg_cli.image.resample import blur

NOISE_SIDE = 1024


class Camera(NamedTuple):
    """rgb = ``mixing`` @ planes^``gamma`` + ``offset``, blurred, lit along ``slope``, and noisy."""

    gamma: float
    mixing: Floats
    offset: Floats
    slope: Floats
    blur: float
    noise: float


def random_camera(channels: int, rng: Generator) -> Camera:
    mixing, offset = np.eye(3) if channels == 3 else np.ones((3, 1)), np.zeros(3)
    if channels == 3:
        saturation = 0 if rng.random() < 0.15 else np.exp(rng.normal(0, 0.3))
        mixing = saturation * mixing + (1 - saturation) * np.array(LUMA)
        if saturation:
            order = rng.permutation(3) if rng.random() < 0.2 else np.arange(3)
            mixing = mixing[order] * np.exp(rng.normal(0, 0.07, (3, 1)))
    elif rng.random() < 0.12:  # A fluorophore's colour or, once inverted, a stain's.
        tint = rng.dirichlet([0.5] * 3)
        mixing = (tint / tint.max())[:, None]
    gain = np.exp(rng.normal(0, 0.2)) if rng.random() < 0.8 else log_uniform(rng, 0.25, 1.5)
    offset += rng.choice([0, rng.random()]) * (1 - gain) + rng.normal(0, 0.02)
    if rng.random() < 0.12:
        gain, offset = -gain, 1 - offset
    return Camera(
        gamma=float(np.exp(rng.normal(0, 0.22))),
        mixing=(gain * mixing).astype(np.float32),
        offset=offset.astype(np.float32),
        slope=(rng.normal(0, 3e-4, 2) * (rng.random() < 0.2)).astype(np.float32),
        blur=rng.uniform(0.5, 1.4) * (rng.random() < 0.12),
        noise=abs(gain) * log_uniform(rng, 0.005, 0.09) * (rng.random() < 0.25),
    )


def photograph(
    planes: Floats, camera: Camera, place: tuple[float, float], step: int, rng: Generator
) -> Floats:
    """(3, H, W) of a view that starts at ``place`` from the middle, with pixels ``step`` wide."""
    if camera.blur:
        planes = blur(planes, camera.blur / step)
    rgb = np.einsum("dc,chw->dhw", camera.mixing, planes ** np.float32(camera.gamma))
    rgb += camera.offset[:, None, None]
    side = planes.shape[1]
    if camera.slope.any():
        down, across = (start + step * np.arange(side, dtype=np.float32) for start in place)
        rgb += camera.slope[0] * down[:, None] + camera.slope[1] * across
    if camera.noise:
        top, left = rng.integers(NOISE_SIDE - side, size=2)
        grain = _white_noise()[: len(planes), top : top + side, left : left + side]
        rgb += np.float32(camera.noise / step) * grain
    return np.clip(rgb, 0, 1, out=rgb)


def burn_in(view: View, rng: Generator) -> None:
    """Stamp lettering or a bar on a view. Whatever it hides of an object is left unknown."""
    stamp, side = draw_stamp(rng), len(view.labels)
    top, left = (rng.integers(-size // 2, side - min(size, side) // 2) for size in stamp.shape)
    stamp = stamp[max(-top, 0) : side - top, max(-left, 0) : side - left]
    top, left = max(top, 0), max(left, 0)
    box = np.s_[top : top + stamp.shape[0], left : left + stamp.shape[1]]
    ink = np.float32(rng.choice([1, 1, rng.uniform(0.6, 1), 0]))
    view.planes[:, *box] += stamp * (ink - view.planes[:, *box])
    view.targets[KNOWN][box] *= (stamp < 0.5) | (view.labels[box] == 0)


def fill_margin(view: View, axis: int, depth: int, is_far_side: bool, ink: float) -> None:
    """Cover one side of a view with a fill value, as around a stitched or rotated picture."""
    span = slice(max(len(view.labels) - depth, 0), None) if is_far_side else slice(max(depth, 0))
    box = (span, slice(None)) if axis == 0 else (slice(None), span)
    view.planes[:, *box], view.targets[:, *box] = ink, 0
    view.targets[KNOWN][box] = 1


@functools.cache
def _white_noise() -> Floats:
    return np.random.default_rng(0).standard_normal((3, NOISE_SIDE, NOISE_SIDE), np.float32)
