"""Random views of labelled photos, which make the edges indifferent to pose and camera."""

from typing import Any, NamedTuple

import numpy as np
from imagecodecs import jpeg8_decode, jpeg8_encode
from numpy.typing import NDArray

from multiseg_cli.arrays import Floats, Ints
from multiseg_cli.cues.colour import LUMA
from multiseg_cli.engines.swa.learned.layers import EMBEDDING, OUTPUTS
from multiseg_cli.fit.edges.lessons import Lesson
from multiseg_cli.fit.views import mirror
from multiseg_cli.image.resample import blur
from multiseg_cli.kernels import kernel

ZOOM_RANGE = (0.65, 1.5)
GREY_SHARE = 0.15
NOISY_SHARE = 0.2
MOST_NOISE = 0.06
TURNED_SHARE = 0.25
COPY_NOISE, COPY_QUALITIES = 0.025, (65, 96)


class Example(NamedTuple):
    """(3, H, W) RGB in the working range, and (people, H, W) labels that are 0 where masked.

    Where a teacher gave the labels, its ``lesson`` holds more than they do.
    """

    rgb: Floats
    labels: NDArray[Any]
    lesson: Lesson | None = None


class View(NamedTuple):
    """An example's ``rgb`` and ``labels``, and its lesson's ``shares`` and ``embedding``.

    ``blocks`` (H, W) gives each pixel's row of the embedding.
    """

    rgb: Floats
    labels: Ints
    shares: Floats | None
    embedding: NDArray[np.float16] | None
    blocks: Ints

    def window(self, top: int, left: int, side: int) -> "View":
        kept = ..., slice(top, top + side), slice(left, left + side)
        shares = None if self.shares is None else self.shares[kept]
        return View(self.rgb[kept], self.labels[kept], shares, self.embedding, self.blocks[kept])


def random_view(
    example: Example, shape: tuple[int, int], rng: np.random.Generator, *, turn: bool = True
) -> View:
    """Crop, flip, zoom and maybe turn an example, then change its tones."""
    # Unresampled views keep the crisp edges and white noise that interpolation would smooth.
    exact = rng.random() < 0.35
    zoom = 1.0 if exact else np.exp(rng.uniform(*np.log(ZOOM_RANGE)))
    angle = np.pi / 2 * rng.integers(4) if turn and rng.random() < TURNED_SHARE else 0.0
    if turn and not exact:
        angle += rng.normal(0, 0.25)
    cos, sin = np.cos(angle), np.sin(angle)
    axes = np.array([[cos, sin], [-sin, cos]]) * [1, rng.choice([-1, 1])] / zoom
    size = np.array(example.labels.shape[1:])
    slack = np.maximum(size - np.abs(axes) @ shape * (0.8 if turn else 1), 0) / 2
    corner = np.rint(size / 2 + rng.uniform(-slack, slack) - axes @ shape / 2)
    lesson = example.lesson
    shares = example.rgb[:0] if lesson is None else lesson.shares
    planes, nearest, blocks = _warp(example.rgb, shares, axes, corner, *shape)
    labels = example.labels.reshape(len(example.labels), -1).take(nearest, axis=1).astype(np.int32)
    rgb = _retouch(planes[:3], rng)
    if lesson is None:
        return View(rgb, labels, None, None, blocks)
    return View(rgb, labels, planes[3:], lesson.embedding.reshape(-1, OUTPUTS - EMBEDDING), blocks)


def saved_again(rgb: Floats, rng: np.random.Generator) -> Floats:
    """The picture as another shot or another copy of it would be: with noise, or as a JPEG."""
    if rng.random() < 0.5:
        noise = rng.standard_normal(rgb.shape, np.float32) * np.float32(rng.uniform(0, COPY_NOISE))
        return np.clip(rgb + noise, 0, 1)
    pixels = np.ascontiguousarray((255 * rgb + 0.5).astype(np.uint8).transpose(1, 2, 0))
    copy = jpeg8_decode(jpeg8_encode(pixels, int(rng.integers(*COPY_QUALITIES))))
    return copy.transpose(2, 0, 1) / np.float32(255)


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


@kernel(reorder=True)
def _warp(
    rgb: Floats, shares: Floats, axes: Floats, corner: Floats, height: int, width: int
) -> tuple[Floats, Ints, Ints]:
    """Sample both sets of planes bilinearly, mirroring at the frame.

    Also give the flat index of the nearest pixel, and of its 2×2 block.
    """
    _, rows, columns = rgb.shape
    planes = np.empty((3 + len(shares), height, width), np.float32)
    nearest, blocks = np.empty((height, width), np.int32), np.empty((height, width), np.int32)
    for y in range(height):
        for x in range(width):
            v = mirror(corner[0] + axes[0, 0] * (y + 0.5) + axes[0, 1] * (x + 0.5), rows)
            u = mirror(corner[1] + axes[1, 0] * (y + 0.5) + axes[1, 1] * (x + 0.5), columns)
            for c in range(3):
                planes[c, y, x] = _between(rgb, c, v, u)
            for c in range(len(shares)):
                planes[3 + c, y, x] = _between(shares, c, v, u)
            row, column = int(v + 0.5), int(u + 0.5)
            nearest[y, x] = row * columns + column
            blocks[y, x] = (row >> 1) * ((columns + 1) >> 1) + (column >> 1)
    return planes, nearest, blocks


@kernel(inline=True, reorder=True, borrows=True)
def _between(planes: Floats, c: int, v: float, u: float) -> np.float32:
    top, left = np.uint32(v), np.uint32(u)
    bottom = np.uint32(min(top + 1, planes.shape[1] - 1))
    right = np.uint32(min(left + 1, planes.shape[2] - 1))
    down, across = np.float32(v - top), np.float32(u - left)
    upper = planes[c, top, left] + across * (planes[c, top, right] - planes[c, top, left])
    lower = planes[c, bottom, left] + across * (planes[c, bottom, right] - planes[c, bottom, left])
    return upper + down * (lower - upper)
