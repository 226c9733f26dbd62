"""TIFF's photometric types, as grey or RGB."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from tifffile import PHOTOMETRIC

from multiseg_cli.files.read.formats.decoder import to_rgb

READABLE = ("MINISBLACK", "MINISWHITE", "RGB", "PALETTE", "SEPARATED", "YCBCR", "CIELAB")
JPEG_COMPRESSIONS = (6, 7, 33007, 34892)


def as_seen(pixels: NDArray[Any], page: Any) -> NDArray[Any]:
    """Convert to values that rise with brightness: grey, RGB or bands."""
    photometric, bits = page.photometric, page.bitspersample
    if photometric == PHOTOMETRIC.PALETTE and page.colormap is not None and pixels.shape[2] == 1:
        colours = page.colormap.T >> (8 if page.colormap.max() > 255 else 0)
        return colours.astype(np.uint8)[pixels[..., 0].astype(f"u{pixels.itemsize}", copy=False)]
    if pixels.dtype == bool:
        pixels, bits = pixels * np.uint8(255), 8
    if photometric in (PHOTOMETRIC.MINISWHITE, PHOTOMETRIC.SEPARATED):
        white = 2**bits - 1 if pixels.dtype.kind == "u" else -1 if pixels.dtype.kind == "i" else 1
        pixels = white - pixels
        if photometric == PHOTOMETRIC.SEPARATED and pixels.shape[2] == 4 and white > 0:
            lit = pixels[..., :3] * (pixels[..., 3:] / np.float32(white))
            return lit if pixels.dtype.kind == "f" else np.rint(lit, out=lit).astype(pixels.dtype)
    is_converted = page.compression in JPEG_COMPRESSIONS and page.planarconfig == 1  # By the codec.
    if photometric == PHOTOMETRIC.YCBCR and not is_converted:
        return to_rgb(pixels, "YCbCr")
    return to_rgb(pixels, "LAB") if photometric == PHOTOMETRIC.CIELAB else pixels
