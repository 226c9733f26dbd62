"""JPEG 2000 at any depth and with any number of bands, through imagecodecs."""

import mmap
import struct
from pathlib import Path

import imagecodecs
import numpy as np

from multiseg_cli.errors import InputError
from multiseg_cli.files.read.formats.decoder import Decoder, Frame, Wanted, to_rgb
from multiseg_cli.files.read.formats.streams import JPEG2000_CODESTREAM, is_lossy
from multiseg_cli.files.source import Header

CMYK_BOX = b"colr\x01\0\0\0\0\0\x0c"
# GeoJP2's box, and the label of GMLJP2's.
POSITION_MARKS = (bytes.fromhex("b14bf8bd083d4b43a5ae8cd7d5a6ce03"), b"gml.root-instance")


class Jpeg2000Decoder(Decoder):
    gdal_driver = "JP2OpenJPEG"

    def __init__(self, path: Path) -> None:
        self._path = path
        with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as view:
            self._start = view.find(JPEG2000_CODESTREAM)
            if self._start < 0:
                raise InputError("damaged or cut short: the JPEG 2000 file holds no picture")
            right, bottom, left, top, bands = struct.unpack_from(">4I16xH", view, self._start + 8)
        self.header = Header(max(bottom - top, 0), max(right - left, 0), bands, 1)

    def read(self, index: int, wanted: Wanted) -> Frame:
        content = self._path.read_bytes()
        boxes = content[: self._start]
        pixels = np.atleast_3d(imagecodecs.jpeg2k_decode(content))
        if CMYK_BOX in boxes:
            pixels = to_rgb(pixels, "CMYK")
        frame = Frame(
            pixels,
            is_colour=pixels.shape[2] == 3,
            is_lossy=is_lossy(content),
            holds_position=any(mark in content for mark in POSITION_MARKS),
        )
        # Only the box of channel definitions can name alpha, and a bare codestream has no boxes.
        is_marked = b"cdef" in boxes
        if pixels.shape[2] in (2, 4) and (is_marked or not boxes) and wanted.channels is None:
            return frame.guess_alpha(pixels.shape[2] - 1, is_marked=is_marked)
        return frame
