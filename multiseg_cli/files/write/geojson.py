"""Region outlines as GeoJSON, in map coordinates where the source has them."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from multiseg_cli.arrays import Doubles
from multiseg_cli.files import atomic, maps
from multiseg_cli.files.result import Result, required, with_extension
from multiseg_cli.files.write.columns import measure_regions
from multiseg_cli.files.write.polygons import outlines_of
from multiseg_cli.files.write.tables import compact_json, rows_of
from multiseg_cli.regions.outlines import Outlines


def write_outlines(stem: Path, result: Result) -> list[Path]:
    """Without the source, the properties lack only the channels' values."""
    labels, metadata = required(result.labels, "labels"), result.metadata
    channels = None if result.source is None else result.source.measured
    columns = measure_regions(labels, channels, metadata)
    place = maps.locate(metadata.geo_tags)
    geometries = _geometries(outlines_of(result), None if place is None else place.to_map)
    # QuPath reads a stack's plane from the geometry, and counts from 0.
    z, t = metadata.z, metadata.t
    plane = {"plane": {"c": -1, "z": z - 1, "t": t - 1}} if z and t else {}
    path = with_extension(stem, ".geojson")
    with atomic.writing(path, text=True) as file:
        file.write('{"type":"FeatureCollection",')
        if place is not None and place.crs_name is not None:
            crs = {"type": "name", "properties": {"name": place.crs_name}}
            file.write(f'"crs":{compact_json(crs)},')
        file.write('"features":[')
        for i, (row, geometry) in enumerate(zip(rows_of(columns), geometries, strict=True)):
            properties = {"image": result.name} | dict(zip(columns, row, strict=True))
            feature = {"type": "Feature", "properties": properties, "geometry": geometry | plane}
            file.write((",\n" if i else "\n") + compact_json(feature))
        file.write("\n]}\n")
    return [path]


def _geometries(outlines: Outlines, to_map: Doubles | None) -> Iterator[dict[str, Any]]:
    step = 1 if to_map is None else int(np.sign(np.linalg.det(to_map[:, :2])))

    def placed(ring: NDArray[Any]) -> NDArray[Any]:
        """Shells run anticlockwise on the map."""
        if to_map is None:
            return ring
        return (ring[:, :1] * to_map[:, 0] + ring[:, 1:] * to_map[:, 1] + to_map[:, 2])[::step]

    for _, pieces in outlines.regions():
        polygons = [[placed(ring).tolist() for ring in piece] for piece in pieces]
        if len(polygons) == 1:
            yield {"type": "Polygon", "coordinates": polygons[0]}
        else:
            yield {"type": "MultiPolygon", "coordinates": polygons}
