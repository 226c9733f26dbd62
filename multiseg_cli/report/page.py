"""Write ``index.html`` and the files beside it that it loads."""

import contextlib
import json
import os
import re
from pathlib import Path
from string import Template
from typing import Any, NamedTuple

from tqdm.contrib.concurrent import thread_map

from multiseg_cli import __version__
from multiseg_cli.batch.locks import locked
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
from multiseg_cli.regions.picking.network import shipped_layers
from multiseg_cli.report.assets import pack, shell_word
from multiseg_cli.report.budget import most_at_once
from multiseg_cli.report.census import take_census
from multiseg_cli.report.scenes import FACTS, is_counted, is_picked, write_scene

PAGE = "index.html"
ASSETS = "report"
_HERE = Path(__file__).parent
_SCRIPTS = (
    *("loading", "cutting", "division", "features", "network", "picking", "saving"),
    *("address", "gallery", "camera", "painting", "hints", "viewer", "controls"),
)
_SIGNATURE = b'<meta name="generator" content="multiseg report">'
# An image's folder and its files. Earlier releases kept two files of such a name in its place.
_ASSET_NAME = re.compile(r"[0-9a-f]{24}(\.js|\.jpg)?")
_OWN_FILE = re.compile(r"card\.jpg|facts\.json|(scene|tree|\d+(-\d+){3})\.js")


class Report(NamedTuple):
    """``problems`` are results that could not be shown, and ``warnings`` those shown in part."""

    page: Path
    problems: list[str]
    warnings: list[str]


def write_report(folder: Path, *, jobs: int) -> Report:
    """Work on ``jobs`` threads at most, with a progress bar on a terminal."""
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
    jobs = min(jobs, most_at_once(records))
    outcomes = thread_map(
        attempt, records, max_workers=jobs, unit="image", disable=None, leave=False
    )
    for record, (asset, message) in zip(records, outcomes, strict=True):
        if asset is None:
            failures.append({"source": record.source, "error": str(message)})
        else:
            images.append(_describe(folder, record, asset, message))
        if message:
            (report.warnings if asset else report.problems).append(f"{record.stem}: {message}")

    absolute = folder.resolve()
    quoted_folder = shell_word(f"{absolute}{os.sep}")
    batch = {"title": absolute.name, "folder": quoted_folder, "images": images}
    batch["census"] = take_census(images)
    batch["network"] = [pack(layer, "<f4") for layer in shipped_layers()]
    batch["width"] = shipped_layers()[0].shape[1]
    with locked(folder, f"/{PAGE}") as staging:
        atomic.write_text(staging / PAGE, _render(batch | {"failures": failures}))
        report.warnings.extend(page.replace(staging / PAGE))
    used = {image["asset"] for image in images}
    for path in (folder / ASSETS).glob("*"):
        if _ASSET_NAME.fullmatch(path.name) and f"{ASSETS}/{path.stem}" not in used:
            _remove(path)
    return report


def _remove(assets: Path) -> None:
    """Anything that the user has put among them stays."""
    if not assets.is_dir():
        assets.unlink(missing_ok=True)
        return
    for path in assets.glob("*"):
        if _OWN_FILE.fullmatch(path.name):
            path.unlink(missing_ok=True)
    with contextlib.suppress(OSError):
        assets.rmdir()


def _prepare(folder: Path, record: Record) -> tuple[str, str | None]:
    """Make an image's files, unless an earlier report made them from the very same results."""
    files = [folder / output for output in record.outputs]
    stamps = [file.exists() and file.stat().st_mtime_ns for file in files]
    name = f"{ASSETS}/{fingerprint([__version__, record.stem, record.keys, stamps, 'tiles'])}"
    # The facts of a scene without its picture say so, and the next report tries again.
    with contextlib.suppress(OSError, ValueError, LookupError):
        is_whole = all((folder / name / file).exists() for file in ("scene.js", "card.jpg"))
        if is_whole and json.loads((folder / name / FACTS).read_bytes())["is_whole"]:
            return name, None
    return name, write_scene(folder, record, folder / name)


def _describe(folder: Path, record: Record, asset: str, warning: str | None) -> dict[str, Any]:
    return {
        "name": record.stem,
        "file": Path(record.source).name,
        "asset": asset,
        "preset": record.preset,
        "sides": record.shape,
        "regions": record.cuts[0]["regions"],
        "is_counted": is_counted(record),
        "is_picked": is_picked(record),
        "sizes": json.loads((folder / asset / FACTS).read_bytes())["sizes"],
        "oddities": [],
        "timings": record.timings,
        "notes": [*record.notes, warning] if warning else record.notes,
    }


def _render(batch: dict[str, Any]) -> str:
    def read(name: str) -> str:
        return (_HERE / name).read_text(encoding="utf-8")

    return Template(read("page.html")).substitute(
        style=read("page.css"),
        script="\n".join(read(f"{name}.js") for name in _SCRIPTS),
        batch=json.dumps(batch).replace("<", r"\u003c"),  # No name can end the script element.
    )
