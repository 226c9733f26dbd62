"""The table of a volume's regions."""

from pathlib import Path

import numpy as np

from multiseg_cli.files.result import Result, required
from multiseg_cli.files.write.columns import (
    place_columns,
    regions_only,
    size_columns,
    value_columns,
)
from multiseg_cli.files.write.tables import write_table
from multiseg_cli.regions.volumes.extents import measure_extents


def write_volume_regions(stem: Path, result: Result) -> list[Path]:
    labels, channels = required(result.labels, "labels"), required(result.source, "source").measured
    count = int(labels.max())
    extents = measure_extents(labels, count)
    columns = {"label": np.arange(count + 1)} | place_columns(result.metadata, count + 1)
    columns |= size_columns(labels, count, result.metadata)
    for name, table in (
        ("centroid_{}", extents.centroid),
        ("{}_min", extents.start),
        ("{}_max", extents.stop),
    ):
        columns |= zip(map(name.format, "xyz"), table.T[::-1], strict=True)
    columns["touches_frame"] = extents.touches_frame
    columns |= value_columns(labels, count, channels)
    return [write_table(stem, result.name, regions_only(columns))]
