"""Find a picture's position on a map: in the file, or in a world file or the like beside it."""

import dataclasses
import os
from pathlib import Path

from multiseg_cli.files import maps
from multiseg_cli.files.read.folders import sidecar_names
from multiseg_cli.files.read.formats.decoder import Frame


def sidecars(path: Path) -> list[Path]:
    """The files beside an image that GDAL may take its position from."""
    return [Path(name) for name in sidecar_names(str(path)) if os.path.isfile(name)]  # noqa: PTH113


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
