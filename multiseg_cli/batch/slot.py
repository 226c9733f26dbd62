"""One stem's place in an output folder: who owns it, what is current, and how it is replaced.

All changes happen under a lock that the system drops when its process dies. Files are made in a
staging folder, noted in a claim, moved into place, and only then listed in the record. So
wherever a run is killed, each file in the folder is whole and has a known owner.
"""

import contextlib
import dataclasses
import json
import os
import shutil
import sys
import time
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path
from typing import Any

from multiseg_cli.batch.request import kind_of
from multiseg_cli.errors import InputError
from multiseg_cli.files import atomic
from multiseg_cli.files.records import STATE_FOLDER, Record, fingerprint, read_entry, record_path
from multiseg_cli.files.result import as_json


class Slot:
    """Making one only reads. Change it inside ``Slot.locked``."""

    def __init__(self, folder: Path, stem: str) -> None:
        self.folder, self.stem = folder, stem
        self.staging = _lock_path(folder, stem).with_suffix(".staging")
        record = read_entry(Record, record_path(folder, stem))
        self.record = record if record and all(map(_is_output, record.outputs)) else None

    @classmethod
    @contextlib.contextmanager
    def locked(cls, folder: Path, stem: str) -> Iterator["Slot"]:
        """Wait until no other thread, process or machine works on this stem."""
        path = _lock_path(folder, stem)
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("ab") as file:
            if sys.platform != "win32":
                import fcntl

                with contextlib.suppress(OSError):  # Some cluster file systems have no locks.
                    fcntl.flock(file, fcntl.LOCK_EX)
            slot = cls(folder, stem)
            try:
                yield slot
            finally:
                shutil.rmtree(slot.staging, ignore_errors=True)

    def is_owned_by(self, source: str) -> bool:
        return self.record is not None and same_file(self.record.source, source)

    def check_owner(self, source: str, digest: str) -> None:
        """Refuse to touch another source's result. A source that has moved keeps its own."""
        claim = self._claim()
        owners = [(self.record.source, self.record.digest)] if self.record else []
        if self._unrecorded():
            owners.append((claim["source"], claim["digest"]))
        for owner, owner_digest in owners:
            has_moved = owner_digest == digest and not os.access(owner, os.F_OK)
            if not has_moved and not same_file(owner, source):
                raise InputError(describe_clash(self.stem, source, owner))

    def current(self, keys: Mapping[str, str]) -> dict[str, int]:
        """The recorded outputs that are whole and were made with these keys."""
        if self.record is None or self.record.keys["segmentation"] != keys["segmentation"]:
            return {}
        same_cut = self.record.keys["cut"] == keys["cut"]
        broken = {
            folder_of(path)
            for path, size in self.record.outputs.items()
            if self._size(path) != size
        }
        return {
            path: size
            for path, size in self.record.outputs.items()
            if folder_of(path) not in broken and (same_cut or not _depends_on_cut(path))
        }

    def keep_only(self, kept: dict[str, int], inputs: Collection[Path]) -> list[str]:
        """Remove every other output, so that none is left to pass for current.

        A file that was changed after it was written may be someone's work. It is set aside
        instead, and the notes returned say where.
        """
        recorded = self.record.outputs if self.record else {}
        outdated = {
            path: size
            for path in [*recorded, *self._unrecorded()]
            if path not in kept and (size := self._size(path)) is not None
        }
        self._spare(outdated, inputs)
        changed = [path for path, size in outdated.items() if size != recorded.get(path, size)]
        notes = [self._set_aside(path) for path in changed]
        if self.record and (len(kept) < len(recorded) or not kept):
            self._note_claim(self.record, outdated | kept)
            if kept:
                self.write_record(dataclasses.replace(self.record, outputs=kept))
            else:
                record_path(self.folder, self.stem).unlink()
                self.record = None
        self._drop_tables(outdated)
        for path in outdated:
            (self.folder / path).unlink(missing_ok=True)
        return notes

    def publish(self, staged: Mapping[str, Path], record: Record) -> None:
        """Move the staged files to their paths in the folder, then write the record."""
        for path in staged:
            if os.path.lexists(self.folder / path):
                raise InputError(self._in_the_way(path))
        self._check_record_is_ours()
        self._note_claim(record, record.outputs)
        self._drop_tables(staged)
        for path, file in staged.items():
            (self.folder / path).parent.mkdir(parents=True, exist_ok=True)
            shutil.move(file, self.folder / path)
        self.write_record(record)

    def write_record(self, record: Record) -> None:
        staged, path = self.staging / "record.json", record_path(self.folder, self.stem)
        atomic.write_text(staged, json.dumps(vars(record), indent=1, default=as_json) + "\n")
        path.parent.mkdir(parents=True, exist_ok=True)
        shutil.move(staged, path)
        self.record = record

    def _set_aside(self, path: str) -> str:
        aside = self.folder / STATE_FOLDER / "changed" / str(time.time_ns()) / path
        aside.parent.mkdir(parents=True)
        shutil.move(self.folder / path, aside)
        return f"{path} was changed after it was written; moved it to {aside}"

    def _check_record_is_ours(self) -> None:
        path = record_path(self.folder, self.stem)
        if self.record is None and path.exists() and not self._claim():
            raise InputError(self._in_the_way(f"records/{self.stem}.json"))

    def _in_the_way(self, path: str) -> str:
        return (
            f"{self.folder / path} exists and is not this image's result; move it or use another -o"
        )

    def _spare(self, paths: Collection[str], inputs: Collection[Path]) -> None:
        for path in paths:
            if any(same_file(self.folder / path, given) for given in inputs):
                raise InputError(f"{self.folder / path} is an input and an output; use another -o")

    def _drop_tables(self, changed: Collection[str]) -> None:
        for name in {folder_of(path) for path in changed}:
            if (table := combined_table(self.folder, name)) and is_our_table(table):
                table.unlink(missing_ok=True)

    def _unrecorded(self) -> list[str]:
        """Files that a killed run put in place before it could list them in the record."""
        recorded = self.record.outputs if self.record else {}
        return [
            path
            for path, size in self._claim().get("outputs", {}).items()
            if path not in recorded and _is_output(path) and self._size(path) == size
        ]

    def _claim(self) -> dict[str, Any]:
        try:
            return json.loads(_claim_path(self.folder, self.stem).read_bytes())
        except (OSError, ValueError):
            return {}

    def _note_claim(self, record: Record, outputs: Mapping[str, int]) -> None:
        claim = {"source": record.source, "digest": record.digest, "outputs": outputs}
        staged = self.staging / "claim.json"
        atomic.write_text(staged, json.dumps(claim))
        staged.replace(_claim_path(self.folder, self.stem))

    def _size(self, path: str) -> int | None:
        try:
            return (self.folder / path).stat().st_size
        except OSError:
            return None


def describe_clash(stem: str, source: str, owner: str) -> str:
    folders = [str(Path(path).parent) for path in (source, owner)]
    remedy = "rename one of them"
    if folders[0] != folders[1]:
        remedy = f"keep their folders apart with --root {os.path.commonpath(folders)}"
    return f"clashes with {owner} for the output name {stem!r}; use another -o, or {remedy}"


def same_file(first: str | Path, second: str | Path) -> bool:
    try:
        return first == second or Path(first).samefile(second)
    except OSError:
        return False


def folder_of(path: str) -> str:
    return path.partition("/")[0]


def combined_table(folder: Path, name: str) -> Path | None:
    """Where the tables in ``regions`` or ``regions-k8`` are joined; None for any other kind."""
    kind = kind_of(name)
    return folder / f"{name}.csv" if kind and kind.name == "regions" else None


def is_our_table(path: Path) -> bool:
    try:
        with path.open(encoding="utf-8-sig", errors="replace") as file:
            return file.read(16) == "image,label,area"
    except OSError:
        return False


def _is_output(path: str) -> bool:
    """A record names files to delete, so it may only name ones inside a kind's folder."""
    return kind_of(folder_of(path)) is not None and ".." not in Path(path).parts


def _depends_on_cut(path: str) -> bool:
    kind = kind_of(folder_of(path))
    return kind is None or kind.depends_on_cut


def _lock_path(folder: Path, stem: str) -> Path:
    return folder / STATE_FOLDER / "slots" / f"{fingerprint(stem)}.lock"


def _claim_path(folder: Path, stem: str) -> Path:
    return _lock_path(folder, stem).with_suffix(".claim")
