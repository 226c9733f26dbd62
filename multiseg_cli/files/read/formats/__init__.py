"""A decoder for each family of formats, chosen by a file's first bytes and imported on demand."""

import logging
import re
from pathlib import Path

from multiseg_cli.errors import InputError
from multiseg_cli.files.read.formats.decoder import Decoder
from multiseg_cli.files.read.formats.streams import JPEG2000_BOXES, JPEG2000_CODESTREAM

TIFF_SIGNATURES = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")
NPY_SIGNATURE = b"\x93NUMPY"
NETPBM_SIGNATURE = re.compile(rb"P[2356]\s")
HEIF_BRANDS = (b"ftypheic", b"ftypheix", b"ftyphevc")

for library in ("imagecodecs", "tifffile"):  # What matters of their warnings is checked here.
    logging.getLogger(library).addHandler(logging.NullHandler())


def open_decoder(path: Path, *, volume: bool = False) -> Decoder:
    """With ``volume``, unnamed axes that could be slices are slices."""
    if path.exists() and not path.is_file():
        raise InputError("not a regular file")
    with path.open("rb") as file:
        start = file.read(12)
    if not start:
        raise InputError("the file is empty")
    if start[4:] in HEIF_BRANDS:
        raise InputError("HEIF pictures cannot be read; convert them to JPEG or PNG")
    if start.startswith(TIFF_SIGNATURES):
        from multiseg_cli.files.read.formats.tiff import TiffDecoder

        return TiffDecoder(path, volume=volume)
    if start.startswith(NPY_SIGNATURE):
        from multiseg_cli.files.read.formats.npy import NpyDecoder

        return NpyDecoder(path, volume=volume)
    if start.startswith((JPEG2000_BOXES, JPEG2000_CODESTREAM)):
        from multiseg_cli.files.read.formats.jpeg2000 import Jpeg2000Decoder

        return Jpeg2000Decoder(path)
    if NETPBM_SIGNATURE.match(start):
        from multiseg_cli.files.read.formats.netpbm import NetpbmDecoder

        return NetpbmDecoder(path)
    from multiseg_cli.files.read.formats.pillow import PillowDecoder

    return PillowDecoder(path, start)
