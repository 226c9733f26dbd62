"""Label maps: 16-bit PNG, or TIFF for a TIFF source and for more regions than PNG can hold."""

import io
from pathlib import Path
from typing import Any

import numpy as np

from multiseg_cli.files import atomic
from multiseg_cli.files.geo import GEO_TAGS
from multiseg_cli.files.result import Result, required, with_extension
from multiseg_cli.files.source import Metadata
from multiseg_cli.files.write.png import write_png

GDAL_NODATA = 42113
RESOLUTION_UNITS = {"in": "INCH", "cm": "CENTIMETER"}


def write_labels(stem: Path, result: Result) -> list[Path]:
    labels = required(result.labels, "labels")
    is_wide = labels.max() > np.iinfo(np.uint16).max
    stored = labels.view(np.uint32) if is_wide else labels.astype(np.uint16)
    if not is_wide and not result.metadata.is_tiff:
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
        **_placement(result.metadata),
    )
    path = with_extension(stem, ".tif")
    atomic.write_bytes(path, encoded.getvalue())
    return [path]


def _placement(metadata: Metadata) -> dict[str, Any]:
    """tifffile's arguments for the geo tags and pixel size."""
    arguments: dict[str, Any] = {}
    if metadata.geo_tags:
        tags: list[tuple[Any, ...]] = [(GDAL_NODATA, "s", 0, "0", True)]
        for name, value in metadata.geo_tags.items():
            code, kind = GEO_TAGS[name]
            tags.append((code, kind, len(value), value.encode() if kind == "s" else value, True))
        arguments["extratags"] = tags
    elif metadata.pixel_size is not None:
        unit = str(metadata.unit)
        arguments["resolution"] = (1 / metadata.pixel_size[0], 1 / metadata.pixel_size[1])
        arguments["resolutionunit"] = RESOLUTION_UNITS.get(unit, "NONE")
        if unit not in RESOLUTION_UNITS:  # TIFF has no other units; ImageJ's note is the custom.
            escaped = unit.encode("unicode_escape").decode()
            arguments["description"] = f"ImageJ=1.11a\nunit={escaped}\n"
    return arguments
