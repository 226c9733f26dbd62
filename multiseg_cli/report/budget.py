"""A report reads each picture whole. This says which are too large, and how many fit at once."""

import math
from collections.abc import Iterable

from multiseg_cli.batch import machine
from multiseg_cli.files.records import Record

BYTES_PER_PIXEL, BYTES_PER_VALUE = 16, 8  # A value may be a float in the file too.


def describe_excess(record: Record) -> str | None:
    """Why a picture's cuts cannot be shown, if it is too large."""
    pixels = math.prod(record.shape)
    limit = min(record.options["max_pixels"], machine.allowed_memory() // _pixel_bytes(record))
    if pixels <= limit:
        return None
    return (
        f"{pixels / 1e6:,.6g} megapixels is past the report's limit of {limit / 1e6:,.6g}, "
        "so it has no slider, picking or sizes; `multiseg cut` still works"
    )


def most_at_once(records: Iterable[Record]) -> int:
    costs = [math.prod(record.shape) * _pixel_bytes(record) for record in records]
    return max(machine.spare_memory() // max([1, *costs]), 1)


def _pixel_bytes(record: Record) -> int:
    return BYTES_PER_PIXEL + BYTES_PER_VALUE * len(record.range)
