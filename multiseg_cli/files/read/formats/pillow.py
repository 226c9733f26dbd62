"""Everyday formats, through Pillow, and through imagecodecs where Pillow would lose bits."""

import logging
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import PIL.Image
from numpy.typing import NDArray

from multiseg_cli.errors import InputError
from multiseg_cli.files.read.formats.decoder import Decoder, Frame
from multiseg_cli.files.source import Header

FORMATS = ("JPEG", "PNG", "BMP", "GIF", "PPM", "WEBP", "AVIF", "JPEG2000", "QOI", "TGA")
# A phone's JPEG (MPO) also has further pictures, but they are previews and gain maps.
ANIMATED_FORMATS = ("GIF", "PNG", "WEBP", "AVIF")
ORIENTATION_TAG = 0x0112
STRIP_PIXELS = 1 << 20

PIL.Image.MAX_IMAGE_PIXELS = None  # The reader has its own, adjustable limit.
warnings.filterwarnings("ignore", category=UserWarning, module=r"PIL\.")  # Odd EXIF is common.
logging.getLogger("imagecodecs").addHandler(logging.NullHandler())


class PillowDecoder(Decoder):
    def __init__(self, path: Path) -> None:
        self._path = path
        self._next = 0
        self._picture = picture = self._open()
        # An animated PNG may begin with a poster, which is not one of its frames.
        self._first = int(bool(picture.info.get("default_image")))
        frames = getattr(picture, "n_frames", 1) if picture.format in ANIMATED_FORMATS else 1
        channels = 1 if PIL.Image.getmodebase(picture.mode) == "L" else 3
        self.header = Header(picture.height, picture.width, channels, frames - self._first)

    def read(self, index: int, *, indices: bool) -> Frame:
        if index < self._next:  # Not every format rewinds rightly.
            self._picture.close()
            self._picture = self._open()
        self._next = index + 1
        picture = self._picture
        picture.seek(self._first + index)
        if picture.width * picture.height > self.header.pixels:
            raise InputError(f"frame {index + 1} is larger than the animation's header says")
        if indices and picture.mode in ("P", "1"):
            pixels = np.asarray(picture).astype(np.uint8)
        elif (deep := self._read_at_full_depth()) is not None:
            pixels = deep
        else:
            pixels = _to_array(picture)
        pixels, opaque = np.atleast_3d(pixels), None
        if pixels.shape[2] in (2, 4):
            pixels, opaque = pixels[..., :-1], pixels[..., -1] > 0
        return Frame(
            pixels,
            is_colour=pixels.shape[2] == 3,
            opaque=opaque,
            orientation=self._orientation(),
            is_lossy=picture.format in ("JPEG", "MPO"),
        )

    def close(self) -> None:
        self._picture.close()

    def _open(self) -> Any:
        try:
            return PIL.Image.open(self._path, formats=FORMATS)
        except (PIL.UnidentifiedImageError, KeyError):  # KeyError: this Pillow lacks a format.
            raise InputError("not an image in a known format, or its header is damaged") from None

    def _read_at_full_depth(self) -> NDArray[Any] | None:
        """Pillow cuts deep colour to 8 bits, and misses a grey PNG's transparent value."""
        picture = self._picture
        if picture.format == "PNG" and picture.n_frames == 1 and picture.tile:
            is_keyed = picture.mode != "P" and "transparency" in picture.info
            if is_keyed or picture.tile[0].args in ("RGB;16B", "RGBA;16B", "LA;16B"):
                import imagecodecs

                return imagecodecs.png_decode(self._path.read_bytes())
        if picture.format == "JPEG2000" and picture.mode in ("RGB", "RGBA", "LA", "I;16"):
            import imagecodecs

            return imagecodecs.jpeg2k_decode(self._path.read_bytes())
        if picture.format == "PPM" and picture.tile and picture.tile[0].codec_name == "ppm":
            tile, (height, width, channels, _) = picture.tile[0], self.header
            stored = np.dtype(">u2" if tile.args[-1] > 255 else "u1")
            values = np.fromfile(self._path, stored, height * width * channels, offset=tile.offset)
            return values.astype(stored.newbyteorder("=")).reshape(height, width, channels)
        return None

    def _orientation(self) -> int:
        picture = self._picture
        is_undecoded_png = picture.format == "PNG" and picture.tile
        if is_undecoded_png and b"eXIf" not in self._path.read_bytes():
            return 1  # Pillow would decode the pixels again to look behind them.
        try:
            return int(picture.getexif().get(ORIENTATION_TAG, 1))
        except (SyntaxError, ValueError, TypeError):  # Viewers show it as stored, too.
            return 1


def _to_array(picture: Any) -> NDArray[Any]:
    """Copy out as grey or RGB, with any alpha last. Strips spare two whole copies."""
    mode = picture.mode
    if mode not in ("I", "I;16", "I;16B", "F"):
        mode = "L" if PIL.Image.getmodebase(mode) == "L" else "RGB"
        mode += "A" if picture.has_transparency_data else ""

    def convert(part: Any) -> NDArray[Any]:
        return np.asarray(part if part.mode == mode else part.convert(mode))

    rows = max(1, STRIP_PIXELS // picture.width)
    if rows >= picture.height:
        return convert(picture)
    sample = convert(picture.crop((0, 0, 1, 1)))
    pixels = np.empty((picture.height, picture.width, *sample.shape[2:]), sample.dtype)
    for top in range(0, picture.height, rows):
        bottom = min(top + rows, picture.height)
        pixels[top:bottom] = convert(picture.crop((0, top, picture.width, bottom)))
    return pixels
