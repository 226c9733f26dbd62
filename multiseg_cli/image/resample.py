"""Shrinking and smoothing, with masked pixels left out."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from multiseg_cli.arrays import Floats, Ints, Mask
from multiseg_cli.image import Image
from multiseg_cli.kernels import kernel


def shrink_image(image: Image, shape: tuple[int, int]) -> Image:
    """Average over areas down to ``shape``. A pixel is valid if any of its sources is."""
    if shape == image.shape:
        return image
    channels, valid = shrink(image.channels, image.valid, shape)
    edges = None if image.edges is None else _strongest(image.edges * image.valid, shape)
    return replace(image, channels=channels, valid=valid, edges=edges)


def _strongest(edges: Floats, shape: tuple[int, int]) -> Floats:
    """A mean would fade a thin line."""
    for axis, size in enumerate(shape):
        edges = np.maximum.reduceat(edges, np.arange(size) * edges.shape[axis] // size, axis)
    return edges


def halve(image: Image) -> Image:
    """Means of the valid pixels in blocks of 2×2. An odd last row or column is its own block."""
    channels, valid = _halve(image.channels, image.valid)
    return replace(image, channels=channels, valid=valid, edges=None)


def shrink(planes: Floats, valid: Mask, shape: tuple[int, int]) -> tuple[Floats, Mask]:
    """Area means of the valid pixels of (C, H, W) planes, and where there are any."""
    rows, columns = _overlaps(valid.shape[0], shape[0]), _overlaps(valid.shape[1], shape[1])
    if valid.all():
        return _sum_areas(planes, *rows, *columns), np.ones(shape, bool)
    share = _sum_areas(valid[None].astype(np.float32), *rows, *columns)[0]
    sums = _sum_areas(np.where(valid, planes, np.float32(0)), *rows, *columns)
    return np.minimum(sums / np.maximum(share, np.float32(1e-20)), planes.max()), share > 0


def resize(planes: Floats, shape: tuple[int, int]) -> Floats:
    """(C, H, W) planes at ``shape``: area means along an axis that shrinks, else linear."""
    if planes.shape[1:] == shape:
        return planes
    return _sum_areas(planes, *_taps(planes.shape[1], shape[0]), *_taps(planes.shape[2], shape[1]))


def resize_window(
    read: Callable[[slice, slice], Floats],
    source_shape: tuple[int, int],
    shape: tuple[int, int],
    rows: slice,
    columns: slice,
) -> Floats:
    """A window of what ``resize`` gives, for planes that are ``read`` by rows and columns."""
    spans, taps = [], []
    for source_size, size, span in zip(source_shape, shape, (rows, columns), strict=True):
        sources, shares = (part[:, span] for part in _taps(source_size, size))
        spans.append(slice(int(sources.min()), int(sources.max()) + 1))
        taps += [np.ascontiguousarray(sources - sources.min()), shares.copy()]
    return _sum_areas(np.ascontiguousarray(read(*spans)), *taps)


def nearest_sources(size: int, source_size: int) -> Ints:
    """For each of ``size`` positions along an axis, the source pixel under its centre."""
    return ((2 * np.arange(size) + 1) * source_size // (2 * size)).astype(np.int32)


def stretch(plane: NDArray[Any], shape: tuple[int, ...]) -> NDArray[Any]:
    """Resample the last two axes to ``shape``, taking the nearest pixel."""
    if plane.shape[-2:] == shape:
        return plane
    rows, columns = map(nearest_sources, shape, plane.shape[-2:])
    if len(rows) < plane.shape[-2]:  # The slow gather along rows meets the fewer of them.
        return plane.take(rows, axis=-2).take(columns, axis=-1)
    return plane.take(columns, axis=-1).take(rows, axis=-2)


def fill_holes(planes: NDArray[Any], valid: Mask) -> NDArray[Any]:
    """Give each masked pixel the values of the nearest valid one, so that a hole has no edge."""
    if valid.all() or not valid.any():
        return planes
    from scipy.ndimage import distance_transform_edt

    rows, columns = distance_transform_edt(~valid, return_distances=False, return_indices=True)
    return np.ascontiguousarray(planes[..., rows, columns])


def blur(planes: Floats, sigma: float, valid: Mask | None = None) -> Floats:
    """Gaussian means of (C, H, W) planes, over valid pixels only."""
    offsets = np.arange(int(2.5 * sigma + 0.5) + 1)
    taps = np.exp(-0.5 * (offsets / max(sigma, 1e-6)) ** 2)
    taps = (taps / (2 * taps.sum() - taps[0])).astype(np.float32)
    if valid is None or valid.all():
        return _convolve(planes, taps)
    share = _convolve(valid[None].astype(np.float32), taps)
    sums = _convolve(np.where(valid, planes, np.float32(0)), taps)
    return sums / np.maximum(share, np.float32(1e-20))


def _taps(source_size: int, size: int) -> tuple[Ints, Floats]:
    return (_overlaps if size <= source_size else _neighbours)(source_size, size)


def _overlaps(source_size: int, size: int) -> tuple[Ints, Floats]:
    """(taps, size): the source pixels under each target pixel, and their shares of it."""
    bounds = np.arange(size + 1) * source_size  # In units of 1/size source pixel, so exact.
    first = bounds[:-1] // size
    sources = first + np.arange((-(-bounds[1:] // size) - first).max())[:, None]
    overlap = np.minimum((sources + 1) * size, bounds[1:]) - np.maximum(sources * size, bounds[:-1])
    shares = np.maximum(overlap, 0) / source_size
    return np.minimum(sources, source_size - 1).astype(np.int32), shares.astype(np.float32)


def _neighbours(source_size: int, size: int) -> tuple[Ints, Floats]:
    """(2, size): the source pixels either side of each target pixel, and their linear weights."""
    places = np.clip((np.arange(size) + 0.5) * source_size / size - 0.5, 0, source_size - 1)
    sources, beyond = np.stack([np.floor(places), np.ceil(places)]), places % 1
    return sources.astype(np.int32), np.stack([1 - beyond, beyond]).astype(np.float32)


@kernel
def _halve(planes: Floats, valid: Mask) -> tuple[Floats, Mask]:
    """Masked pixels are 0, so they add nothing to the sums."""
    count, height, width = planes.shape
    halved = np.empty((count, (height + 1) // 2, (width + 1) // 2), np.float32)
    seen, counts = np.empty(halved.shape[1:], np.bool_), np.empty(halved.shape[2], np.float32)
    for y in range(len(seen)):
        upper, lower = 2 * y, min(2 * y + 1, height - 1)
        _sum_blocks(valid[upper], valid[lower], counts)
        for x in range(len(counts)):
            seen[y, x] = counts[x] > 0
        for c in range(count):
            row = halved[c, y]
            _sum_blocks(planes[c, upper], planes[c, lower], row)
            for x in range(len(row)):
                row[x] /= max(counts[x], np.float32(1))
    return halved, seen


@kernel(inline=True, borrows=True)
def _sum_blocks(upper: NDArray[Any], lower: NDArray[Any], sums: Floats) -> None:
    for x in range(len(upper) // 2):
        left = np.float32(upper[2 * x]) + np.float32(lower[2 * x])
        sums[x] = left + (np.float32(upper[2 * x + 1]) + np.float32(lower[2 * x + 1]))
    if len(upper) % 2:
        sums[-1] = 2 * (np.float32(upper[-1]) + np.float32(lower[-1]))


@kernel(reorder=True)
def _sum_areas(
    planes: Floats, rows: Ints, row_shares: Floats, columns: Ints, column_shares: Floats
) -> Floats:
    result = np.zeros((len(planes), rows.shape[1], columns.shape[1]), np.float32)
    line = np.empty(planes.shape[2], np.float32)
    for c in range(len(planes)):
        for y in range(rows.shape[1]):
            line[:] = 0
            for tap in range(len(rows)):
                source, share = planes[c, rows[tap, y]], row_shares[tap, y]
                for x in range(len(line)):
                    line[x] += share * source[x]
            for tap in range(len(columns)):
                for x in range(columns.shape[1]):
                    result[c, y, x] += column_shares[tap, x] * line[np.uint32(columns[tap, x])]
    return result


@kernel(inline=True, reorder=True, borrows=True)
def _add_pair(target: Floats, one: Floats, other: Floats, weight: np.float32) -> None:
    for x in range(len(target)):
        target[x] += weight * (one[x] + other[x])


@kernel(reorder=True)
def _convolve(planes: Floats, taps: Floats) -> Floats:
    """Apply a symmetric filter, given from its centre outward, along both axes."""
    count, height, width = planes.shape
    radius = len(taps) - 1
    result = np.zeros((count, height, width), np.float32)
    line = np.empty(width + 2 * radius, np.float32)
    middle = line[radius : radius + width]
    for c in range(count):
        for y in range(height):
            middle[:] = 0
            for d in range(radius + 1):
                above, below = planes[c, max(y - d, 0)], planes[c, min(y + d, height - 1)]
                _add_pair(middle, above, below, taps[d] * np.float32(1 if d else 0.5))
            line[:radius] = middle[0]
            line[radius + width :] = middle[-1]
            for d in range(radius + 1):
                weight = taps[d] * np.float32(1 if d else 0.5)
                _add_pair(result[c, y], line[radius - d :], line[radius + d :], weight)
    return result
