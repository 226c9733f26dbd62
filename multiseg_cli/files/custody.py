"""Tell a file as we wrote it from one that a user changed, or that a power cut emptied."""

import contextlib
import enum
import hashlib
import os
import time
from dataclasses import dataclass
from pathlib import Path

from multiseg_cli.errors import InputError
from multiseg_cli.files import atomic
from multiseg_cli.files.records import STATE_FOLDER

SECTOR = 512


class State(enum.Enum):
    """``UNCHECKED`` looks whole, but there is no digest to prove it."""

    MISSING = "missing"
    BLANK = "empty or zeroed"
    WHOLE = "whole"
    UNCHECKED = "unchecked"
    CHANGED = "changed"

    @property
    def is_usable(self) -> bool:
        return self in (State.WHOLE, State.UNCHECKED)


def digest_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def state_of(path: Path, size: int | None = None, digest: str | None = None) -> State:
    """How a file stands beside what is known of the one that was written there."""
    if not os.path.lexists(path):
        return State.MISSING
    with contextlib.suppress(OSError):
        if not path.is_file():
            return State.CHANGED
        if digest is not None and digest_of(path) == digest:
            return State.WHOLE
        with path.open("rb") as file:
            if not any(block.strip(b"\0") for block in iter(lambda: file.read(1 << 16), b"")):
                return State.BLANK
            if digest is None and path.stat().st_size == size:
                file.seek(max(size - SECTOR, 0))  # A power cut loses a file's last blocks first.
                return State.UNCHECKED if any(file.read()) else State.CHANGED
    return State.CHANGED


def unchecked_folder(folder: Path) -> Path:
    return folder / STATE_FOLDER / "unchecked"


def remove(folder: Path, name: str, state: State) -> list[str]:
    """Free a place in an output folder. What may be someone's work is kept, and a note says where.

    Unchecked files come by the thousand, so they get no note each.
    """
    path = folder / name
    if state not in (State.CHANGED, State.UNCHECKED):
        path.unlink(missing_ok=True)
        return []
    home = folder / STATE_FOLDER / "changed" if state is State.CHANGED else unchecked_folder(folder)
    aside = home / f"{time.time_ns()}-{os.urandom(2).hex()}" / name
    atomic.move(path, aside)
    note = f"{name} was changed after it was written; moved it to {aside}"
    return [note] if state is State.CHANGED else []


@dataclass(frozen=True)
class SharedFile:
    """A file about the whole ``folder``, which no one record can vouch for.

    Its digest is noted before it is put in place, beside that of the one it replaces. Where nothing
    is noted, only a file with the ``signature`` near its start is taken to have been ours.
    """

    folder: Path
    name: str
    signature: bytes

    @property
    def path(self) -> Path:
        return self.folder / self.name

    @property
    def is_foreign(self) -> bool:
        if self._ledger.exists() or state_of(self.path) is not State.CHANGED:
            return False
        with contextlib.suppress(OSError), self.path.open("rb") as file:
            return self.signature not in file.read(SECTOR)
        return True

    def remove(self) -> list[str]:
        """Return notes on what was set aside. Someone else's file stays."""
        if self.is_foreign:
            return []
        state = self._state()
        notes = remove(self.folder, self.name, state)
        self._ledger.unlink(missing_ok=True)
        return notes

    def replace(self, staged: Path) -> list[str]:
        if self.is_foreign:
            raise InputError(f"{self.path} exists and is not multiseg's; move it and run again")
        digest = digest_of(staged)
        state, notes = self._state(digest), []
        known = [digest, digest_of(self.path)] if state is State.WHOLE else [digest]
        if state is not State.WHOLE:
            notes = remove(self.folder, self.name, state)
        atomic.write_text(self._ledger, "\n".join(known))
        atomic.move(staged, self.path)
        return notes

    @property
    def _ledger(self) -> Path:
        return self.folder / STATE_FOLDER / "shared" / f"{self.name}.sha256"

    def _state(self, *also_known: str) -> State:
        state = state_of(self.path)
        if state is not State.CHANGED or not self.path.is_file():
            return state
        noted = self._ledger.read_text(errors="replace").split() if self._ledger.exists() else []
        if digest_of(self.path) in (*noted, *also_known):
            return State.WHOLE
        return State.CHANGED if noted else State.UNCHECKED
