"""What GeoTIFF tags say about where a pixel lies."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from multiseg_cli.arrays import Doubles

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
MODEL_TYPE, RASTER_TYPE, GEOGRAPHIC_CRS, PROJECTED_CRS, LINEAR_UNITS = 1024, 1025, 2048, 3072, 3076
PROJECTED, PIXEL_IS_POINT, USER_DEFINED, METRE = 1, 2, 32767, 9001
UNIT_NAMES = {METRE: "m", 9002: "ft", 9003: "US survey ft", 9036: "km"}


def check_geo_tags(tags: Mapping[str, Any]) -> dict[str, Any]:
    """Return the tags as text and flat lists, or raise if one is not of its type."""
    checked: dict[str, Any] = {}
    for name, value in tags.items():
        kind = GEO_TAGS[name][1]
        checked[name] = str(value) if kind == "s" else np.array(value, kind).reshape(-1).tolist()
    return checked


def to_map(tags: Mapping[str, Any]) -> Doubles | None:
    """The (2, 3) matrix from (x, y, 1), with pixel corners at whole numbers, to the map."""
    scale, tie = tags.get("ModelPixelScaleTag", ()), tags.get("ModelTiepointTag", ())
    if len(tags.get("ModelTransformationTag", ())) == 16:
        matrix = np.reshape(tags["ModelTransformationTag"], (4, 4))[:2, [0, 1, 3]]
    elif len(scale) >= 2 and len(tie) >= 6:
        matrix = np.array([[scale[0], 0, tie[3]], [0, -scale[1], tie[4]]])
        matrix[:, 2] -= matrix[:, :2] @ tie[:2]
    else:
        return None
    if _keys(tags).get(RASTER_TYPE) == PIXEL_IS_POINT:
        matrix[:, 2] -= matrix[:, :2] @ (0.5, 0.5)
    return matrix if np.isfinite(matrix).all() and np.linalg.det(matrix[:, :2]) else None


def epsg_code(tags: Mapping[str, Any]) -> int | None:
    keys = _keys(tags)
    code = keys.get(PROJECTED_CRS if _is_projected(keys) else GEOGRAPHIC_CRS)
    return code if code and code != USER_DEFINED else None


def ground_pixel_size(tags: Mapping[str, Any]) -> tuple[tuple[float, float], str] | None:
    """A pixel's width and height, and their unit. Degrees are no measure of size."""
    matrix, keys = to_map(tags), _keys(tags)
    unit = UNIT_NAMES.get(keys.get(LINEAR_UNITS, METRE))
    if matrix is None or unit is None or not _is_projected(keys):
        return None
    (a, b), (c, d) = matrix[:, :2].tolist()
    width = float(np.hypot(a, c))
    return (width, abs(a * d - b * c) / width), unit


def _is_projected(keys: Mapping[int, int]) -> bool:
    return keys.get(MODEL_TYPE) == PROJECTED or PROJECTED_CRS in keys


def _keys(tags: Mapping[str, Any]) -> dict[int, int]:
    """The keys whose value is in the directory itself: rows of (key, location, count, value)."""
    rows = tags.get("GeoKeyDirectoryTag", ())
    return {rows[i]: rows[i + 3] for i in range(4, len(rows) - 3, 4) if rows[i + 1] == 0}
