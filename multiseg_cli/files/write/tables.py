"""Named columns as rows and as CSV, for one image and for a batch."""

import csv
import io
import itertools
import json
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from multiseg_cli.files import atomic
from multiseg_cli.files.result import with_extension

FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "\n")
ROWS_AT_ONCE = 10_000

compact_json = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode


def as_text(cell: str) -> str:
    """Keep a spreadsheet from running a name as a formula."""
    return "'" + cell if cell.startswith(FORMULA_STARTS) else cell


def _plain(column: NDArray[Any]) -> list[Any]:
    """Python's own values, with None for NaN."""
    if column.dtype.kind == "f" and (missing := np.isnan(column)).any():
        column = column.astype(object)
        column[missing] = None
    return column.tolist()


def _cells(column: NDArray[Any]) -> list[str]:
    """Spelling numbers is most of a table's time, and many regions have the same ones."""
    values, which = np.unique(column, return_inverse=True)
    texts = np.array(list(map(_quoted if column.dtype == object else str, values.tolist())), object)
    texts[values != values] = ""
    return texts[which].tolist()


def _quoted(text: str) -> str:
    line = io.StringIO()
    csv.writer(line).writerow([as_text(text)])
    return line.getvalue().removesuffix("\r\n")


def rows_of(
    columns: Mapping[str, NDArray[Any]], convert: Callable[[NDArray[Any]], list[Any]] = _plain
) -> Iterator[tuple[Any, ...]]:
    for start in range(0, max(map(len, columns.values())), ROWS_AT_ONCE):
        block = (convert(column[start : start + ROWS_AT_ONCE]) for column in columns.values())
        yield from zip(*block, strict=True)


def write_table(stem: Path, image: str, columns: Mapping[str, NDArray[Any]]) -> Path:
    """Each row starts with the ``image``."""
    path, first = with_extension(stem, ".csv"), _quoted(image)
    with atomic.writing(path, text=True) as file:
        csv.writer(file).writerow(["image", *columns])
        file.writelines(f"{first},{','.join(row)}\r\n" for row in rows_of(columns, _cells))
    return path


def combine_tables(tables: Sequence[Path], path: Path) -> None:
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
