"""What compressed bytes say about themselves, be they a file or one tile of a TIFF."""

import re
import struct
from collections.abc import Iterator

from multiseg_cli.errors import InputError
from multiseg_cli.files import maps

JPEG_START, JPEG_END = b"\xff\xd8", b"\xff\xd9"
JPEG2000_BOXES, JPEG2000_CODESTREAM = b"\0\0\0\x0cjP  ", b"\xff\x4f\xff\x51"
# What libjpeg makes of blocks for which it has no data; the inks of CMYK are inverted.
JPEG_FILLER = {127, 128}
JPEG_SCAN, JPEG2000_STYLE = 0xDA, 0x52
_JPEG_MARKER = re.compile(rb"\xff[\xc0-\xcf\xd9-\xfe]")
_AVIF_WITHOUT_MATRIX = re.compile(rb"colrnclx....\0\0", re.DOTALL)


def is_lossy(stream: bytes) -> bool:
    """Whether the codec rings around sharp edges."""
    if stream.startswith(b"RIFF"):
        return b"VP8 " in _webp_chunks(stream)
    if stream.startswith((JPEG2000_BOXES, JPEG2000_CODESTREAM)):
        at = stream.index(JPEG2000_CODESTREAM) + 2
        while stream[at + 1] != JPEG2000_STYLE:
            at += 2 + int.from_bytes(stream[at + 2 : at + 4])
        return stream[at + 13] == 0  # The irreversible wavelet.
    if stream[4:11] == b"ftypavi":
        return not _AVIF_WITHOUT_MATRIX.search(stream)  # Lossless AVIF keeps RGB as it is.
    return stream.startswith(JPEG_START)


def check_jpeg_is_whole(stream: bytes, last_pixel: set[int], channels: int) -> None:
    """Refuse a JPEG whose data stops early, though it has an end marker or its full length.

    libjpeg only warns of this, and Pillow does not pass that on. GDAL does, but is slow to load,
    so it is asked only if the picture ends in filler or its scans leave coefficients unfinished.
    """
    scans, has_end = _jpeg_scans(stream)
    if not has_end and stream.endswith(bytes(64)):
        raise InputError("damaged or cut short: the JPEG data ends in zeros")
    finished = sum(s[0] * (s[-2] - s[-3] + 1) for s in scans if len(s) > 3 and s[-1] % 16 == 0)
    if not last_pixel <= JPEG_FILLER and finished >= 64 * channels:
        return
    with maps.gdal(GDAL_ERROR_ON_LIBJPEG_WARNING=True) as rasterio:
        try:
            with rasterio.MemoryFile(stream) as file, file.open(driver="JPEG") as raster:
                raster.read(1, window=((raster.height - 1, raster.height), (0, 1)))
        except rasterio.RasterioIOError as error:
            cause: BaseException | None = error
            while cause is not None:
                if re.search("premature end of data|0xd9 instead of RST", str(cause)):
                    message = "damaged or cut short: the JPEG data ends before its pixels do"
                    raise InputError(message) from error
                cause = cause.__cause__


def _jpeg_scans(stream: bytes) -> tuple[list[bytes], bool]:
    """Each scan's header, and whether an end marker follows. Thumbnails are stepped over."""
    scans: list[bytes] = []
    at = 0
    while marker := _JPEG_MARKER.search(stream, at):
        if marker[0] == JPEG_END:
            return scans, True
        start = marker.end()
        at = start + int.from_bytes(stream[start : start + 2])
        if marker[0][1] == JPEG_SCAN:
            scans.append(stream[start + 2 : at])
    return scans, False


def _webp_chunks(stream: bytes) -> Iterator[bytes]:
    at = 12
    while at + 8 <= len(stream):
        name, size = struct.unpack_from("<4sI", stream, at)
        yield name
        at += 8 + (16 if name == b"ANMF" else size + size % 2)  # A frame holds chunks of its own.
