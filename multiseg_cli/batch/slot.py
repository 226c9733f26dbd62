"""One stem's place in an output folder: who owns it, what is current, and how it is replaced.

All changes happen under a lock. Files are made in a staging folder, noted in a claim, moved into
place, and only then listed in the record. So wherever a run is killed, each file has a known owner.
A power cut can also blank any of these files, so each is judged by its contents before it is used.
"""

import contextlib
import dataclasses
import json
import os
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from multiseg_cli.batch import locks
from multiseg_cli.batch.joined import drop_joined
from multiseg_cli.batch.request import kind_of
from multiseg_cli.errors import InputError
from multiseg_cli.files import atomic, custody
from multiseg_cli.files.custody import State, state_of
from multiseg_cli.files.records import Record, is_edited, read_entry, record_path, write_record


class Claim(NamedTuple):
    """The files that a source is about to put in place or remove, as a record would list them."""

    source: str
    digest: str
    outputs: dict[str, int]
    digests: dict[str, str]


class Slot:
    """Making one only reads. Change it inside ``Slot.locked``.

    ``notes`` gains a line for each file that is set aside.
    """

    def __init__(self, folder: Path, stem: str, notes: list[str] | None = None) -> None:
        self.folder, self.stem = folder, stem
        self.notes = [] if notes is None else notes
        self.staging = locks.state_path(folder, stem, ".staging")
        self._claim_path = locks.state_path(folder, stem, ".claim")
        self._record_path = record_path(folder, stem)
        record = read_entry(Record, self._record_path)
        self.record = record if record and all(map(_is_output, record.outputs)) else None

    @classmethod
    @contextlib.contextmanager
    def locked(cls, folder: Path, stem: str, notes: list[str]) -> Iterator["Slot"]:
        """Wait until no other thread, process or machine works on this stem."""
        with locks.locked(folder, stem):
            yield cls(folder, stem, notes)

    def is_owned_by(self, source: str) -> bool:
        return self.record is not None and same_file(self.record.source, source)

    def check_owner(self, source: str, digest: str) -> None:
        """Refuse to touch another source's result. A source that has moved keeps its own."""
        owners = [(self.record.source, self.record.digest)] if self.record else []
        if (claim := self._claim()) and any(s.is_usable for s in self._unrecorded().values()):
            owners.append((claim.source, claim.digest))
        for owner, owner_digest in owners:
            has_moved = owner_digest == digest and not os.access(owner, os.F_OK)
            if not has_moved and not same_file(owner, source):
                raise InputError(describe_clash(self.stem, source, owner))

    def current(self, keys: Mapping[str, str]) -> set[str]:
        """The recorded outputs that are whole and were made with these keys."""
        if self.record is None or self.record.keys["segmentation"] != keys["segmentation"]:
            return set()
        same_cut = self.record.keys["cut"] == keys["cut"]
        fitting = [path for path in self.record.outputs if same_cut or not _depends_on_cut(path)]
        broken = {folder_of(p) for p in fitting if not self._state(p, self.record).is_usable}
        broken.update(map(folder_of, self.record.unmeasured))  # The source may be back.
        return {path for path in fitting if folder_of(path) not in broken}

    def keep_only(self, kept: Collection[str], inputs: Collection[Path]) -> None:
        """Remove every other output, so that none is left to pass for current."""
        outdated, record = self._unrecorded(), self.record
        if record:
            outdated |= {p: self._state(p, record) for p in record.outputs if p not in kept}
        self._spare(outdated, inputs)
        self._drop_joined(outdated)
        if record and (len(kept) < len(record.outputs) or not kept):
            self._note_claim(record)
            if kept:
                outputs = {path: size for path, size in record.outputs.items() if path in kept}
                digests = {path: digest for path, digest in record.digests.items() if path in kept}
                self.write_record(dataclasses.replace(record, outputs=outputs, digests=digests))
            else:
                self._remove(self._record_name, self._record_state())
                self.record = None
        for path, state in outdated.items():
            self._remove(path, state)

    def publish(self, staged: Mapping[str, Path], record: Record, inputs: Collection[Path]) -> None:
        """Move the staged files to their paths in the folder, then write the record."""
        self._make_way({path: record.digests[path] for path in staged}, inputs)
        self._note_claim(record)
        self._drop_joined(staged)
        for path, file in staged.items():
            atomic.move(file, self.folder / path)
        self.write_record(record)

    def write_record(self, record: Record) -> None:
        write_record(self.staging / "record.json", record)
        if self._record_state() is State.CHANGED:
            self._remove(self._record_name, State.CHANGED)
        atomic.move(self.staging / "record.json", self._record_path)
        self.record = record

    def _make_way(self, digests: Mapping[str, str], inputs: Collection[Path]) -> None:
        """Refuse to move a stranger's file. A blank one or an identical one is no loss.

        Where a power cut has left only the husk of a claim or record, what they listed was ours.
        """
        states = {path: state_of(self.folder / path, digest=digests[path]) for path in digests}
        record_state, has_claim = self._record_state(), self._claim_path.exists()
        has_husk = record_state is State.BLANK or (has_claim and self._claim() is None)
        strangers = [path for path in states if states[path] is State.CHANGED and not has_husk]
        if self.record is None and record_state is State.CHANGED and not has_claim:
            strangers.append(self._record_name)
        if strangers:
            raise InputError(
                f"{self.folder / strangers[0]} exists and is not this image's result;"
                " move it or use another -o"
            )
        self._spare(states, inputs)
        for path, state in states.items():
            self._remove(path, state)

    def _spare(self, paths: Collection[str], inputs: Collection[Path]) -> None:
        for path in paths:
            if any(same_file(self.folder / path, given) for given in inputs):
                raise InputError(f"{self.folder / path} is an input and an output; use another -o")

    def _remove(self, path: str, state: State) -> None:
        if state is not State.MISSING:
            self.notes.extend(custody.remove(self.folder, path, state))

    def _drop_joined(self, changed: Collection[str]) -> None:
        self.notes.extend(drop_joined(self.folder, sorted(set(map(folder_of, changed)))))

    def _state(self, path: str, listing: Record | Claim) -> State:
        return state_of(self.folder / path, listing.outputs[path], listing.digests.get(path))

    @property
    def _record_name(self) -> str:
        return self._record_path.relative_to(self.folder).as_posix()

    def _record_state(self) -> State:
        if self.record is None:
            return state_of(self._record_path)
        return State.CHANGED if is_edited(self._record_path) else State.WHOLE

    def _unrecorded(self) -> dict[str, State]:
        """Files that a killed run put in place before it could list them in the record."""
        if (claim := self._claim()) is None:
            return {}
        recorded = self.record.outputs if self.record else {}
        paths = (path for path in claim.outputs if path not in recorded and _is_output(path))
        return {path: self._state(path, claim) for path in paths}

    def _claim(self) -> Claim | None:
        try:
            return Claim(**{"digests": {}} | json.loads(self._claim_path.read_bytes()))
        except (OSError, ValueError, TypeError):
            return None

    def _note_claim(self, record: Record) -> None:
        claim = Claim(record.source, record.digest, record.outputs, record.digests)
        atomic.write_text(self.staging / "claim.json", json.dumps(claim._asdict()))
        (self.staging / "claim.json").replace(self._claim_path)


def describe_clash(stem: str, source: str, owner: str) -> str:
    folders = [str(Path(path).parent) for path in (source, owner)]
    remedy = "rename one of them"
    if folders[0] != folders[1]:
        with contextlib.suppress(ValueError):  # Folders on two drives have no root in common.
            remedy = f"keep their folders apart with --root {os.path.commonpath(folders)}"
    return f"clashes with {owner} for the output name {stem!r}; use another -o, or {remedy}"


def same_file(first: str | Path, second: str | Path) -> bool:
    try:
        return first == second or Path(first).samefile(second)
    except OSError:
        return False


def folder_of(path: str) -> str:
    return path.partition("/")[0]


def _is_output(path: str) -> bool:
    """A record names files to delete, so it may only name ones inside a kind's folder."""
    return kind_of(folder_of(path)) is not None and ".." not in Path(path).parts


def _depends_on_cut(path: str) -> bool:
    kind = kind_of(folder_of(path))
    return kind is None or kind.depends_on_cut
