"""The table of regions as named columns, for files and for Python.

Until ``regions_only``, row i is label i. ``place_columns``, ``size_columns`` and ``value_columns``
suit a volume too.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from multiseg_cli.arrays import Doubles, Ints
from multiseg_cli.files import maps
from multiseg_cli.files.source import Channels, Metadata
from multiseg_cli.regions.hulls import Hulls, find_hulls
from multiseg_cli.regions.properties import Shapes, areas, measure_shapes
from multiseg_cli.regions.values import measure_values

Columns = dict[str, NDArray[Any]]

UNITLESS = ("orientation", "circularity")
SQUARE_ENOUGH = 0.01
EXACT_UP_TO = 2.0**53


def measure_regions(labels: Ints, channels: Channels | None, metadata: Metadata) -> Columns:
    """Every column but ``image``, with a row for each label that occurs in (H, W) ``labels``."""
    count = int(labels.max())
    shapes, hulls = measure_shapes(labels, count), find_hulls(labels, count)
    columns = {"label": np.arange(count + 1)} | place_columns(metadata, count + 1)
    sizes = size_columns(labels, count, metadata)
    columns |= {name: column for name, column in sizes.items() if name.startswith("area")}
    columns |= zip(("centroid_x", "centroid_y"), shapes.centroid.T, strict=True)
    columns |= zip(("x_min", "y_min", "x_max", "y_max"), shapes.box.T, strict=True)
    in_pixels = _form(shapes, hulls, np.tile(np.eye(2), (count + 1, 1, 1)))
    columns |= {"perimeter": in_pixels["perimeter"], "touches_frame": shapes.touches_frame}
    columns |= {"equivalent_diameter": sizes["equivalent_diameter"]} | in_pixels
    columns["solidity"] = shapes.area / np.maximum(hulls.area, 1)
    if metadata.pixel_size is not None:
        columns |= sizes | _physical_form(shapes, hulls, labels.shape, metadata)
    if channels is not None:
        columns |= value_columns(labels, count, channels)
    return regions_only(columns)


def regions_only(columns: Columns) -> Columns:
    """Drop the rows of label 0 and of labels that do not occur."""
    rows = np.flatnonzero(columns["area" if "area" in columns else "volume"][1:]) + 1
    return {name: column[rows] for name, column in columns.items()}


def repeated(value: Any, rows: int) -> NDArray[Any]:
    return np.full(rows, value, object if isinstance(value, str) else None)


def place_columns(metadata: Metadata, rows: int) -> Columns:
    place = {"z": metadata.z, "t": metadata.t}
    return {name: repeated(at, rows) for name, at in place.items() if at is not None}


def size_columns(labels: Ints, count: int, metadata: Metadata) -> Columns:
    """The area or volume, and the diameter of a disc or ball as large, in pixels and in units."""
    is_flat = labels.ndim == 2
    name, unit_ball = ("area", np.pi / 4) if is_flat else ("volume", np.pi / 6)
    size = areas(labels, count)
    columns: Columns = {name: size, "equivalent_diameter": (size / unit_ball) ** (1 / labels.ndim)}
    depth = 1 if is_flat else metadata.z_spacing
    if metadata.pixel_size is None or depth is None:
        return columns
    place = _place(metadata) if is_flat else None
    each = math.prod(metadata.pixel_size) * depth
    true_size = size * each if place is None else place.ground_areas(labels, count)
    return columns | {
        f"{name}_physical": true_size,
        f"{name}_unit": repeated(f"{metadata.unit}^{labels.ndim}", count + 1),
        "length_unit": repeated(metadata.unit, count + 1),
        "equivalent_diameter_physical": (true_size / unit_ball) ** (1 / labels.ndim),
    }


def value_columns(labels: Ints, count: int, channels: Channels) -> Columns:
    """Where the file holds whole numbers, so do the least, the greatest and the sum."""
    values = measure_values(labels, count, *channels)._asdict()
    if channels.values.dtype.kind != "f":
        occurs = areas(labels, count)[1:] > 0
        for name in ("min", "max", "sum"):
            if np.all(np.abs(values[name][1:][occurs]) < EXACT_UP_TO):
                values[name] = np.nan_to_num(values[name]).astype(np.int64)
    return {
        f"{name}_{channel + 1}": table[:, channel]
        for channel in range(channels.values.shape[-1])
        for name, table in values.items()
    }


def _form(shapes: Shapes, hulls: Hulls, steps: Doubles) -> Columns:
    """All that depends on the shape of a pixel. ``steps`` are lower triangular."""
    perimeter, (major, minor, angle) = shapes.perimeter(steps), shapes.ellipse(steps)
    greatest, least = hulls.ferets(steps)
    circle = 4 * np.pi * np.maximum(shapes.area, 1) * steps[:, 0, 0] * steps[:, 1, 1]
    return {
        "perimeter": perimeter,
        "axis_major": major,
        "axis_minor": minor,
        "feret_max": greatest,
        "feret_min": least,
        "orientation": angle,
        "circularity": circle / np.maximum(perimeter**2, circle),
    }


def _physical_form(
    shapes: Shapes, hulls: Hulls, shape: tuple[int, ...], metadata: Metadata
) -> Columns:
    """Angles and ratios have twins only if the pixels are not square."""
    if (place := _place(metadata)) is None:
        steps = np.tile(np.diag(np.array(metadata.pixel_size, float)), (len(shapes.area), 1, 1))
    else:
        steps = place.steps_at(shapes.centroid + 0.5, shape)
    is_square = np.allclose(steps / steps[:, :1, :1], np.eye(2), rtol=0, atol=SQUARE_ENOUGH)
    return {
        f"{name}_physical": column
        for name, column in _form(shapes, hulls, steps).items()
        if not (is_square and name in UNITLESS)
    }


def _place(metadata: Metadata) -> maps.Place | None:
    return None if metadata.is_size_given else maps.locate(metadata.geo_tags)
