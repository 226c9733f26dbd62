"""Which of a TIFF series' axes are the picture, its channels and its frames."""

import math
from typing import Any

from tifffile import PHOTOMETRIC

from multiseg_cli.errors import InputError
from multiseg_cli.files.read.guesses import pages_are_rows
from multiseg_cli.files.source import Header

CHANNEL_AXES = "CSE"  # Channel, sample, wavelength.


def axis_roles(series: Any) -> str:
    """For each axis: Y, X, C for channels, or F for frames."""
    axes, shape = series.axes, series.shape
    if axes.endswith("QYX") and pages_are_rows(*shape[-3:]):
        axes = axes[:-3] + "YXS"  # An (H, W, C) array, which tifffile stores as H pages.
    if "Y" not in axes or "X" not in axes:
        raise InputError(f"a TIFF with axes {axes} is not a picture")
    last = axes.index("X")
    return "".join(
        axis if axis in "YX" else "C" if axis in CHANNEL_AXES or (axis == "Q" and i > last) else "F"
        for i, axis in enumerate(axes)
    )


def series_header(series: Any) -> Header:
    axes = list(zip(axis_roles(series), series.shape, strict=True))
    height, width, channels, frames = (
        math.prod(size for role, size in axes if role == wanted) for wanted in "YXCF"
    )
    is_palette = series.keyframe.photometric == PHOTOMETRIC.PALETTE
    return Header(height, width, 3 if is_palette else channels, frames)


def has_named_channels(series: Any) -> bool:
    """Stains and wavelengths, as against the samples of a pixel."""
    return any(a in "CE" and size > 1 for a, size in zip(series.axes, series.shape, strict=True))
