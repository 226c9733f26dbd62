"""A TIFF's geo tags, nodata value and physical pixel size."""

import math
import re
from dataclasses import replace
from typing import Any

import tifffile

from multiseg_cli.files import maps
from multiseg_cli.files.source import Metadata
from multiseg_cli.files.units import PixelSize, convert, unit_name

RESOLUTION_UNITS = {2: "in", 3: "cm", 4: "mm", 5: "um"}
SCREEN_DOTS_PER_INCH = (1, 72, 96)  # What programs write when they know no size.
NO_UNITS = ("", "pixel", "pixels")


def read_metadata(file: Any, page: Any) -> Metadata:
    tags = maps.tags_of_page(page)
    measured = None if tags else _ome_size(file) or _aperio_size(page) or _resolution(file, page)
    plain = Metadata(is_tiff=True, geo_tags=tags or None, is_tiled=page.is_tiled)
    if measured is None or not all(0 < side < math.inf for side in measured[:2]):
        return plain
    width, height, depth, unit = measured
    depth = depth if depth and 0 < depth < math.inf else None
    return replace(plain, pixel_size=(width, height), unit=unit_name(unit), z_spacing=depth)


def read_nodata(page: Any) -> float | None:
    text = str(page.tags.valueof("GDAL_NODATA", "")).strip()
    return float(text.replace(",", ".")) if text else None


def _ome_size(file: Any) -> PixelSize | None:
    """The size that all of the file's images share."""
    if not file.is_ome:
        return None
    images = tifffile.xml2dict(file.ome_metadata)["OME"].get("Image", [])
    keys = ("PhysicalSizeX", "PhysicalSizeY", "PhysicalSizeXUnit", "PhysicalSizeYUnit")
    described = [image["Pixels"] for image in (images if isinstance(images, list) else [images])]
    sizes = {tuple(map(pixels.get, keys)) for pixels in described}
    if len(sizes) != 1:
        return None
    width, height, *units = sizes.pop()
    across, down = (unit or "µm" for unit in units)
    if not width or across != down:
        return None
    depths = {
        _spacing(pixels.get("PhysicalSizeZ"), pixels.get("PhysicalSizeZUnit") or "µm", across)
        for pixels in described
    }
    depth = depths.pop() if len(depths) == 1 else None
    return PixelSize(float(width), float(height or width), depth, across)


def _aperio_size(page: Any) -> PixelSize | None:
    found = re.search(r"\|\s*MPP\s*=\s*(\d*\.?\d+)", page.description) if page.is_svs else None
    return PixelSize(float(found[1]), float(found[1]), None, "um") if found else None


def _spacing(value: Any, unit: Any, wanted: str) -> float | None:
    """A stack that was taken from the top down can have a negative step."""
    return convert(abs(value), str(unit), wanted) if isinstance(value, int | float) else None


def _resolution(file: Any, page: Any) -> PixelSize | None:
    across, down = (page.tags.valueof(name, (0, 0)) for name in ("XResolution", "YResolution"))
    if not isinstance(across, tuple) or not isinstance(down, tuple) or 0 in across + down:
        return None
    imagej = file.imagej_metadata or {}
    unit = str(imagej.get("unit", ""))
    # ImageJ leaves out a spacing of 1.
    spacing = imagej.get("spacing", 1.0 if imagej.get("slices", 1) > 1 else None)
    depth = None if unit in NO_UNITS else _spacing(spacing, imagej.get("zunit", unit), unit)
    if unit in NO_UNITS:
        unit = RESOLUTION_UNITS.get(page.tags.valueof("ResolutionUnit", 2), "")
        dots_per_inch = across[0] / across[1] * (2.54 if unit == "cm" else 1)
        if not unit or (unit in ("in", "cm") and round(dots_per_inch) in SCREEN_DOTS_PER_INCH):
            return None
    return PixelSize(across[1] / across[0], down[1] / down[0], depth, unit)
