"""Label maps: 16-bit PNG, or TIFF for a TIFF, a map, a volume or more regions than PNG can hold."""

import itertools
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import imagecodecs
import numpy as np

from multiseg_cli.files import atomic
from multiseg_cli.files.maps import as_extratags
from multiseg_cli.files.result import Result, required, with_extension
from multiseg_cli.files.source import Metadata
from multiseg_cli.files.units import METRES
from multiseg_cli.files.write.png import write_png
from multiseg_cli.image.rasters import AT_ONCE, Array, Raster
from multiseg_cli.kernels.cores import map_on_cores

GDAL_NODATA = 42113
RESOLUTION_UNITS = {"in": "INCH", "cm": "CENTIMETER"}
# TIFF's resolution is a ratio of 32-bit numbers, so it holds only sizes in this range.
LEAST_SIZE, GREATEST_SIZE = 1e-9, 1e9
TILE_SIDE = 512
STRIP_BYTES = 1 << 18
MOST_CLASSIC_BYTES = 2**32 - 2**27  # Past this it takes a BigTIFF, which fewer programs read.


def write_labels(stem: Path, result: Result) -> list[Path]:
    labels = required(result.labels, "labels")
    is_wide = labels.max() > np.iinfo(np.uint16).max
    metadata, dtype = result.metadata, np.dtype(np.uint32 if is_wide else np.uint16)
    if not (is_wide or labels.ndim == 3 or metadata.is_tiff or metadata.geo_tags):
        path = with_extension(stem, ".png")
        write_png(path, labels.astype(dtype))
        return [path]

    import tifffile

    is_tiled = labels.ndim == 2 and (metadata.is_tiled or isinstance(labels, Raster))
    rows = TILE_SIDE if is_tiled else max(STRIP_BYTES // (labels.shape[-1] * dtype.itemsize), 1)
    planes = list(labels) if labels.ndim == 3 else [labels]
    segments = [part for plane in planes for part in _segments(plane, dtype, rows, is_tiled)]
    path = with_extension(stem, ".tif")
    with atomic.writing(path) as file:
        tifffile.imwrite(
            file,
            iter(segments),
            shape=labels.shape,
            dtype=dtype,
            bigtiff=sum(map(len, segments)) > MOST_CLASSIC_BYTES,
            photometric="minisblack",
            compression="zlib",
            metadata=None,
            **({"tile": (rows, rows)} if is_tiled else {"rowsperstrip": rows}),
            **_placement(metadata, len(labels) if labels.ndim == 3 else None),
        )
    return [path]


def _segments(labels: Array, dtype: np.dtype[Any], rows: int, is_tiled: bool) -> list[bytes]:
    """Deflated strips of so many rows, or square tiles."""
    height, width = labels.shape
    columns = rows if is_tiled else width

    def encode(corner: tuple[int, int]) -> bytes:
        y, x = corner
        part = labels[y : y + rows, x : x + columns]
        segment = np.zeros((rows, columns) if is_tiled else part.shape, dtype)
        segment[: len(part), : part.shape[1]] = part
        return bytes(imagecodecs.deflate_encode(segment.tobytes(), 1))

    corners = itertools.product(range(0, height, rows), range(0, width, columns))
    return map_on_cores(encode, corners, most=AT_ONCE)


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
