"""Label images."""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from multiseg_cli.arrays import Ints
from multiseg_cli.errors import InputError
from multiseg_cli.files.read.formats.decoder import Frame
from multiseg_cli.files.read.frames import read_frame
from multiseg_cli.files.read.stacks import read_stack
from multiseg_cli.files.source import (
    DEFAULT_MAX_PIXELS,
    ReadOptions,
)


def read_labels(path: Path, *, max_pixels: int = DEFAULT_MAX_PIXELS) -> Ints:
    """Read an (H, W) label image. Grey values and palette indices are kept.

    Colours are numbered from 1, with 0 for black.
    """
    return _as_labels(read_frame(path, None, ReadOptions(max_pixels=max_pixels), indices=True))


def read_label_stack(path: Path, *, max_pixels: int = DEFAULT_MAX_PIXELS) -> Ints:
    """The same for (Z, H, W) labels. One image is one slice."""
    options = ReadOptions(max_pixels=max_pixels, volume=True)
    return _as_labels(read_stack(path, None, options, indices=True))


def _as_labels(decoded: Frame) -> Ints:
    pixels = decoded.pixels
    if decoded.is_lossy:
        raise InputError(
            "JPEG and other lossy codecs do not keep labels exact; save them as PNG or TIFF"
        )
    if np.any(pixels[..., 1:] != pixels[..., :1]):
        return _number_colours(pixels)
    with np.errstate(invalid="ignore"):
        labels = pixels[..., 0].astype(np.int32, order="C")
    if labels.min() < 0 or np.any(labels != pixels[..., 0]):
        raise InputError("labels must be whole numbers from 0 to 2,147,483,647")
    return labels


def _number_colours(pixels: NDArray[Any]) -> Ints:
    if pixels.dtype.kind != "u" or pixels.shape[-1] * pixels.itemsize > 8:
        raise InputError(f"{pixels.shape[-1]} channels of {pixels.dtype} are not a label image")
    packed = np.zeros(pixels.shape[:-1], np.uint64)
    for plane in np.moveaxis(pixels, -1, 0):
        packed = packed << np.uint64(8 * pixels.itemsize) | plane
    colours = np.union1d(packed, np.zeros(1, np.uint64))
    return np.searchsorted(colours, packed).astype(np.int32)
