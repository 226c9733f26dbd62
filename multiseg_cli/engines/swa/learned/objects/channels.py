"""The grey or RGB picture that the object network sees of any set of channels."""

import functools
from collections.abc import Callable

import numpy as np

from multiseg_cli.arrays import Doubles, Floats, Mask
from multiseg_cli.image import Image
from multiseg_cli.image.exposure import find_exposure
from multiseg_cli.image.rasters import Raster, map_strips, strip_rows
from multiseg_cli.image.resample import fill_holes, shrink
from multiseg_cli.image.windows import InMemory, Windowed, corner_of

BLOCK = 4
# Averaging blocks leaves 1/BLOCK² of the variance of white noise, and most of that of objects.
LEAST_STRUCTURE = 2.5
ENOUGH_BLOCKS = 1 << 15  # To be sure of structure without seeing the rest of the picture
MOST_SAMPLES = 1 << 16
COUNT, SUM, SQUARES, WITHIN = range(4)

View = Callable[[Image], Floats]


def object_planes(image: Image) -> Floats:
    return object_view(InMemory(image))(image)


def object_view(picture: Windowed) -> View:
    """What to see of any window. It is decided once, so all windows are seen alike."""
    view = _choose_view(picture)
    return lambda image: fill_holes(view(image), image.valid)


def _choose_view(picture: Windowed) -> View:
    """Leave out the channels of mere noise. Any but grey or RGB then show their brightest."""
    corner = corner_of(picture)
    telling = _with_structure(picture, len(corner.channels))
    if not telling:
        return lambda image: image.channels.mean(axis=0, keepdims=True)
    if len(corner.channels) == 1 or (corner.is_colour and len(telling) == 3):
        return lambda image: image.channels

    def chosen(image: Image) -> Floats:
        return image.channels[telling]

    # Colours shared one range, which the noise may have set.
    view = _exposed_anew(picture, chosen, len(telling)) if corner.is_colour else chosen
    return view if len(telling) == 1 else _brightest(picture, view)


def _with_structure(picture: Windowed, count: int) -> list[int]:
    """Those that vary from block to block by more than their variation within blocks explains."""
    if count == 1 or min(picture.shape) < BLOCK * BLOCK:
        return list(range(count))
    height, width = (side - side % BLOCK for side in picture.shape)
    sums, least, most = np.zeros((4, count)), np.full(count, np.inf), np.full(count, -np.inf)
    has_structure = np.ones(count, bool)
    for rows in strip_rows((height, width), BLOCK):
        strip = picture.window(rows, slice(0, width))
        if not strip.valid.any():
            continue
        for c, plane in enumerate(strip.channels):
            means, variances = _blocks(plane, strip.valid)
            sums[:, c] += len(means), means.sum(), np.square(means).sum(), variances.sum()
            least[c], most[c] = min(least[c], means.min()), max(most[c], means.max())
        averages = sums / sums[COUNT]
        mean, within = averages[SUM], averages[WITHIN] / (BLOCK**2 - 1) + 1e-9
        has_structure = averages[SQUARES] - mean**2 > LEAST_STRUCTURE * within
        # A few objects on a wide field of noise hardly move the variance, but they do the extremes.
        has_structure |= np.maximum(most - mean, mean - least) ** 2 > 100 * within
        if has_structure.all() and sums[COUNT, 0] >= ENOUGH_BLOCKS:
            break
    return np.flatnonzero(has_structure).tolist()


def _blocks(plane: Floats, valid: Mask) -> tuple[Doubles, Floats]:
    """The mean and the variance of each that has a valid pixel."""
    shape = len(plane) // BLOCK, plane.shape[1] // BLOCK
    (means, squares), seen = shrink(np.stack([plane, plane**2]), valid, shape)
    return means[seen].astype(np.float64), np.maximum(squares - means**2, 0)[seen]


def _exposed_anew(picture: Windowed, view: View, count: int) -> View:
    def read(rows: slice, columns: slice) -> Floats:
        return view(picture.window(rows, columns)).transpose(1, 2, 0)

    pixels = Raster((*picture.shape, count), np.float32, read)
    valid = Raster(picture.shape, bool, lambda *window: picture.window(*window).valid)
    groups = find_exposure(pixels, valid, together=False, value_range=None).groups

    def exposed(image: Image) -> Floats:
        planes = np.ascontiguousarray(view(image))
        for plane, (_, curve) in zip(planes, groups, strict=True):
            curve.apply(plane[None], image.valid)
        return planes

    return exposed


def _brightest(picture: Windowed, view: View) -> View:
    """How far any value stands out from its ground, toward the side where the objects lie."""
    height, width = picture.shape

    def sample(rows: slice) -> Floats:
        strip = picture.window(rows, slice(0, width))
        return view(strip)[:, strip.valid][:, :: height * width // MOST_SAMPLES + 1].copy()

    samples = np.hstack(map_strips(sample, (height, width, BLOCK)))
    if not samples.size:
        return lambda image: view(image)[:1]
    low, ground, middle, sky, high = np.quantile(samples, [0.001, 0.1, 0.5, 0.9, 0.999], axis=1)
    is_dark_on_light = middle - low > 1.5 * (high - middle)

    def brightest(image: Image) -> Floats:
        each = (
            np.float32(sky[c]) - plane if is_dark_on_light[c] else plane - np.float32(ground[c])
            for c, plane in enumerate(view(image))
        )
        return functools.reduce(np.maximum, each, np.zeros((1, *image.shape), np.float32))

    return brightest
