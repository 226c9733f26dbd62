"""Everyday formats, through Pillow, and through imagecodecs where Pillow would lose bits."""

import functools
import pkgutil
import re
import struct
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import PIL.Image
from numpy.typing import NDArray

from multiseg_cli.errors import InputError
from multiseg_cli.files.read.formats.decoder import Decoder, Frame, Wanted
from multiseg_cli.files.read.formats.streams import check_jpeg_is_whole, is_lossy
from multiseg_cli.files.source import Header, ZStack

# Pillow's reader by a file's first bytes. ``Image.open`` would apply Pillow's size guard, which
# belongs to the whole program, where we have an adjustable limit of our own.
READERS = {
    rb"\xff\xd8\xff": "multiseg_cli.files.read.formats.jpeg:open_jpeg",
    rb"\x89PNG": "PIL.PngImagePlugin:PngImageFile",
    rb"BM": "PIL.BmpImagePlugin:BmpImageFile",
    rb"GIF8": "PIL.GifImagePlugin:GifImageFile",
    rb"P[14f]": "PIL.PpmImagePlugin:PpmImageFile",
    rb"RIFF....WEBP": "PIL.WebPImagePlugin:WebPImageFile",
    rb"....ftyp(avi[fs]|m[is]f1)": "PIL.AvifImagePlugin:AvifImageFile",
    rb"qoif": "PIL.QoiImagePlugin:QoiImageFile",
    rb"": "PIL.TgaImagePlugin:TgaImageFile",  # It has no signature.
}
GDAL_DRIVERS = ("JPEG", "PNG", "BMP", "GIF", "WEBP")
ANIMATED_FORMATS = ("GIF", "PNG", "WEBP", "AVIF")
ORIENTATION_TAG = 0x0112
PNG_DEPTH_OFFSET = 24
STRIP_PIXELS = 1 << 20
DECODED_BYTES = 1 << 22  # At a time. Between blocks, the decoder waits for any other thread.

warnings.filterwarnings("ignore", category=UserWarning, module=r"PIL\.")  # Odd EXIF is common.


class PillowDecoder(Decoder):
    def __init__(self, path: Path, start: bytes) -> None:
        self._path = path
        self._reader = next(name for magic, name in READERS.items() if re.match(magic, start, re.S))
        self._next = 0
        self._picture = picture = self._open()
        # An animated PNG may begin with a poster, which is not one of its frames.
        self._first = int(bool(picture.info.get("default_image")))
        frames = getattr(picture, "n_frames", 1) if picture.format in ANIMATED_FORMATS else 1
        channels = 1 if PIL.Image.getmodebase(picture.mode) == "L" else 3
        frames -= self._first
        moments = tuple(ZStack(t, range(t, t + 1)) for t in range(1, frames + 1) if frames > 1)
        self.header = Header(picture.height, picture.width, channels, frames, moments)
        self.gdal_driver = picture.format if picture.format in GDAL_DRIVERS else None

    def read(self, index: int, wanted: Wanted) -> Frame:
        if index < self._next:  # Not every format rewinds rightly.
            self._picture.close()
            self._picture = self._open()
        self._next = index + 1
        picture = self._picture
        picture.decodermaxblock = DECODED_BYTES
        picture.seek(self._first + index)
        if picture.width * picture.height > self.header.pixels:
            raise InputError(f"frame {index + 1} is larger than the animation's header says")
        if wanted.indices and picture.mode in ("P", "1"):
            pixels, orientation = np.asarray(picture).astype(np.uint8), _orientation(picture)
        elif self._loses_bits():
            import imagecodecs

            content = self._path.read_bytes()
            pixels = imagecodecs.png_decode(content)
            # To look for EXIF behind the pixels, Pillow decodes them again.
            orientation = _orientation(picture) if b"eXIf" in content else 1
        else:
            pixels, orientation = _to_array(picture), _orientation(picture)
        if picture.format == "JPEG":
            last = set(np.ravel(picture.getpixel((picture.width - 1, picture.height - 1))).tolist())
            check_jpeg_is_whole(self._path.read_bytes(), last, len(picture.getbands()))
        pixels = np.atleast_3d(pixels)
        count = pixels.shape[2]
        frame = Frame(pixels, count == 3, orientation=orientation, is_lossy=self._is_lossy)
        # These formats have no bands but colour and alpha, so this is no guess.
        has_alpha = count in (2, 4) and count not in (wanted.channels or ())
        return frame.with_alpha(count - 1) if has_alpha else frame

    def close(self) -> None:
        self._picture.close()

    def _open(self) -> Any:
        try:
            return pkgutil.resolve_name(self._reader)(self._path)
        except (SyntaxError, IndexError, TypeError, struct.error):
            raise InputError("not an image in a known format, or its header is damaged") from None
        except PIL.Image.DecompressionBombError:  # The WebP reader applies the guard by itself.
            raise InputError("too large for Pillow in this format; save it as TIFF") from None

    @functools.cached_property
    def _is_lossy(self) -> bool:
        if self._picture.format in ("WEBP", "AVIF"):
            return is_lossy(self._path.read_bytes())
        return self._picture.format == "JPEG"

    def _loses_bits(self) -> bool:
        """Pillow cuts a PNG's deep colour to 8 bits, and misses a grey one's transparent value."""
        picture = self._picture
        if picture.format != "PNG" or picture.n_frames > 1 or picture.mode == "P":
            return False
        with self._path.open("rb") as file:
            depth = file.read(PNG_DEPTH_OFFSET + 1)[-1]
        return "transparency" in picture.info or (depth == 16 and picture.mode != "I;16")


def _orientation(picture: Any) -> int:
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
