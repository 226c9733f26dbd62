"""Where a picture lies on a map. GDAL does all the interpreting.

A position is kept as GeoTIFF tags, whatever file it came from. They go into labels and dumps as
they are, and are handed to GDAL when their meaning is needed.
"""

import contextlib
import dataclasses
import functools
import io
import logging
import warnings
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from multiseg_cli.arrays import Doubles
from multiseg_cli.files.source import Metadata
from multiseg_cli.image.rasters import Array, strips
from multiseg_cli.regions.properties import areas

GeoTags = Mapping[str, Any]

# Each tag's code and struct type.
GEO_TAGS = {
    "ModelPixelScaleTag": (33550, "d"),
    "ModelTiepointTag": (33922, "d"),
    "ModelTransformationTag": (34264, "d"),
    "GeoKeyDirectoryTag": (34735, "H"),
    "GeoDoubleParamsTag": (34736, "d"),
    "GeoAsciiParamsTag": (34737, "s"),
    "RPCCoefficientTag": (50844, "d"),
}
EARTH_CENTRED = "EPSG:4978"
# A projection that is this near to true area, as UTM is, is taken at its word.
TRUE_ENOUGH = 0.01
SCALE_SAMPLES = 65  # Along each side of the picture.


@dataclass(frozen=True)
class Place:
    """``to_map`` is the (2, 3) matrix from (x, y, 1), with pixel corners at whole numbers.

    ``crs`` is rasterio's, or None if the file names none, as with a world file.
    """

    to_map: Doubles
    crs: Any

    @functools.cached_property
    def crs_name(self) -> str | None:
        """As GDAL reads it from GeoJSON: a code if there is one, or else the whole definition."""
        if self.crs is None:
            return None
        with gdal():
            code = self.crs.to_authority(confidence_threshold=90)
            return "urn:ogc:def:crs:{}::{}".format(*code) if code else self.crs.to_wkt()

    def pixel_size(self, shape: tuple[int, ...]) -> tuple[float, float] | None:
        """The middle pixel's width and height on the ground, in metres, if the map is projected."""
        if self.crs is None or not self.crs.is_projected:
            return None
        across, down = self._ground_steps(np.array([[shape[1] / 2, shape[0] / 2]]), _area)[:, 0]
        width = float(np.linalg.norm(across))
        return width, float(np.linalg.norm(np.cross(across, down))) / width

    def ground_areas(self, labels: Array, count: int) -> Doubles:
        """Square metres by label, from 0 to ``count``. The scale can change across a picture."""
        height, width = labels.shape
        xs, ys, points = _samples(labels.shape)
        each = _area(self._ground_steps(points, _area)).reshape(len(ys), len(xs))
        if np.all(each == each[0, 0]):
            return areas(labels, count) * each[0, 0]
        sums, columns = np.zeros(count + 1), np.arange(width) + 0.5
        by_row = np.transpose([np.interp(np.arange(height) + 0.5, ys, line) for line in each.T])
        for strip in strips(labels):
            for row, samples in zip(strip.values, by_row[strip.rows], strict=True):
                np.add.at(sums, row, np.interp(columns, xs, samples))
        return sums

    def steps_at(self, points: Doubles, shape: tuple[int, ...]) -> Doubles:
        """(N, 2, 2): at each point, the matrix from pixels to metres that keeps y's direction.

        Even a map that is true to area can stretch and shear lengths.
        """
        from scipy.interpolate import interpn

        xs, ys, samples = _samples(shape)
        across, down = steps = self._ground_steps(samples, _lengths)
        height = np.linalg.norm(down, axis=1)
        rows = [_area(steps) / height, 0 * height, np.sum(across * down, axis=1) / height, height]
        grid = np.transpose(rows).reshape(len(ys), len(xs), 2, 2)
        return interpn((ys, xs), grid, points[:, ::-1], bounds_error=False, fill_value=None)

    def _ground_steps(self, points: Doubles, measure: Callable[[Doubles], Doubles]) -> Doubles:
        """(2, N, 3): one pixel across and one down at each of N points, as vectors in metres.

        They are the map's own if it is true enough by that ``measure``.
        """
        from rasterio.warp import transform

        on_paper = np.zeros((2, len(points), 3))
        on_paper[..., :2] = self.to_map[:, :2].T[:, np.newaxis] * self.crs.linear_units_factor[1]
        ends = points + np.array([[[0.5, 0], [0, 0.5]], [[-0.5, 0], [0, -0.5]]])[:, :, np.newaxis]
        x, y = self.to_map[:, :2] @ ends.reshape(-1, 2).T + self.to_map[:, 2:]
        try:
            with gdal():
                solid = np.transpose(transform(self.crs, EARTH_CENTRED, x, y, np.zeros_like(x)))
        except Exception:  # GDAL's errors have no public class. This map is not of the Earth.
            return on_paper
        with np.errstate(invalid="ignore"):
            steps = np.subtract(*solid.reshape(2, 2, -1, 3))
            is_known = np.isfinite(_area(steps)) & (_area(steps) > 0)
            error = np.abs(measure(steps) / measure(on_paper) - 1)
        if np.all(error[..., is_known] <= TRUE_ENOUGH):
            return on_paper
        return np.where(is_known[:, np.newaxis], steps, on_paper)


def _samples(shape: tuple[int, ...]) -> tuple[Doubles, Doubles, Doubles]:
    """A grid over a picture: its xs, its ys, and all its points as (x, y)."""
    ys, xs = (np.linspace(0, side, SCALE_SAMPLES) for side in shape)
    return xs, ys, np.stack(np.meshgrid(xs, ys), axis=-1).reshape(-1, 2)


def _area(steps: Doubles) -> Doubles:
    return np.linalg.norm(np.cross(*steps), axis=1)


def _lengths(steps: Doubles) -> Doubles:
    """Of a pixel's sides and diagonals."""
    across, down = steps
    return np.linalg.norm([across, down, across + down, across - down], axis=2)


def locate(tags: GeoTags | None) -> Place | None:
    """None unless the tags lay the pixels on a regular grid."""
    if not tags:
        return None
    import tifffile

    carrier = io.BytesIO()
    tifffile.imwrite(carrier, np.zeros((1, 1), np.uint8), extratags=as_extratags(tags))
    with gdal() as rasterio, rasterio.MemoryFile(carrier.getvalue()) as file, file.open() as raster:
        transform, crs = raster.transform, raster.crs
    to_map = np.reshape(tuple(transform)[:6], (2, 3))
    if transform.is_identity or transform.is_degenerate or not np.isfinite(to_map).all():
        return None
    return Place(to_map, crs or None)


def placed(metadata: Metadata, tags: GeoTags, shape: tuple[int, ...]) -> Metadata:
    """The metadata with this position, and the pixel size that follows from it."""
    place = locate(tags)
    size = None if place is None else place.pixel_size(shape)
    return dataclasses.replace(
        metadata, geo_tags=dict(tags), pixel_size=size, unit="m" if size else None
    )


def tags_of_page(page: Any) -> dict[str, Any]:
    """The geo tags of one of tifffile's pages."""
    stored = {name: page.tags.valueof(code) for name, (code, _) in GEO_TAGS.items()}
    return check_geo_tags({name: value for name, value in stored.items() if value is not None})


def tags_of_raster(raster: Any) -> dict[str, Any]:
    """The geo tags that GDAL writes for the position of one of rasterio's datasets."""
    import tifffile

    points, points_crs = raster.gcps
    position = {"crs": raster.crs, "transform": raster.transform}
    if raster.transform.is_identity:
        position = {"crs": points_crs, "gcps": points or None}
    with gdal() as rasterio, rasterio.MemoryFile() as file:
        file.open("GTiff", 1, 1, 1, dtype="uint8", rpcs=raster.rpcs, **position).close()
        with tifffile.TiffFile(io.BytesIO(file.read())) as carrier:
            return tags_of_page(carrier.pages.first)


def check_geo_tags(tags: GeoTags) -> dict[str, Any]:
    """Return the tags as text and flat lists, or raise if one is not of its type."""
    checked: dict[str, Any] = {}
    for name, value in tags.items():
        kind = GEO_TAGS[name][1]
        checked[name] = str(value) if kind == "s" else np.array(value, kind).reshape(-1).tolist()
    return checked


def as_extratags(tags: GeoTags) -> list[tuple[Any, ...]]:
    """The tags as tifffile writes them."""
    return [
        (*GEO_TAGS[name], len(value), value.encode() if isinstance(value, str) else value, True)
        for name, value in tags.items()
    ]


@contextlib.contextmanager
def gdal(**settings: Any) -> Iterator[Any]:
    """rasterio, which is slow to import, with GDAL set up for this thread."""
    rasterio = _import_rasterio()
    # Heights are of no use here, and listing the folder for every image would be quadratic.
    with rasterio.Env(GTIFF_REPORT_COMPD_CS=False, GDAL_DISABLE_READDIR_ON_OPEN=True, **settings):
        yield rasterio


@functools.cache
def _import_rasterio() -> Any:
    import rasterio

    warnings.filterwarnings("ignore", category=rasterio.errors.NotGeoreferencedWarning)
    logging.getLogger("rasterio").addHandler(logging.NullHandler())
    return rasterio
