"""A TIFF's geo tags, nodata value and physical pixel size."""

import math
from typing import Any

import tifffile

from multiseg_cli.files import maps
from multiseg_cli.files.source import Metadata

RESOLUTION_UNITS = {2: "in", 3: "cm", 4: "mm", 5: "um"}
SCREEN_DOTS_PER_INCH = (1, 72, 96)  # What programs write when they know no size.
MICROMETRES = ("µm", "μm", "\\u00b5m", "micron", "microns", "um")
NO_UNITS = ("", "pixel", "pixels")

PixelSize = tuple[tuple[float, float], str]


def read_metadata(file: Any, page: Any) -> Metadata:
    tags = maps.tags_of_page(page)
    measured = None if tags else _ome_size(file) or _resolution(file, page)
    if measured is None or not all(0 < side < math.inf for side in measured[0]):
        return Metadata(is_tiff=True, geo_tags=tags or None)
    size, unit = measured
    unit = "um" if unit.lower() in MICROMETRES else unit
    return Metadata(is_tiff=True, pixel_size=size, unit=unit)


def read_nodata(page: Any) -> float | None:
    text = str(page.tags.valueof("GDAL_NODATA", "")).strip()
    return float(text.replace(",", ".")) if text else None


def _ome_size(file: Any) -> PixelSize | None:
    """The size that all of the file's images share."""
    if not file.is_ome:
        return None
    images = tifffile.xml2dict(file.ome_metadata)["OME"].get("Image", [])
    keys = ("PhysicalSizeX", "PhysicalSizeY", "PhysicalSizeXUnit", "PhysicalSizeYUnit")
    sizes = {
        tuple(map(image["Pixels"].get, keys))
        for image in (images if isinstance(images, list) else [images])
    }
    if len(sizes) != 1:
        return None
    width, height, *units = sizes.pop()
    across, down = (unit or "µm" for unit in units)
    return ((float(width), float(height or width)), across) if width and across == down else None


def _resolution(file: Any, page: Any) -> PixelSize | None:
    across, down = (page.tags.valueof(name, (0, 0)) for name in ("XResolution", "YResolution"))
    if not isinstance(across, tuple) or not isinstance(down, tuple) or 0 in across + down:
        return None
    unit = str((file.imagej_metadata or {}).get("unit", ""))
    if unit in NO_UNITS:
        unit = RESOLUTION_UNITS.get(page.tags.valueof("ResolutionUnit", 2), "")
        dots_per_inch = across[0] / across[1] * (2.54 if unit == "cm" else 1)
        if not unit or (unit in ("in", "cm") and round(dots_per_inch) in SCREEN_DOTS_PER_INCH):
            return None
    return (across[1] / across[0], down[1] / down[0]), unit
