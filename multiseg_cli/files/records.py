"""What an output folder says about itself: a record per finished result, and the failures.

``records/STEM.json`` is written last, and holds a digest of each output. Failures are
kept apart, in the hidden state folder, so that a bad image leaves no output.
"""

import dataclasses
import hashlib
import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from multiseg_cli.files import atomic
from multiseg_cli.files.result import as_json

FORMAT = 1
STATE_FOLDER = ".multiseg"


@dataclass(frozen=True)
class Record:
    """One source and frame, segmented. ``stem`` is its outputs' name, sub-folders included."""

    stem: str
    version: str
    source: str  # Absolute.
    digest: str  # SHA-256 of the source file.
    frame: int | None  # As in the stem; None for a file that holds one image.
    preset: str
    method: str
    parameters: dict[str, Any]
    weights: dict[str, str]  # SHA-256 by path, of each file that the parameters name.
    options: dict[str, Any]  # How the source was read.
    shape: list[int]
    orientation: int  # The EXIF orientation that was applied.
    range: list[list[float]]  # Per channel, the source values that became 0 and 1.
    cuts: list[dict[str, Any]]  # Each has "k" or "threshold", and the "regions" that it gave.
    min_size: int
    outputs: dict[str, int]  # Size in bytes by path in the output folder, such as "labels/a.png".
    facts: dict[str, Any]  # The engine's own, such as the working scale.
    notes: list[str]  # What the command said about this image.
    timings: dict[str, float]  # Seconds to "read", "segment" and "write".
    keys: dict[str, str]  # Fingerprints of the "settings", the "segmentation" and the "cut".
    # SHA-256 by the same paths as ``outputs``. Release 0.1.0 kept none.
    digests: dict[str, str] = dataclasses.field(default_factory=dict)
    has_objects: bool = False  # The regions are things to count, on a ground.
    # The outputs that lack the channels' values, as the source could not be read.
    unmeasured: list[str] = dataclasses.field(default_factory=list)
    format: int = FORMAT

    def output(self, folder_name: str) -> str | None:
        """The path of this result's file in a folder such as ``pyramid`` or ``labels-k8``."""
        return next((path for path in self.outputs if path.startswith(f"{folder_name}/")), None)


@dataclass(frozen=True)
class Failure:
    """A source and frame whose latest attempt failed."""

    stem: str
    source: str
    error: str
    format: int = FORMAT


Entry = TypeVar("Entry", Record, Failure)


def record_path(folder: Path, stem: str) -> Path:
    return folder / "records" / f"{stem}.json"


def failure_path(folder: Path, stem: str, source: str) -> Path:
    return folder / STATE_FOLDER / "failed" / f"{fingerprint([stem, source])}.json"


def read_records(folder: Path) -> Iterator[Record]:
    """Every finished result in an output folder, in order of path."""
    return _read_all(Record, folder / "records")


def unreadable_records(folder: Path, records: Iterable[Record]) -> list[Path]:
    """The files that lie among the folder's ``records`` but gave none."""
    known = {record_path(folder, record.stem) for record in records}
    return sorted(set((folder / "records").rglob("[!.]*.json")) - known)


def write_record(path: Path, record: Record) -> None:
    values = json.loads(json.dumps(vars(record), default=as_json))
    atomic.write_text(path, json.dumps(values | {"seal": fingerprint(values)}, indent=1) + "\n")


def is_edited(path: Path) -> bool:
    """Whether a readable record no longer fits the seal that it was written with."""
    values = json.loads(path.read_bytes())
    return "seal" in values and values.pop("seal") != fingerprint(values)


def read_failures(folder: Path) -> list[Failure]:
    failures = _read_all(Failure, folder / STATE_FOLDER / "failed")
    return sorted(failures, key=lambda failure: failure.stem)


def read_entry(kind: type[Entry], path: Path) -> Entry | None:
    """None if the file is missing, damaged or of another format."""
    try:
        values = json.loads(path.read_bytes())
        if values["format"] != FORMAT:
            return None
        names = (field.name for field in dataclasses.fields(kind))
        return kind(**{name: values[name] for name in names if name in values})
    except (OSError, ValueError, LookupError, TypeError):
        return None


def fingerprint(value: Any) -> str:
    """A short digest of JSON values."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:24]


def _read_all(kind: type[Entry], folder: Path) -> Iterator[Entry]:
    for path in sorted(folder.rglob("*.json")):
        if entry := read_entry(kind, path):
            yield entry
