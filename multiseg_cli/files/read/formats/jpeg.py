"""Opening a JPEG of any size. Pillow's reader applies the program's own guard to the header."""

import io
import struct
from pathlib import Path
from typing import IO

import PIL.Image
from PIL.JpegImagePlugin import JpegImageFile

FRAME_MARKERS = set(range(0xFFC0, 0xFFD0)) - {0xFFC4, 0xFFC8, 0xFFCC}
SEGMENT = struct.Struct(">HHBHH")  # Marker and length; of a frame, also depth, height and width
PADDING = 0xFFFF


def open_jpeg(path: Path) -> JpegImageFile:
    """Past the guard, the reader parses a copy of the file that claims one pixel."""
    with path.open("rb") as file:
        height, width = _seek_frame(file)
        if height * width <= (PIL.Image.MAX_IMAGE_PIXELS or height * width):
            return JpegImageFile(path)
        sides = slice(file.tell() - 4, file.tell())
    copy = io.BytesIO(path.read_bytes())
    copy.getbuffer()[sides] = struct.pack(">HH", 1, 1)
    picture = JpegImageFile(copy)
    copy.getbuffer()[sides], picture._size = struct.pack(">HH", height, width), (width, height)
    picture.tile = [tile._replace(extents=(0, 0, width, height)) for tile in picture.tile]
    return picture


def _seek_frame(file: IO[bytes]) -> tuple[int, int]:
    """Read to the end of the height and width. They are 0 in a header that is not plain."""
    start = file.seek(2)
    while len(head := file.read(SEGMENT.size)) == SEGMENT.size and head[0] == 0xFF:
        marker, length, _, height, width = SEGMENT.unpack(head)
        if marker in FRAME_MARKERS:
            return height, width
        start = file.seek(start + (1 if marker == PADDING else 2 + length))
    return 0, 0
