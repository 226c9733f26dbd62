"""The figures as a table, as JSON and as CSV."""

import csv
import json
from collections.abc import Sequence
from pathlib import Path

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


def format_table(rows: Sequence[Row]) -> str:
    lines = [["results", "kind", "images", *_HEADINGS.values()]]
    for row in rows:
        name = row.name if row.name.isprintable() else repr(row.name)
        values = (getattr(row.summary, key) for key in _HEADINGS)
        figures = ("-" if value is None else f"{value:.3f}" for value in values)
        lines.append([name, row.kind, str(len(row.scores)), *figures])
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    sides = "<<" + ">" * (len(widths) - 2)
    return "\n".join(
        "  ".join(
            f"{cell:{side}{width}}" for cell, side, width in zip(line, sides, widths, strict=True)
        )
        for line in lines
    )


def format_json(row: Row) -> str:
    head = {"results": row.name, "kind": row.kind, "images": len(row.scores)}
    return json.dumps(head | row.summary.figures())


def write_csv(path: Path, rows: Sequence[Row]) -> None:
    """One line per image, at that image's best threshold for each measure."""
    with atomic.writing(path, text=True) as file:
        writer = csv.writer(file)
        writer.writerow(["results", "image", *_CSV_COLUMNS])
        for row in rows:
            for stem, score in row.scores.items():
                figures = summarise([score]).figures()
                values = (figures[key] for key in _CSV_COLUMNS.values())
                numbers = ("" if value is None else f"{value:.6g}" for value in values)
                writer.writerow([as_text(row.name), as_text(stem), *numbers])
