"""The table of regions, for one image and for a batch."""

import csv
import itertools
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from multiseg_cli.files import atomic, maps
from multiseg_cli.files.result import Result, required, with_extension

FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "\n")
ROWS_AT_ONCE = 10_000


def as_text(cell: str) -> str:
    """Keep a spreadsheet from running a name as a formula."""
    return "'" + cell if cell.startswith(FORMULA_STARTS) else cell


def write_regions(stem: Path, result: Result) -> list[Path]:
    columns = _measure(result)
    path = with_extension(stem, ".csv")
    with atomic.writing(path, text=True) as file:
        table = csv.writer(file)
        table.writerow(columns)
        for start in range(0, len(columns["label"]), ROWS_AT_ONCE):
            block = (column[start : start + ROWS_AT_ONCE].tolist() for column in columns.values())
            table.writerows(zip(*block, strict=True))
    return [path]


def write_summary(stem: Path, result: Result) -> list[Path]:
    path = with_extension(stem, ".csv")
    with atomic.writing(path, text=True) as file:
        count = int(required(result.labels, "labels").max())
        csv.writer(file).writerows([("image", "count"), (as_text(result.name), count)])
    return [path]


def combine_regions(tables: Sequence[Path], path: Path) -> None:
    """Stream per-image tables into one. A column that an image lacks is left empty."""
    names = _all_columns(map(_read_columns, tables))
    with atomic.writing(path, text=True) as combined:
        writer = csv.writer(combined)
        writer.writerow(names)
        for table in tables:
            with table.open(encoding="utf-8", newline="") as file:
                own = next(csv.reader(file), [])
                if own == names:
                    combined.writelines(file)
                else:
                    csv.DictWriter(combined, names).writerows(csv.DictReader(file, own))


def _read_columns(table: Path) -> list[str]:
    with table.open(encoding="utf-8", newline="") as file:
        return next(csv.reader(file), [])


def _all_columns(headers: Iterable[list[str]]) -> list[str]:
    """Every column of any header, each placed after the one that it first followed."""
    names: list[str] = []
    for header in dict.fromkeys(map(tuple, headers)):
        for before, name in itertools.pairwise((None, *header)):
            if name not in names:
                names.insert(0 if before is None else names.index(before) + 1, str(name))
    return names


def _measure(result: Result) -> dict[str, NDArray[Any]]:
    from multiseg_cli.regions.properties import measure_shapes, measure_values

    labels, pixels = (
        required(result.labels, "labels"),
        required(result.source, "source").measured.values,
    )
    count = int(labels.max())
    shapes = measure_shapes(labels, count)
    means, deviations = measure_values(labels, count, pixels)

    def repeated(text: str) -> NDArray[Any]:
        return np.broadcast_to(np.array(as_text(text), object), count + 1)

    columns = {"image": repeated(result.name), "label": np.arange(count + 1), "area": shapes.area}
    if (size := result.metadata.pixel_size) is not None:
        place = maps.locate(result.metadata.geo_tags)
        columns["area_physical"] = (
            shapes.area * (size[0] * size[1])
            if place is None or result.metadata.is_size_given
            else place.ground_areas(labels, count)
        )
        columns["area_unit"] = repeated(f"{result.metadata.unit}^2")
    columns |= zip(("centroid_x", "centroid_y"), shapes.centroid.T, strict=True)
    columns |= zip(("x_min", "y_min", "x_max", "y_max"), shapes.box.T, strict=True)
    columns |= {"perimeter": shapes.perimeter, "touches_frame": shapes.touches_frame}
    numbers = range(1, pixels.shape[2] + 1)
    for number, mean, deviation in zip(numbers, means.T, deviations.T, strict=True):
        columns |= {f"mean_{number}": mean, f"std_{number}": deviation}
    return {name: column[1:] for name, column in columns.items()}
