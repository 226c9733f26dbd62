"""A set of ImageJ ROIs, each named by its region's label."""

import math
import zipfile
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from roifile import ROI_OPTIONS, ROI_TYPE, ImagejRoi

from multiseg_cli.files import atomic
from multiseg_cli.files.result import Result, with_extension
from multiseg_cli.files.write.polygons import outlines_of

FORMAT = 228
MOST_SHORT = 2**15 - 1  # A plain polygon keeps its corners, and their number, in 16 bits.
MOVE_TO, LINE_TO, CLOSE = 0, 1, 4  # Java's PathIterator.


def write_rois(stem: Path, result: Result) -> list[Path]:
    metadata, path = result.metadata, with_extension(stem, ".zip")
    with atomic.writing(path) as file, zipfile.ZipFile(file, "w") as archive:
        for label, pieces in outlines_of(result).regions():
            roi = _roi([ring[:-1] for piece in pieces for ring in piece])
            roi.name, roi.position = str(label), result.origin.frame or 0
            roi.z_position, roi.t_position = metadata.z or 0, metadata.t or 0
            archive.writestr(zipfile.ZipInfo(f"{label}.roi"), roi.tobytes())
    return [path]


def _roi(rings: list[NDArray[Any]]) -> ImagejRoi:
    """A region with holes or several pieces is a composite: one path, filled by even and odd."""
    corners, roi = np.concatenate(rings), ImagejRoi(version=FORMAT)
    roi.left, roi.top = map(math.floor, corners.min(axis=0))
    roi.right, roi.bottom = map(math.ceil, corners.max(axis=0))
    if len(rings) == 1 and max(len(corners), roi.right, roi.bottom) <= MOST_SHORT:
        # ImageJ does not count a traced staircase's every step in its perimeter.
        roi.roitype, roi.n_coordinates = ROI_TYPE.TRACED, len(corners)
        roi.integer_coordinates = (corners - (roi.left, roi.top)).astype(np.int32)
        if corners.dtype.kind == "f":  # Simplified.
            roi.roitype, roi.options = ROI_TYPE.POLYGON, ROI_OPTIONS.SUB_PIXEL_RESOLUTION
            roi.subpixel_coordinates = corners.astype(np.float32)
        return roi
    ends = np.cumsum([len(ring) for ring in rings])
    moves = np.full(len(corners), LINE_TO)
    moves[0] = moves[ends[:-1]] = MOVE_TO
    path = np.insert(np.column_stack([moves, corners]).reshape(-1), 3 * ends, CLOSE)
    roi.roitype, roi.shape_roi_size = ROI_TYPE.RECT, len(path)
    roi.multi_coordinates = path.astype(np.float32)
    return roi
