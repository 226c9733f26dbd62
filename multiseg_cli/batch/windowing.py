"""Which pictures are kept on disk and worked on by windows, and how large each sort may be."""

import shutil
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from multiseg_cli.errors import InputError, TooLargeError
from multiseg_cli.files.records import STATE_FOLDER
from multiseg_cli.files.source import Header, allowed_pixels, check_size
from multiseg_cli.files.write.windowed import WINDOWED_KINDS

MOST_WHOLE_VALUES = 150_000_000  # 50 megapixels of RGB
LEAST_CHANNELS_BUDGETED = 3
# In the memory budget, a picture on disk counts as one in memory with this share of its pixels.
WINDOWED_SHARE = 1 / 24
LEAF_BYTES = 4


class NeedsWindowsError(InputError):
    """A picture is too large to be read whole, and what was asked cannot be done by windows."""


class Limits(NamedTuple):
    """The most pixels of each sort. With 0 for ``windowed``, every picture is read whole."""

    whole: int
    windowed: int = 0

    def wants_windows(self, header: Header) -> bool:
        is_large = budgeted_values(header) > MOST_WHOLE_VALUES
        return is_large or header.pixels > allowed_pixels(header, self.whole)

    def check(self, header: Header, *, wants_windows: bool, obstacle: str) -> bool:
        """Refuse a picture past its limit. Return whether it goes by windows."""
        wants_windows &= self.windowed > 0
        if wants_windows and not obstacle:
            check_size(header._replace(channels=1), self.windowed)
            return True
        try:
            check_size(header, self.whole)
        except TooLargeError as error:
            if wants_windows and header.pixels <= self.windowed:
                ways = f"see --max-megapixels. A larger picture is read by windows, but {obstacle}"
                raise NeedsWindowsError(f"{error}; {ways}") from None
            raise
        return False


def kinds_obstacle(kinds: Iterable[str]) -> str:
    """Empty if all can be written by windows."""
    whole = [name for name in kinds if name not in WINDOWED_KINDS]
    return f"not with --save {','.join(whole)}" if whole else ""


def scratch_in(folder: Path, header: Header) -> Path:
    """The place for an output folder's scratch files, unless the picture could not fit there."""
    scratch, least = folder / STATE_FOLDER, header.pixels * (header.channels + LEAF_BYTES)
    scratch.mkdir(parents=True, exist_ok=True)
    if least > (free := shutil.disk_usage(scratch).free):
        raise InputError(
            f"needs at least {least / 1e9:,.1f} GB for scratch files in {folder}, "
            f"where {free / 1e9:,.1f} GB are free; use another -o"
        )
    return scratch


def budgeted_values(header: Header, *, by_windows: bool = False) -> int:
    if by_windows:
        return round(header.pixels * LEAST_CHANNELS_BUDGETED * WINDOWED_SHARE)
    return header.pixels * max(header.channels, LEAST_CHANNELS_BUDGETED)
