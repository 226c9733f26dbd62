"""PGM and PPM, as text or binary. Pillow would stretch their values to 8 or 16 bits."""

import math
import re
from pathlib import Path

import numpy as np

from multiseg_cli.errors import InputError
from multiseg_cli.files.read.formats.decoder import Decoder, Frame, Wanted
from multiseg_cli.files.source import Header

COMMENT = rb"#[^\r\n]*+"
FIELD = rb"(?:\s|" + COMMENT + rb")++(\d++)"
HEADER = re.compile(rb"P(\d)" + 3 * FIELD + rb"\s")
LONGEST_HEADER = 1 << 16


class NetpbmDecoder(Decoder):
    def __init__(self, path: Path) -> None:
        with path.open("rb") as file:
            fields = HEADER.match(file.read(LONGEST_HEADER))
        if fields is None or not 0 < int(fields[4]) <= 65535:
            raise InputError("not an image in a known format, or its header is damaged")
        kind, width, height, self._white = map(int, fields.groups())
        self._path, self._start, self._is_text = path, fields.end(), kind <= 3
        self.header = Header(height, width, 3 if kind in (3, 6) else 1, 1)
        self.gdal_driver = None if self._is_text else "PNM"

    def read(self, index: int, wanted: Wanted) -> Frame:
        shape, stored = self.header[:3], np.dtype(">u2" if self._white > 255 else "u1")
        count = math.prod(shape)
        if self._is_text:
            text = re.sub(COMMENT, b"", self._path.read_bytes()[self._start :])
            values = np.fromstring(text.strip(), np.int32, sep=" ")[:count]
            if np.any((values < 0) | (values > self._white)):
                raise InputError(f"damaged: it has values beyond 0 to {self._white}")
        else:
            values = np.fromfile(self._path, stored, count, offset=self._start)
        if len(values) < count:
            raise InputError("damaged or cut short: the file ends before its pixels do")
        pixels = values.astype(stored.newbyteorder("="), copy=False).reshape(shape)
        return Frame(pixels, is_colour=shape[2] == 3)
