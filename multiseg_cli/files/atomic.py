"""Writes that leave either the whole new file or the old one."""

import contextlib
import errno
import os
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any

# Only a killed process leaves one of these behind.
PARTIAL_PATTERN = ".multiseg-*.part"


@contextlib.contextmanager
def writing(path: Path, *, text: bool = False) -> Iterator[IO[Any]]:
    """Open a hidden file that becomes ``path`` if the block ends well. Folders are made."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(PARTIAL_PATTERN.replace("*", os.urandom(8).hex()))
    try:
        with (
            partial.open("x", encoding="utf-8", errors="backslashreplace", newline="")
            if text
            else partial.open("xb")
        ) as file:
            yield file
        partial.replace(path)
    except BaseException:
        partial.unlink(missing_ok=True)
        raise


def write_bytes(path: Path, content: bytes | bytearray) -> None:
    with writing(path) as file:
        file.write(content)


def write_text(path: Path, content: str) -> None:
    with writing(path, text=True) as file:
        file.write(content)


def move(source: Path, target: Path) -> None:
    """Unlike ``shutil.move``, never copy over the target, on Windows or between disks."""
    target.parent.mkdir(parents=True, exist_ok=True)
    try:
        source.replace(target)
    except OSError as error:
        if error.errno != errno.EXDEV:
            raise
        with source.open("rb") as original, writing(target) as copy:
            shutil.copyfileobj(original, copy)
        source.unlink()
