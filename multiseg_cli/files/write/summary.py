"""One row about a whole picture or volume: its count, the share covered, and the sizes."""

import functools
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from multiseg_cli.files.result import Result, required
from multiseg_cli.files.write.columns import place_columns, regions_only, size_columns
from multiseg_cli.files.write.tables import write_table
from multiseg_cli.image.rasters import count_nonzero

# Each statistic, and how many regions it takes.
STATISTICS: dict[str, tuple[Callable[..., Any], int]] = {
    "median": (np.median, 1),
    "q1": (functools.partial(np.quantile, q=0.25), 1),
    "q3": (functools.partial(np.quantile, q=0.75), 1),
    "mean": (np.mean, 1),
    "std": (functools.partial(np.std, ddof=1), 2),
}


def write_summary(stem: Path, result: Result) -> list[Path]:
    labels = required(result.labels, "labels")
    sizes = size_columns(labels, int(labels.max()), result.metadata)
    regions = regions_only(sizes)
    count, room = len(regions["equivalent_diameter"]), count_nonzero(result.valid)
    row = {"count": np.array([count])} | place_columns(result.metadata, 1)
    row["share_covered"] = np.array([count_nonzero(labels) / room if room else np.nan])
    for name, column in regions.items():
        if name.endswith("_unit"):
            row[name] = sizes[name][:1]
            continue
        for ending, (statistic, fewest) in STATISTICS.items():
            row[f"{name}_{ending}"] = np.array([statistic(column) if count >= fewest else np.nan])
    return [write_table(stem, result.name, row)]
