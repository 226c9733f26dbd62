"""Pyramid dumps: enough to cut a segmentation again, and to find its source."""

import dataclasses
import json
from pathlib import Path

import numpy as np

from multiseg_cli import __version__
from multiseg_cli.files.result import DUMP_FORMAT, SUMMARY_PREFIX, Result, as_json, with_extension
from multiseg_cli.files.write.archive import write_arrays
from multiseg_cli.image.rasters import Raster


def write_pyramid(stem: Path, result: Result) -> list[Path]:
    segmentation, hierarchy = result.segmentation, result.segmentation.hierarchy
    header = {
        "version": __version__,
        "name": result.name,
        "shape": result.valid.shape,
        "origin": dataclasses.asdict(result.origin),
        "metadata": dataclasses.asdict(result.metadata),
        "default_k": segmentation.default_k,
        "default_threshold": segmentation.default_threshold,
        "has_objects": segmentation.has_objects,
        "facts": segmentation.facts,
        "provenance": result.provenance,
        "by_windows": isinstance(result.valid, Raster),
    }
    arrays = {
        "format": np.array(DUMP_FORMAT),
        "header": np.array(json.dumps(header, default=as_json).encode()),
    }
    if hierarchy is None:
        arrays["valid"] = result.valid
    else:
        narrowest = np.min_scalar_type(hierarchy.leaf_count)
        is_wide = narrowest.itemsize > 2
        arrays["leaves"] = hierarchy.leaves if is_wide else hierarchy.leaves.astype(narrowest)
        arrays["merges"], arrays["heights"] = hierarchy.merges, hierarchy.heights
        arrays["ground"] = np.array(hierarchy.ground)
        if segmentation.colours is not None:
            arrays["colours"] = segmentation.colours()
    arrays |= {SUMMARY_PREFIX + name: array for name, array in segmentation.summary().items()}
    path = with_extension(stem, ".npz")
    write_arrays(path, arrays)
    return [path]
