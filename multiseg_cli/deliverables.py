"""From labels to a table or an overlay, in Python."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from multiseg_cli.arrays import Bytes, Ints
from multiseg_cli.errors import InputError, UsageError
from multiseg_cli.files.read.guesses import without_alpha
from multiseg_cli.files.source import Channels, Metadata
from multiseg_cli.files.units import PIXEL_SIZE_FORMS, parse_pixel_size
from multiseg_cli.files.write.columns import Columns, measure_regions
from multiseg_cli.files.write.painting import paint_overlay, shown_planes
from multiseg_cli.files.write.volumes.sheet import Sheet
from multiseg_cli.files.write.volumes.table import measure_volumes
from multiseg_cli.image import Image
from multiseg_cli.image.stack import Stack


def region_table(
    labels: ArrayLike, array: ArrayLike | None = None, *, pixel_size: str | None = None
) -> Columns:
    """The columns of ``--save regions`` by name, which ``pandas.DataFrame`` takes as they are.

    There is a row for each label above 0 in (H, W) or (Z, H, W) ``labels``. ``array`` has their
    shape, and any channels last; all are measured. ``pixel_size`` is text, such as "0.5um".
    """
    try:
        size = None if pixel_size is None else parse_pixel_size(str(pixel_size))
    except ValueError:
        raise UsageError(f"pixel_size must be {PIXEL_SIZE_FORMS}, not {pixel_size!r}") from None
    numbered, names = _numbered(labels)
    channels = None if array is None else Channels(_with_gaps(_pixels(array, numbered), array))
    measure = measure_regions if numbered.ndim == 2 else measure_volumes
    columns = measure(numbered, channels, Metadata().sized(size))
    return columns if names is None else columns | {"label": names[columns["label"]]}


def overlay(
    labels: ArrayLike,
    array: ArrayLike,
    *,
    mask: ArrayLike | None = None,
    is_colour: bool | None = None,
) -> Bytes:
    """The RGB picture of ``--save overlay``, which for a volume is a sheet of slices.

    The keywords are those of ``segment``.
    """
    numbered, _ = _numbered(labels)
    pixels, valid, _ = without_alpha(_pixels(array, numbered), array, mask, is_colour)
    if numbered.ndim == 2:
        image = Image.from_array(pixels, valid=valid, is_colour=is_colour)
    else:
        sheet = Sheet.of(numbered.shape)
        image = sheet.picture(Stack.from_array(pixels, valid=valid, is_colour=is_colour))
        numbered = sheet.lay_out(numbered)
    return paint_overlay(shown_planes(image), numbered)


def _numbered(labels: ArrayLike) -> tuple[Ints, NDArray[Any] | None]:
    """Labels fit for the kernels. If they were too sparse for that, also what each one was."""
    given = np.asarray(labels)
    is_map = given.ndim in (2, 3) and given.size > 0 and given.dtype.kind in "bui"
    if not is_map or given.min() < 0:
        raise InputError(
            "labels must be (H, W) or (Z, H, W) whole numbers from 0 up, "
            f"not {given.dtype} {given.shape}"
        )
    if given.max() <= given.size:
        return np.array(given, np.int32, order="C"), None
    names = np.union1d(given, np.zeros(1, given.dtype))
    return np.searchsorted(names, given).astype(np.int32, order="C"), names


def _pixels(array: ArrayLike, labels: Ints) -> NDArray[Any]:
    """The shape of the labels, and then an axis of channels."""
    pixels = np.asarray(array)
    if labels.shape not in (pixels.shape, pixels.shape[:-1]) or pixels.size == 0:
        raise InputError(f"an array of shape {pixels.shape} does not fit labels of {labels.shape}")
    if pixels.dtype.kind not in "buif":
        raise InputError(f"an array of {pixels.dtype} is not an image")
    return pixels.reshape(*labels.shape, -1)


def _with_gaps(pixels: NDArray[Any], given: ArrayLike) -> NDArray[Any]:
    """NaN for what a masked array hides."""
    if isinstance(given, np.ma.MaskedArray) and given.mask.any():
        return np.where(np.ma.getmaskarray(given).reshape(pixels.shape), np.nan, pixels)
    return pixels
