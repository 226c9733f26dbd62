"""Refuse a TIFF that was cut short. tifffile gives what it can reach, and fills in the rest."""

import struct
from typing import Any

from multiseg_cli.errors import InputError

MISSING_PAGES = "damaged or cut short: pages of the TIFF are missing"


def check_pages(file: Any) -> None:
    """The last page that can be reached must say that it is the last."""
    if not file.pages:
        raise InputError(MISSING_PAGES)
    handle, layout = file.filehandle, file.tiff
    if last := file.pages[-1].offset:
        handle.seek(last)
        (tag_count,) = struct.unpack(layout.tagnoformat, handle.read(layout.tagnosize))
        handle.seek(last + layout.tagnosize + tag_count * layout.tagsize)
        if any(handle.read(layout.offsetsize).ljust(layout.offsetsize, b"?")):
            raise InputError(MISSING_PAGES)


def check_series(file: Any) -> None:
    """There must be as many planes as ImageJ's note promises."""
    planes = sum(series.size // series.keyframe.size for series in file.series)
    if planes < (file.imagej_metadata or {}).get("images", 0):
        raise InputError(MISSING_PAGES)


def check_extent(page: Any, file: Any) -> None:
    if page is None:
        raise InputError(MISSING_PAGES)
    if page.keyframe.is_contiguous:  # Some programs overstate the length of plain pixels.
        end = page.dataoffsets[0] + page.keyframe.nbytes
    else:
        end = max(map(sum, zip(page.dataoffsets, page.databytecounts, strict=False)), default=0)
    check_end(end, file)


def check_end(end: int, file: Any) -> None:
    if end > file.filehandle.size:
        raise InputError("damaged or cut short: the file ends before its pixels do")
