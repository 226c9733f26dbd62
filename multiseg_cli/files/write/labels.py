"""Label maps: 16-bit PNG, or TIFF for a TIFF, a map, a volume or more regions than PNG can hold."""

import io
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from multiseg_cli.files import atomic
from multiseg_cli.files.maps import as_extratags
from multiseg_cli.files.result import Result, required, with_extension
from multiseg_cli.files.source import Metadata
from multiseg_cli.files.units import METRES
from multiseg_cli.files.write.png import write_png

GDAL_NODATA = 42113
RESOLUTION_UNITS = {"in": "INCH", "cm": "CENTIMETER"}
# TIFF's resolution is a ratio of 32-bit numbers, so it holds only sizes in this range.
LEAST_SIZE, GREATEST_SIZE = 1e-9, 1e9


def write_labels(stem: Path, result: Result) -> list[Path]:
    labels = required(result.labels, "labels")
    is_wide = labels.max() > np.iinfo(np.uint16).max
    stored = labels.view(np.uint32) if is_wide else labels.astype(np.uint16)
    if not (is_wide or labels.ndim == 3 or result.metadata.is_tiff or result.metadata.geo_tags):
        path = with_extension(stem, ".png")
        write_png(path, stored)
        return [path]

    import tifffile

    encoded = io.BytesIO()
    tifffile.imwrite(
        encoded,
        stored,
        photometric="minisblack",
        compression="zlib",
        compressionargs={"level": 1},
        metadata=None,
        maxworkers=1,
        **_placement(result.metadata, len(labels) if labels.ndim == 3 else None),
    )
    path = with_extension(stem, ".tif")
    atomic.write_bytes(path, encoded.getvalue())
    return [path]


def _placement(metadata: Metadata, slices: int | None) -> dict[str, Any]:
    """tifffile's arguments for the geo tags, the pixel size and a volume's axes.

    TIFF has no third axis and few units; ImageJ's note is the custom.
    """
    tags: dict[str, Any] = {}
    note: dict[str, Any] = {"images": slices, "slices": slices} if slices else {}
    if metadata.geo_tags:
        tags["extratags"] = [(GDAL_NODATA, "s", 0, "0", True), *as_extratags(metadata.geo_tags)]
    elif metadata.pixel_size is not None:
        for unit, factor in _units_for(str(metadata.unit)):
            width, height = (side * factor for side in metadata.pixel_size)
            if min(width, height) > LEAST_SIZE and max(width, height) < GREATEST_SIZE:
                tags["resolution"] = _per_unit(width), _per_unit(height)
                tags["resolutionunit"] = RESOLUTION_UNITS.get(unit, "NONE")
                if unit not in RESOLUTION_UNITS or (slices and metadata.z_spacing):
                    note["unit"] = "".join(c if c.isascii() else f"\\u{ord(c):04X}" for c in unit)
                if slices and "unit" in note:  # Without one, readers would take it to be 1.
                    note["spacing"] = (metadata.z_spacing or 0) * factor
                break
    if note:
        tags["description"] = "ImageJ=1.11a\n" + "".join(f"{k}={v}\n" for k, v in note.items())
    return tags


def _units_for(unit: str) -> Iterator[tuple[str, float]]:
    """Units to try, each with the factor to it: the source's own, then other metric ones."""
    yield unit, 1
    if unit in METRES:
        yield from ((other, METRES[unit] / METRES[other]) for other in reversed(METRES))


def _per_unit(size: float) -> tuple[int, int]:
    """1 / size as a ratio. tifffile's own rounding can lose all but three digits."""
    from fractions import Fraction

    ratio = Fraction(min(size, 1 / size)).limit_denominator(2**32 - 1).as_integer_ratio()
    return ratio if size > 1 else (ratio[1], ratio[0])
