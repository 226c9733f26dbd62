"""Which of a TIFF series' axes are the picture, its channels and its frames."""

import itertools
import math
from collections.abc import Iterator, Sequence
from typing import Any

from tifffile import PHOTOMETRIC

from multiseg_cli.errors import InputError
from multiseg_cli.files.read.guesses import MOST_COLOUR_CHANNELS, pages_are_rows
from multiseg_cli.files.source import Header, ZStack

CHANNEL_AXES = "CSE"  # Channel, sample, wavelength.
UNNAMED_AXES = "QI"


def axis_roles(series: Any, volume: bool) -> str:
    """For each axis: Y, X, C for channels, or F for frames."""
    axes = _axes(series, volume)
    if "Y" not in axes or "X" not in axes:
        raise InputError(f"a TIFF with axes {axes} is not a picture")
    last = axes.index("X")
    return "".join(
        axis if axis in "YX" else "C" if axis in CHANNEL_AXES or (axis == "Q" and i > last) else "F"
        for i, axis in enumerate(axes)
    )


def _axes(series: Any, volume: bool) -> str:
    """tifffile's axes, but for those of a bare array that it stored as something else."""
    axes, shape = series.axes, series.shape
    if axes.endswith("QYX") and pages_are_rows(shape[-3], shape[-2], shape[-1], volume=volume):
        return axes[:-3] + "YXS"  # An (H, W, C) array, stored as H pages.
    if volume and axes == "QQYX" and shape[1] <= MOST_COLOUR_CHANNELS < shape[0]:
        return "QCYX"  # Far likelier than a long film of a few slices.
    if volume and axes == "SYX" and series.kind == "shaped":
        is_named = '"axes"' in series.keyframe.description
        return axes if is_named else "QYX"  # Three or four slices, stored as planes of colour.
    return axes


def series_header(series: Any, volume: bool) -> Header:
    axes = list(zip(axis_roles(series, volume), series.shape, strict=True))
    height, width, channels, frames = (
        math.prod(size for role, size in axes if role == wanted) for wanted in "YXCF"
    )
    is_palette = series.keyframe.photometric == PHOTOMETRIC.PALETTE
    return Header(height, width, 3 if is_palette else channels, frames)


def z_stacks(all_series: Sequence[Any], volume: bool) -> tuple[ZStack, ...]:
    """Pages with no named axis are slices, as in ImageJ, even if each was written by itself."""
    counts = [series_header(series, volume).frames for series in all_series]
    if sum(counts) == 1:
        return ()
    is_alike = len({(series.shape, series.dtype) for series in all_series}) == 1
    if is_alike and max(counts) == 1 and all_series[0].kind != "ome":
        return (ZStack(1, range(1, len(counts) + 1)),)
    firsts = itertools.accumulate(counts, initial=1)
    placed = zip(all_series, firsts, strict=False)
    return tuple(each for series, first in placed for each in _series_stacks(series, first, volume))


def _series_stacks(series: Any, first: int, volume: bool) -> Iterator[ZStack]:
    """Unnamed axes stand in for those that are missing: the last for Z, and the next for T."""
    axes = zip(_axes(series, volume), series.shape, axis_roles(series, volume), strict=True)
    kept = [(name, size) for name, size, role in axes if role == "F" and size > 1]
    names, sizes = "".join(name for name, _ in kept), [size for _, size in kept]
    unnamed = [i for i, name in enumerate(names) if name in UNNAMED_AXES]
    z, t = (names.find(name) if name in names or not unnamed else unnamed.pop() for name in "ZT")
    sizes.append(1)  # Axis −1 is one that the series lacks.
    steps = [math.prod(sizes[i + 1 :]) for i in range(len(sizes))]
    for offset in range(math.prod(sizes)):
        if offset // steps[z] % sizes[z] == 0:
            frames = range(first + offset, first + offset + sizes[z] * steps[z], steps[z])
            yield ZStack(offset // steps[t] % sizes[t] + 1, frames)


def has_named_channels(series: Any, volume: bool) -> bool:
    """Stains and wavelengths, as against the samples of a pixel."""
    axes = zip(_axes(series, volume), series.shape, strict=True)
    return any(axis in "CE" and size > 1 for axis, size in axes)
