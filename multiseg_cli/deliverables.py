"""From labels to a table or an overlay, in Python."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from multiseg_cli.arrays import Bytes, Ints
from multiseg_cli.errors import InputError, UsageError
from multiseg_cli.files.read.formats.decoder import Frame
from multiseg_cli.files.source import Channels, Metadata
from multiseg_cli.files.units import PIXEL_SIZE_FORMS, parse_pixel_size
from multiseg_cli.files.write.columns import Columns, measure_regions
from multiseg_cli.files.write.painting import paint_overlay, shown_planes
from multiseg_cli.image import Image


def region_table(
    labels: ArrayLike, array: ArrayLike | None = None, *, pixel_size: str | None = None
) -> Columns:
    """The columns of ``--save regions`` by name, which ``pandas.DataFrame`` takes as they are.

    There is a row for each label above 0 in (H, W) ``labels``. Every channel of ``array``, which is
    (H, W) or (H, W, C), is measured. ``pixel_size`` is text, such as "0.5um".
    """
    try:
        size = None if pixel_size is None else parse_pixel_size(str(pixel_size))
    except ValueError:
        raise UsageError(f"pixel_size must be {PIXEL_SIZE_FORMS}, not {pixel_size!r}") from None
    numbered, names = _numbered(labels)
    channels = None if array is None else Channels(_pixels(array, numbered))
    columns = measure_regions(numbered, channels, Metadata().sized(size))
    return columns if names is None else columns | {"label": names[columns["label"]]}


def overlay(
    labels: ArrayLike,
    array: ArrayLike,
    *,
    mask: ArrayLike | None = None,
    is_colour: bool | None = None,
) -> Bytes:
    """The (H, W, 3) picture of ``--save overlay``. The keywords are those of ``segment``."""
    numbered, _ = _numbered(labels)
    frame = Frame(_pixels(array, numbered), is_colour=False)
    if frame.pixels.shape[2] == 4 and is_colour is not False:
        frame = frame.with_alpha(3) if is_colour else frame.guess_alpha(3, is_marked=False)
    valid = frame.valid()
    if mask is not None:
        kept = np.asarray(_pixels(mask, numbered).any(axis=2))
        valid = kept if valid is None else valid & kept
    image = Image.from_array(frame.pixels, valid=valid, is_colour=is_colour)
    return paint_overlay(shown_planes(image), numbered)


def _numbered(labels: ArrayLike) -> tuple[Ints, NDArray[Any] | None]:
    """Labels fit for the kernels. If they were too sparse for that, also what each one was."""
    given = np.asarray(labels)
    if given.ndim != 2 or given.size == 0 or given.dtype.kind not in "bui" or given.min() < 0:
        raise InputError(
            f"labels must be (H, W) whole numbers from 0 up, not {given.dtype} {given.shape}"
        )
    if given.max() <= given.size:
        return np.array(given, np.int32, order="C"), None
    names = np.union1d(given, np.zeros(1, given.dtype))
    return np.searchsorted(names, given).astype(np.int32, order="C"), names


def _pixels(array: ArrayLike, labels: Ints) -> NDArray[Any]:
    """(H, W, C), with NaN for what a masked array hides."""
    pixels = np.asarray(array)
    if pixels.shape[:2] != labels.shape or pixels.ndim > 3 or pixels.size == 0:
        raise InputError(f"an array of shape {pixels.shape} does not fit labels of {labels.shape}")
    if pixels.dtype.kind not in "buif":
        raise InputError(f"an array of {pixels.dtype} is not an image")
    if isinstance(array, np.ma.MaskedArray) and array.mask.any():
        pixels = np.where(np.ma.getmaskarray(array), np.nan, pixels)
    return np.atleast_3d(pixels)
