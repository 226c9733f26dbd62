"""Tell whether a file is the one that was read before."""

import functools
import hashlib
import stat
from pathlib import Path

from multiseg_cli.errors import InputError
from multiseg_cli.files.read.failures import explained


def file_digest(path: Path) -> str:
    """The file's SHA-256, computed once for all the frames of a stack."""
    with explained():
        return digest_of_version(path, file_version(path))


def file_version(path: Path) -> tuple[int, ...]:
    status = path.stat()
    if not stat.S_ISREG(status.st_mode):
        raise InputError("not a regular file")
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


def digest_of_version(path: Path, version: tuple[int, ...]) -> str:
    # A small file can be rewritten within one tick of the clock, and is cheap to hash.
    is_small = version[1] < 1 << 20
    return (_hash_file.__wrapped__ if is_small else _hash_file)(path.absolute(), version)


@functools.lru_cache(maxsize=64)
def _hash_file(path: Path, version: tuple[int, ...]) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
