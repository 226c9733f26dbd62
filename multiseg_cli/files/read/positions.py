"""Find a picture's position on a map: in the file, or in a world file or the like beside it."""

import dataclasses
import os
from pathlib import Path

from multiseg_cli.files import maps
from multiseg_cli.files.read.formats.decoder import Frame


def sidecars(path: Path) -> list[Path]:
    """The files beside an image that GDAL may take its position from."""
    suffix = path.suffix.lower()
    # A world file is named for the image's suffix: .pgw or .pngw for .png.
    endings = (suffix[:2] + suffix[-1:] + "w", suffix + "w", ".wld", ".tab")
    names = [path.stem + case(ending) for ending in endings for case in (str.lower, str.upper)]
    beside = (path.with_name(name) for name in (*names, path.name + ".aux.xml"))
    return [file for file in beside if os.path.isfile(file)]  # noqa: PTH113 (long names raise)


def place(frame: Frame, path: Path, gdal_driver: str | None) -> Frame:
    """Complete a frame's position and ground pixel size. GDAL is loaded only if it may have one."""
    tags = frame.metadata.geo_tags
    if gdal_driver is not None and (frame.holds_position or sidecars(path)):
        with maps.gdal() as rasterio, rasterio.open(path.absolute(), driver=gdal_driver) as raster:
            tags = maps.tags_of_raster(raster) or tags
    if not tags:
        return frame
    metadata = maps.placed(frame.metadata, tags, frame.pixels.shape)
    # A position is that of the pixels as they are stored.
    return dataclasses.replace(frame, metadata=metadata, orientation=1)
