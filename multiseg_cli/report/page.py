"""Write ``index.html`` and the files beside it that it loads."""

import json
import os
import re
from pathlib import Path
from string import Template
from typing import Any, NamedTuple

from tqdm.contrib.concurrent import thread_map

from multiseg_cli import __version__
from multiseg_cli.batch.locks import locked
from multiseg_cli.batch.request import describe_limits
from multiseg_cli.errors import InputError, UsageError
from multiseg_cli.files import atomic
from multiseg_cli.files.custody import SharedFile
from multiseg_cli.files.records import (
    Record,
    fingerprint,
    read_failures,
    read_records,
    unreadable_records,
)
from multiseg_cli.report.scenes import shell_word, shown_shape, write_scene

PAGE = "index.html"
ASSETS = "report"
_HERE = Path(__file__).parent
_SCRIPTS = ("cutting.js", "painting.js", "gallery.js", "viewer.js")
_SIGNATURE = b'<meta name="generator" content="multiseg report">'
_ASSET_NAME = re.compile(r"[0-9a-f]{24}\.(js|jpg)")


class Report(NamedTuple):
    """``problems`` are results that could not be shown, and ``warnings`` those shown in part."""

    page: Path
    problems: list[str]
    warnings: list[str]


def write_report(folder: Path, *, jobs: int) -> Report:
    """Work on ``jobs`` threads, with a progress bar on a terminal."""
    records = list(read_records(folder))
    report = Report(folder / PAGE, [], [])
    failures = [{"source": f.source, "error": f.error} for f in read_failures(folder)]
    if not records and not failures:
        raise UsageError(f"{folder} holds no results; give an output folder of `multiseg run`")
    page = SharedFile(folder, PAGE, _SIGNATURE)
    if page.is_foreign:
        raise UsageError(f"{report.page} is not a multiseg report; move it out of the way")
    for path in unreadable_records(folder, records):
        report.problems.append(f"{path}: damaged, or of another format")
        failures.append({"source": str(path), "error": "damaged, or of another format"})

    def attempt(record: Record) -> tuple[str | None, str | None]:
        try:
            return _prepare(folder, record)
        except (InputError, MemoryError) as error:
            return None, str(error) or "not enough memory"

    images = []
    outcomes = thread_map(
        attempt, records, max_workers=jobs, unit="image", disable=None, leave=False
    )
    for record, (asset, message) in zip(records, outcomes, strict=True):
        if asset is None:
            failures.append({"source": record.source, "error": str(message)})
        else:
            images.append(_describe(record, asset, message))
        if message:
            (report.warnings if asset else report.problems).append(f"{record.stem}: {message}")

    absolute = folder.resolve()
    quoted_folder = shell_word(f"{absolute}{os.sep}")
    batch = {"title": absolute.name, "folder": quoted_folder, "images": images}
    with locked(folder, f"/{PAGE}") as staging:
        atomic.write_text(staging / PAGE, _render(batch | {"failures": failures}))
        report.warnings.extend(page.replace(staging / PAGE))
    used = {image["asset"] for image in images}
    for path in (folder / ASSETS).glob("*"):
        if _ASSET_NAME.fullmatch(path.name) and f"{ASSETS}/{path.stem}" not in used:
            path.unlink(missing_ok=True)
    return report


def _prepare(folder: Path, record: Record) -> tuple[str, str | None]:
    """Make an image's files, unless an earlier report made them from the very same results."""
    files = [folder / output for output in record.outputs]
    stamps = [file.exists() and file.stat().st_mtime_ns for file in files]
    whole = f"{ASSETS}/{fingerprint([__version__, record.stem, record.keys, stamps])}"
    if all((folder / f"{whole}{suffix}").exists() for suffix in (".js", ".jpg")):
        return whole, None
    # A scene without its picture gets another name, so that the next report tries again.
    partial = f"{ASSETS}/{fingerprint(whole)}"
    warning = write_scene(folder, record, folder / partial)
    if warning:
        return partial, warning
    for suffix in (".js", ".jpg"):
        (folder / f"{partial}{suffix}").replace(folder / f"{whole}{suffix}")
    return whole, None


def _describe(record: Record, asset: str, warning: str | None) -> dict[str, Any]:
    notes = [*record.notes, warning] if warning else [*record.notes]
    limits = describe_limits(record.cuts[0], record.min_size)
    if limits and record.output("pyramid"):
        notes.append(f"the run had {limits}; a pyramid's cuts here do not")
    return {
        "name": record.stem,
        "asset": asset,
        "preset": record.preset,
        "shape": shown_shape(record),
        "sides": record.shape,
        "regions": record.cuts[0]["regions"],
        "timings": record.timings,
        "notes": notes,
    }


def _render(batch: dict[str, Any]) -> str:
    def read(name: str) -> str:
        return (_HERE / name).read_text(encoding="utf-8")

    return Template(read("page.html")).substitute(
        style=read("page.css"),
        script="\n".join(map(read, _SCRIPTS)),
        batch=json.dumps(batch).replace("<", r"\u003c"),  # No name can end the script element.
    )
