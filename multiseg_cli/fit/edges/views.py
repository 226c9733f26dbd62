"""Random views of labelled photos, which make the edges indifferent to pose and camera."""

from typing import NamedTuple

import numpy as np

from multiseg_cli.arrays import Floats, Ints
from multiseg_cli.cues.colour import LUMA
from multiseg_cli.fit.views import mirror
from multiseg_cli.image.resample import blur
from multiseg_cli.kernels import kernel

ZOOM_RANGE = (0.65, 1.5)
GREY_SHARE = 0.15
NOISY_SHARE = 0.2
MOST_NOISE = 0.06


class Example(NamedTuple):
    """(3, H, W) RGB in the working range, and (people, H, W) labels that are 0 where masked."""

    rgb: Floats
    labels: Ints


def random_view(
    example: Example, shape: tuple[int, int], rng: np.random.Generator, *, turn: bool = True
) -> Example:
    """Crop, flip, zoom and maybe turn an example, then change its tones."""
    # Unresampled views keep the crisp edges and white noise that interpolation would smooth.
    exact = rng.random() < 0.35
    zoom = 1.0 if exact else np.exp(rng.uniform(*np.log(ZOOM_RANGE)))
    angle = np.pi / 2 * rng.integers(4) if turn and rng.random() < 0.4 else 0.0
    if turn and not exact:
        angle += rng.normal(0, 0.35)
    cos, sin = np.cos(angle), np.sin(angle)
    axes = np.array([[cos, sin], [-sin, cos]]) * [1, rng.choice([-1, 1])] / zoom
    size = np.array(example.labels.shape[1:])
    slack = np.maximum(size - np.abs(axes) @ shape * (0.8 if turn else 1), 0) / 2
    corner = np.rint(size / 2 + rng.uniform(-slack, slack) - axes @ shape / 2)
    rgb, labels = _warp(example.rgb, example.labels, axes, corner, *shape)
    return Example(_retouch(rgb, rng), labels)


def _retouch(rgb: Floats, rng: np.random.Generator) -> Floats:
    is_grey = rng.random() < GREY_SHARE or np.array_equal(rgb[0], rgb[1])
    luma = np.einsum("c,chw->hw", np.array(LUMA, np.float32), rgb)[None]
    if is_grey:
        rgb = luma
    else:
        rgb = luma + (rgb - luma) * np.float32(np.exp(rng.normal(0, 0.25)))
        rgb *= np.exp(rng.normal(0, 0.06, (3, 1, 1))).astype(np.float32)
        if rng.random() < 0.1:
            rgb = rgb[rng.permutation(3)]
    rgb = np.clip(rgb, 0, 1) ** np.float32(np.exp(rng.normal(0, 0.2)))
    rgb = (rgb - 0.5) * np.float32(rng.uniform(0.75, 1.1)) + np.float32(rng.normal(0.5, 0.03))
    if rng.random() < 0.1:
        rgb = blur(rgb, rng.uniform(0.4, 1))
    if rng.random() < NOISY_SHARE:
        rgb += rng.standard_normal(rgb.shape, np.float32) * np.float32(rng.uniform(0, MOST_NOISE))
    return np.clip(np.broadcast_to(rgb, (3, *rgb.shape[1:])), 0, 1, order="C")


@kernel
def _warp(
    rgb: Floats, labels: Ints, axes: Floats, corner: Floats, height: int, width: int
) -> tuple[Floats, Ints]:
    """Sample colours bilinearly and labels at the nearest pixel, mirroring at the frame."""
    people, rows, columns = labels.shape
    new_rgb = np.empty((3, height, width), np.float32)
    new_labels = np.empty((people, height, width), np.int32)
    for y in range(height):
        for x in range(width):
            v = mirror(corner[0] + axes[0, 0] * (y + 0.5) + axes[0, 1] * (x + 0.5), rows)
            u = mirror(corner[1] + axes[1, 0] * (y + 0.5) + axes[1, 1] * (x + 0.5), columns)
            top, left = int(v), int(u)
            bottom, right = min(top + 1, rows - 1), min(left + 1, columns - 1)
            for c in range(3):
                upper = rgb[c, top, left] + (u - left) * (rgb[c, top, right] - rgb[c, top, left])
                lower = rgb[c, bottom, left]
                lower += (u - left) * (rgb[c, bottom, right] - lower)
                new_rgb[c, y, x] = upper + (v - top) * (lower - upper)
            for person in range(people):
                new_labels[person, y, x] = labels[person, int(v + 0.5), int(u + 0.5)]
    return new_rgb, new_labels
