"""The ``regions`` kind."""

from pathlib import Path

from multiseg_cli.files.result import Result, required
from multiseg_cli.files.write.columns import measure_regions
from multiseg_cli.files.write.tables import write_table


def write_regions(stem: Path, result: Result) -> list[Path]:
    labels, source = required(result.labels, "labels"), required(result.source, "source")
    columns = measure_regions(labels, source.measured, result.metadata)
    return [write_table(stem, result.name, columns)]
