"""What an array does not say about itself. Files and ``segment`` both ask here, so they agree."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from multiseg_cli.arrays import Mask
from multiseg_cli.errors import InputError

MOST_COLOUR_CHANNELS = 4
# An unnamed last axis longer than this could as well be a width.
MOST_UNNAMED_CHANNELS = 16


def as_frames(array: NDArray[Any]) -> NDArray[Any]:
    """View an array as (frames, H, W, C), or refuse it if its axes could mean something else."""
    shape = array.shape
    if len(shape) == 3:
        is_plain = shape[2] <= max(MOST_COLOUR_CHANNELS, min(MOST_UNNAMED_CHANNELS, shape[0] - 1))
    elif len(shape) == 4:
        is_plain = shape[3] <= MOST_UNNAMED_CHANNELS or shape[1] > MOST_UNNAMED_CHANNELS
    else:
        is_plain = len(shape) == 2
    if not is_plain:
        could_lead = len(shape) == 3 and shape[0] <= MOST_COLOUR_CHANNELS
        raise InputError(
            f"cannot tell frames from channels in an array of shape {shape}; "
            "arrange it as (frames, height, width, channels), with 1 for an axis it lacks"
            + could_lead
            * ". If it has its channels first, use np.moveaxis(array, 0, -1)"
        )
    return array if array.ndim == 4 else np.atleast_3d(array)[np.newaxis]


def pages_are_rows(pages: int, height: int, width: int) -> bool:
    """Whether unnamed TIFF pages are the rows of an (H, W, C) array, rather than frames.

    Where the first two axes have more the shape of a picture than the last two, it could be either.
    """
    if width <= MOST_UNNAMED_CHANNELS < min(pages, height):
        return True
    is_narrow = width < pages and height / width >= max(1.5, pages / height, height / pages)
    if width > MOST_UNNAMED_CHANNELS and (is_narrow or pages == height != width) and height > 1:
        raise InputError(
            f"cannot tell {pages} frames of {width}×{height} from {width} channels of "
            f"{height}×{pages}; name the axes, as with tifffile's "
            "metadata={'axes': 'ZYX'} or {'axes': 'YXC'}"
        )
    return False


def looks_like_alpha(band: NDArray[Any], *, is_marked: bool) -> bool:
    """Alpha shows something, and most of that fully; a measured band is mostly in between.

    A file's mark is only a hint, as GDAL and tifffile give it to any fourth band. With it, solid is
    the band's greatest value, for data of 12 bits in 16; without, it is the white of the type.
    """
    white = np.iinfo(band.dtype).max if band.dtype.kind == "u" else 1
    solid = band.max() if is_marked else white
    return bool(solid > 0 and 2 * np.count_nonzero(band == solid) >= np.count_nonzero(band) > 0)


def alpha_notes(opaque: Mask, channel: int, remedy: str) -> tuple[str, ...]:
    """Say what a guess at alpha has masked, if anything."""
    masked = opaque.size - np.count_nonzero(opaque)
    note = (
        f"masked the {masked:,} pixels ({masked / opaque.size:.0%}) where channel {channel} is 0, "
        f"since it looks like alpha; if it is a measurement, give {remedy}"
    )
    return (note,) if masked else ()
