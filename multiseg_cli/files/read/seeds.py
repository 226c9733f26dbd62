"""Seeds as people save them: class numbers, or strokes of paint on a blank or clear layer."""

import functools
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from multiseg_cli.arrays import Doubles, Ints, Mask
from multiseg_cli.errors import InputError
from multiseg_cli.files.read.formats.decoder import Frame
from multiseg_cli.files.read.frames import read_frame, read_header
from multiseg_cli.files.read.layers import read_layer
from multiseg_cli.files.source import ReadOptions

Colour = tuple[int, ...]

MOST_CLASS = 65_535
CANVAS_SHARE = 0.7  # White that covers this much is the canvas.
MOST_CRISP_PAINTS = 8  # More may be the shades of a soft brush,
SOFT_SHARE = 0.03  # if this many of the painted pixels lie beside another shade.
SAME_HUE = 0.9  # The cosine between two shades of one paint
LEAST_PAINT_SHARE = 0.02  # A rarer hue is where soft strokes cross.
ENCLOSED_SPREAD = 0.8
NEAR_COLOUR = 140


class Paints(NamedTuple):
    """``strokes`` holds 0, or a paint from 1. By paint, its colour and any value of its own."""

    strokes: Ints
    colours: Doubles
    values: list[int] | None


def read_seeds(
    path: Path,
    frame: int | None,
    options: ReadOptions,
    shape: tuple[int, ...],
    *,
    subject: Colour | None = None,
    needs_subject: bool = True,
) -> tuple[Ints, list[str]]:
    """The classes, and notes on what was guessed.

    Grey values and palette indices are classes as they stand, unless that leaves no class 1 where
    one is needed. Class 1 is then the paint of colour ``subject``, or that which the rest enclose.
    """
    layer = read_layer("seed image", path, frame, options, shape)
    try:
        paints = _find_paints(layer)
        if paints.values is None and len(paints.colours) and not layer.is_lossy:
            indexed = read_frame(
                path, frame if read_header(path).frames > 1 else None, options, indices=True
            )
            paints = _with_indices(paints, indexed.pixels)
        classes, notes = _name_paints(paints, subject, needs_subject)
    except InputError as error:
        raise InputError(f"the seed image {path} {error}") from error
    return np.array([0, *classes], np.int32)[paints.strokes], notes


def _find_paints(layer: Frame) -> Paints:
    pixels = _whole_numbers(layer.pixels)
    white = 255 if pixels.max() <= 255 else MOST_CLASS
    shown = layer.valid()
    shown = np.ones(pixels.shape[:2], bool) if shown is None else shown
    margin = 24 * layer.is_lossy
    planes = np.moveaxis(pixels, 2, 0)  # numpy is slow along so short an axis.
    is_black = functools.reduce(np.maximum, planes) <= margin
    is_white = functools.reduce(np.minimum, planes) >= white - margin
    canvas = white if np.mean(is_white & shown) > CANVAS_SHARE else 0
    # On a clear layer black is a paint, unless it stands for 0 among class numbers.
    is_clear = shown.mean() < 0.5 and not 0 < pixels[shown].max(initial=0) <= MOST_CRISP_PAINTS
    painted = shown if is_clear else shown & ~(is_white if canvas else is_black)

    if layer.is_lossy:
        return _soft_paints(pixels, painted, canvas, 255 / white, is_clear)
    shades, strokes = pixels[painted], np.zeros(painted.shape, np.int32)
    codes = shades.astype(np.int64) @ (1 << 16 * np.arange(len(planes)))
    _, first, which = np.unique(codes, return_index=True, return_inverse=True)
    strokes[painted], found = which + 1, shades[first]
    if len(found) > MOST_CRISP_PAINTS and _is_shaded(strokes):
        return _soft_paints(pixels, painted, canvas, 255 / white, is_clear)
    values = found[:, 0].tolist() if pixels.shape[2] == 1 else None
    return Paints(strokes, found * np.full(3, 255 / white), values)


def _whole_numbers(pixels: NDArray[Any]) -> NDArray[Any]:
    """With one channel if it is grey."""
    if pixels.shape[2] not in (1, 3):
        raise InputError(f"has {pixels.shape[2]} channels; save it as grey or RGB")
    if pixels.dtype not in (np.uint8, np.uint16):
        with np.errstate(invalid="ignore"):
            given, pixels = pixels, pixels.astype(np.uint16)
        if not np.array_equal(pixels, given):
            raise InputError(f"must hold whole numbers from 0 to {MOST_CLASS:,}")
    first, *others = np.moveaxis(pixels, 2, 0)
    return pixels[..., :1] if all(np.array_equal(first, other) for other in others) else pixels


def _is_shaded(strokes: Ints) -> bool:
    """Regions of many classes touch too, but a soft brush leaves most of its shades on rims."""
    beside = np.zeros(strokes.shape, bool)
    for marks, one in (beside, strokes), (beside.T, strokes.T):
        differs = (one[1:] != one[:-1]) & (one[1:] > 0) & (one[:-1] > 0)
        marks[1:] |= differs
        marks[:-1] |= differs
    painted = strokes > 0
    which = strokes[painted] - 1
    is_rim = np.bincount(which, beside[painted]) > 0.9 * np.bincount(which)
    return bool(is_rim.mean() > 0.5 and beside[painted].mean() > SOFT_SHARE)


def _soft_paints(
    pixels: NDArray[Any], painted: Mask, canvas: int, scale: float, is_clear: bool
) -> Paints:
    """Keep the cores of soft or compressed strokes, and sort them by hue."""
    from scipy import ndimage

    if painted.mean() > 0.5:
        raise InputError("has no blank background; save the strokes without the picture")
    shades = np.abs(pixels[painted] - np.full(3, float(canvas))) * scale
    shades = np.column_stack([shades, np.full(len(shades), 128.0 * is_clear)])
    strength = np.zeros(painted.shape, np.float32)
    strength[painted] = np.linalg.norm(shades, axis=1)
    core = strength >= np.maximum(0.8 * ndimage.maximum_filter(strength, 9), 60)
    if not core.any():
        raise InputError("is too faint or too compressed to read; save it as PNG")
    hues = shades[core[painted]] / strength[core][:, None]
    bins = np.ravel_multi_index(np.rint(8 * hues.T).astype(int), (9,) * hues.shape[1])
    paints, colours = np.zeros(len(hues), np.int32), list[Doubles]()
    while (left := np.flatnonzero(paints == 0)).size:
        _, first, counts = np.unique(bins[left], return_index=True, return_counts=True)
        alike = left[hues[left] @ hues[left[first[counts.argmax()]]] > SAME_HUE]
        is_paint = len(alike) >= LEAST_PAINT_SHARE * len(hues)
        paints[alike] = len(colours) + 1 if is_paint else -1
        if is_paint:
            colours.append(np.median(pixels[core][alike], axis=0) * np.full(3, scale))
            weak, strong = np.quantile(strength[core][alike], [0.1, 0.9])
            if weak < 0.6 * strong:
                raise InputError("has soft strokes in two shades of one hue; draw with a pencil")
    strokes = np.zeros(painted.shape, np.int32)
    strokes[core] = np.maximum(paints, 0)
    return Paints(strokes, np.array(colours).reshape(-1, 3), None)


def _with_indices(paints: Paints, indexed: NDArray[Any]) -> Paints:
    """A palette's indices are classes if they look it: 0 for the blank, and a 1."""
    strokes = paints.strokes
    if indexed.shape[2] > 1 or not np.array_equal(indexed[..., 0] != 0, strokes != 0):
        return paints
    values, first, which = np.unique(
        indexed[strokes != 0, 0], return_index=True, return_inverse=True
    )
    if values[0] != 1:
        return paints
    renumbered = np.zeros_like(strokes)
    renumbered[strokes != 0] = which + 1
    return Paints(renumbered, paints.colours[strokes[strokes != 0][first] - 1], values.tolist())


def _name_paints(
    paints: Paints, subject: Colour | None, needs_subject: bool
) -> tuple[list[int], list[str]]:
    values, count, notes = paints.values, len(paints.colours), []
    if subject is not None and count:
        gaps = np.linalg.norm(paints.colours - subject, axis=1)
        if gaps.min() > NEAR_COLOUR:
            raise InputError(f"has no strokes of {_name(subject)}, only of {_list(paints)}")
        first = int(gaps.argmin())
    elif (
        values and 0 not in values and (1 in values or (count > 1 and not needs_subject))
    ) or values == [2]:
        return values, []
    elif values and 1 in values:
        first = values.index(1)
    elif count < 2:
        first = 0
    else:
        first = _enclosed(paints)
        notes.append(f"took the {_name(paints.colours[first])} strokes as the object; see --object")
    if count > MOST_CLASS:
        raise InputError(f"has more than {MOST_CLASS:,} colours")
    return [1 if i == first else i + 1 + (i < first) for i in range(count)], notes


def _enclosed(paints: Paints) -> int:
    """The one paint that lies amid the others."""
    places = np.argwhere(paints.strokes)
    owners, found = paints.strokes[*places.T] - 1, []
    for paint in range(len(paints.colours) if len(paints.colours) <= MOST_CRISP_PAINTS else 0):
        own, others = places[owners == paint], places[owners != paint]
        middle, centre = own.mean(axis=0), others.mean(axis=0)
        reach, spread = (np.sqrt(np.mean((each - centre) ** 2)) for each in (own, others))
        is_amid = np.all((others.min(axis=0) <= middle) & (middle <= others.max(axis=0)))
        if is_amid and reach < ENCLOSED_SPREAD * spread:
            found.append(paint)
    if len(found) != 1:
        raise InputError(
            f"has strokes of {_list(paints)}; say which is the object with --object COLOUR"
        )
    return found[0]


def _name(colour: Any) -> str:
    return "#" + bytes(np.rint(colour).astype(np.uint8)).hex()


def _list(paints: Paints) -> str:
    names = [_name(colour) for colour in paints.colours[:MOST_CRISP_PAINTS]]
    return ", ".join(names + ["..."] * (len(paints.colours) > len(names)))
