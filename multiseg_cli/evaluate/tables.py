"""The figures as a table, as JSON and as CSV."""

import csv
import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from multiseg_cli.evaluate.rows import Row
from multiseg_cli.evaluate.summary import summarise
from multiseg_cli.files import atomic
from multiseg_cli.files.write.tables import as_text

_HEADINGS = {
    "f_ods": "F ODS",
    "f_ois": "F OIS",
    "ap": "AP",
    "cover_ods": "cover ODS",
    "cover_ois": "cover OIS",
    "cover_best": "cover best",
    "pri_ods": "PRI ODS",
    "pri_ois": "PRI OIS",
    "vi_ods": "VI ODS",
    "vi_ois": "VI OIS",
}
# Alone, an image's ODS figures are those at its own best thresholds.
_CSV_COLUMNS = {
    "f": "f_ods",
    "recall": "recall_ods",
    "precision": "precision_ods",
    "f_threshold": "f_threshold",
    "cover": "cover_ods",
    "cover_threshold": "cover_threshold",
    "cover_best": "cover_best",
    "pri": "pri_ods",
    "pri_threshold": "pri_threshold",
    "vi": "vi_ods",
    "vi_threshold": "vi_threshold",
}


class Figures(NamedTuple):
    """One row's figures by key: for the whole set, and by stem. The table shows ``headings``."""

    name: str
    kind: str
    summary: dict[str, Any]
    by_image: dict[str, dict[str, Any]]
    headings: dict[str, str]


def berkeley_figures(row: Row) -> Figures:
    """An image's figures are at its best threshold for each measure."""
    alone = {stem: summarise([score]).figures() for stem, score in row.scores.items()}
    by_image = {
        stem: {column: figures[key] for column, key in _CSV_COLUMNS.items()}
        for stem, figures in alone.items()
    }
    return Figures(row.name, row.kind, row.summary.figures(), by_image, _HEADINGS)


def format_table(rows: Sequence[Figures]) -> str:
    lines = [["results", "kind", "images", *rows[0].headings.values()]]
    for row in rows:
        name = row.name if row.name.isprintable() else repr(row.name)
        figures = (_number(row.summary[key], ".3f") or "-" for key in row.headings)
        lines.append([name, row.kind, str(len(row.by_image)), *figures])
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    sides = "<<" + ">" * (len(widths) - 2)
    return "\n".join(
        "  ".join(
            f"{cell:{side}{width}}" for cell, side, width in zip(line, sides, widths, strict=True)
        )
        for line in lines
    )


def format_json(row: Figures) -> str:
    head = {"results": row.name, "kind": row.kind, "images": len(row.by_image)}
    return json.dumps(head | row.summary)


def write_csv(path: Path, rows: Sequence[Figures]) -> None:
    """One line per image."""
    with atomic.writing(path, text=True) as file:
        writer = csv.writer(file)
        writer.writerow(["results", "image", *next(iter(rows[0].by_image.values()))])
        for row in rows:
            for stem, figures in row.by_image.items():
                numbers = (_number(value, ".6g") for value in figures.values())
                writer.writerow([as_text(row.name), as_text(stem), *numbers])


def _number(value: float | None, form: str) -> str:
    return "" if value is None else format(value, "d" if isinstance(value, int) else form)
