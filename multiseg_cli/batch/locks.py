"""Take turns at one name in an output folder, among threads, processes and machines."""

import contextlib
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path

from multiseg_cli.files.records import STATE_FOLDER, fingerprint


def state_path(folder: Path, name: str, suffix: str) -> Path:
    return folder / STATE_FOLDER / "slots" / f"{fingerprint(name)}{suffix}"


@contextlib.contextmanager
def locked(folder: Path, name: str) -> Iterator[Path]:
    """Give a staging folder for this turn alone. The system drops the lock if its process dies."""
    path, staging = (state_path(folder, name, suffix) for suffix in (".lock", ".staging"))
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("ab") as file:
        if sys.platform != "win32":
            import fcntl

            with contextlib.suppress(OSError):  # Some cluster file systems have no locks.
                fcntl.flock(file, fcntl.LOCK_EX)
        try:
            yield staging
        finally:
            shutil.rmtree(staging, ignore_errors=True)
