"""What an array does not say about itself. Files and ``segment`` both ask here, so they agree."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from multiseg_cli.arrays import Mask
from multiseg_cli.errors import InputError
from multiseg_cli.image.rasters import count_nonzero, pointwise

MOST_COLOUR_CHANNELS = 4
# An unnamed last axis longer than this could as well be a width.
MOST_UNNAMED_CHANNELS = 16


def as_frames(array: NDArray[Any], *, volume: bool = False) -> NDArray[Any]:
    """View an array as (frames, H, W, C), or refuse it if its axes could mean something else.

    Where a ``volume`` is expected, three axes that are not plainly one picture are (Z, H, W).
    """
    shape = array.shape
    if len(shape) == 3:
        is_plain = shape[2] <= max(MOST_COLOUR_CHANNELS, min(MOST_UNNAMED_CHANNELS, shape[0] - 1))
        if volume and not is_plain:
            return array[..., np.newaxis]
    elif len(shape) == 4:
        is_plain = shape[3] <= MOST_UNNAMED_CHANNELS
        is_plain |= shape[1] > MOST_UNNAMED_CHANNELS and not volume  # It could be (T, Z, H, W).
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


def as_picture(array: NDArray[Any], *, has_bands: bool) -> NDArray[Any]:
    """View an array that its caller says is one picture as (H, W, C).

    A long last axis is taken for bands if the caller says so, or if it is much the shortest.
    """
    if array.ndim == 3 and len(array) > MOST_COLOUR_CHANNELS:
        height, width, channels = array.shape
        if has_bands or 2 * channels <= min(height, width):
            return array
    frames = as_frames(array)
    if len(frames) != 1:
        raise InputError(f"an array of shape {array.shape} is {len(frames)} frames; give one")
    return frames[0]


def pages_are_rows(pages: int, height: int, width: int, *, volume: bool) -> bool:
    """Whether unnamed TIFF pages are the rows of an (H, W, C) array, rather than frames.

    Where the first two axes have more the shape of a picture than the last two, it could be either,
    unless a ``volume`` is expected.
    """
    if width <= MOST_UNNAMED_CHANNELS < min(pages, height):
        return True
    if volume:
        return False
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
    is_solid = pointwise(lambda values: values == solid, band)
    return bool(solid > 0 and 2 * count_nonzero(is_solid) >= count_nonzero(band) > 0)


def without_alpha(
    pixels: NDArray[Any], given: ArrayLike, mask: ArrayLike | None, is_colour: bool | None
) -> tuple[NDArray[Any], Mask, tuple[str, ...]]:
    """A caller's pixels without any alpha, which of them count, and notes on what was guessed.

    ``pixels`` is a view of the ``given`` array, with its channels last.
    """
    valid = np.ones(pixels.shape[:-1], bool)
    if mask is not None:
        if np.shape(mask) not in (valid.shape, valid.shape[-2:]):
            noun = "image" if valid.ndim == 2 else "volume"
            raise InputError(f"the mask is {np.shape(mask)}, the {noun} {valid.shape}")
        valid &= np.asarray(mask) != 0
    if isinstance(given, np.ma.MaskedArray):
        valid &= ~np.ma.getmaskarray(given).reshape(pixels.shape).any(axis=-1)
    notes: tuple[str, ...] = ()
    if pixels.shape[-1] == 4 and pixels.dtype.kind in "buif":
        is_guessed = is_colour is None and looks_like_alpha(pixels[..., 3], is_marked=False)
        if is_colour or is_guessed:
            pixels, opaque = pixels[..., :3], pixels[..., 3] != 0
            valid &= opaque
            notes = alpha_notes(opaque, 4, "is_colour=False") if is_guessed else ()
    return pixels, valid, notes


def alpha_notes(opaque: Mask, channel: int, remedy: str) -> tuple[str, ...]:
    """Say what a guess at alpha has masked, if anything."""
    masked = opaque.size - count_nonzero(opaque)
    note = (
        f"masked the {masked:,} pixels ({masked / opaque.size:.0%}) where channel {channel} is 0, "
        f"since it looks like alpha; if it is a measurement, give {remedy}"
    )
    return (note,) if masked else ()
