"""Region outlines as GeoJSON, in map coordinates where the source has them."""

import itertools
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from multiseg_cli.arrays import Doubles, Ints
from multiseg_cli.files import atomic, maps
from multiseg_cli.files.result import Result, required, with_extension
from multiseg_cli.regions.outlines import Outlines, trace_outlines

_encode = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode


def write_outlines(stem: Path, result: Result) -> list[Path]:
    outlines = trace_outlines(required(result.labels, "labels"))
    place = maps.locate(result.metadata.geo_tags)
    to_map = None if place is None else place.to_map
    path = with_extension(stem, ".geojson")
    with atomic.writing(path, text=True) as file:
        file.write('{"type":"FeatureCollection",')
        if place is not None and place.crs_name is not None:
            crs = {"type": "name", "properties": {"name": place.crs_name}}
            file.write(f'"crs":{_encode(crs)},')
        file.write('"features":[')
        for i, (label, geometry) in enumerate(_geometries(outlines, to_map)):
            properties = {"image": result.name, "label": label}
            feature = {"type": "Feature", "properties": properties, "geometry": geometry}
            file.write((",\n" if i else "\n") + _encode(feature))
        file.write("\n]}\n")
    return [path]


def _geometries(outlines: Outlines, to_map: Doubles | None) -> Iterator[tuple[int, dict[str, Any]]]:
    corners: Ints | Doubles = outlines.corners
    step = 1
    if to_map is not None:
        corners = corners @ to_map[:, :2].T + to_map[:, 2]
        step = int(np.sign(np.linalg.det(to_map[:, :2])))  # Shells run anticlockwise on the map.
    rings = zip(outlines.label, outlines.is_shell, outlines.starts, outlines.ends, strict=True)
    for label, own_rings in itertools.groupby(rings, key=lambda ring: ring[0]):
        polygons: list[list[Any]] = []
        for _, is_shell, start, end in own_rings:
            if is_shell:
                polygons.append([])
            polygons[-1].append(corners[start:end][::step].tolist())
        if len(polygons) == 1:
            yield int(label), {"type": "Polygon", "coordinates": polygons[0]}
        else:
            yield int(label), {"type": "MultiPolygon", "coordinates": polygons}
