"""The table of a volume's regions."""

from pathlib import Path

import numpy as np

from multiseg_cli.arrays import Ints
from multiseg_cli.files.result import Result, required
from multiseg_cli.files.source import Channels, Metadata
from multiseg_cli.files.write.columns import (
    Columns,
    place_columns,
    regions_only,
    size_columns,
    value_columns,
)
from multiseg_cli.files.write.tables import write_table
from multiseg_cli.regions.volumes.extents import measure_extents


def write_volume_regions(stem: Path, result: Result) -> list[Path]:
    labels, channels = required(result.labels, "labels"), required(result.source, "source").measured
    return [write_table(stem, result.name, measure_volumes(labels, channels, result.metadata))]


def measure_volumes(labels: Ints, channels: Channels | None, metadata: Metadata) -> Columns:
    """Every column but ``image``, with a row for each label that occurs in (Z, H, W) ``labels``."""
    count = int(labels.max())
    extents = measure_extents(labels, count)
    columns = {"label": np.arange(count + 1)} | place_columns(metadata, count + 1)
    columns |= size_columns(labels, count, metadata)
    for name, table in (
        ("centroid_{}", extents.centroid),
        ("{}_min", extents.start),
        ("{}_max", extents.stop),
    ):
        columns |= zip(map(name.format, "xyz"), table.T[::-1], strict=True)
    columns["touches_frame"] = extents.touches_frame
    if channels is not None:
        columns |= value_columns(labels, count, channels)
    return regions_only(columns)
