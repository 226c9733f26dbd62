"""A decoder for each family of formats, chosen by a file's first bytes and imported on demand."""

from pathlib import Path

from multiseg_cli.errors import InputError
from multiseg_cli.files.read.formats.decoder import Decoder

TIFF_SIGNATURES = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")
NPY_SIGNATURE = b"\x93NUMPY"
HEIF_BRANDS = (b"ftypheic", b"ftypheix", b"ftyphevc")


def open_decoder(path: Path) -> Decoder:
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

        return TiffDecoder(path)
    if start.startswith(NPY_SIGNATURE):
        from multiseg_cli.files.read.formats.npy import NpyDecoder

        return NpyDecoder(path)
    from multiseg_cli.files.read.formats.pillow import PillowDecoder

    return PillowDecoder(path)
