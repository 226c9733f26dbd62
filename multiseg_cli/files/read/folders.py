"""Find files in folders, and match them by name."""

import os
from collections.abc import Callable, Collection, Iterator
from pathlib import Path

from multiseg_cli.errors import InputError


def _fail(error: OSError) -> None:
    raise error


def walk(
    top: Path,
    *,
    enters: Callable[[Path], bool] = lambda folder: True,
    on_error: Callable[[OSError], object] = _fail,
) -> Iterator[Path]:
    """Every file below ``top`` that is not hidden, by name, a folder's own before its sub-folders'.

    Links are followed unless they lead in a circle. ``enters`` is asked about each sub-folder.
    """
    trails: dict[str, tuple[str, ...]] = {str(top): ()}
    for name, folders, files in os.walk(top, onerror=on_error, followlinks=True):
        folder, real, trail = Path(name), os.path.realpath(name), trails.pop(name)
        if real in trail or (trail and not enters(folder)):
            folders.clear()
            continue
        folders[:] = _visible(folders)
        trails |= {os.path.join(name, child): (*trail, real) for child in folders}  # noqa: PTH118
        yield from (folder / file for file in _visible(files))


def list_files(path: Path, suffixes: Collection[str]) -> list[Path]:
    """The files with these suffixes at ``path``, which is a folder or one file."""
    files = walk(path) if path.is_dir() else [path]
    return sorted(file for file in files if file.suffix.lower() in suffixes)


def files_by_stem(path: Path, suffixes: Collection[str]) -> dict[str, Path]:
    """A folder's files by their path within it, less the suffix."""
    found: dict[str, Path] = {}
    for file in list_files(path, suffixes):
        stem = file.relative_to(path).with_suffix("").as_posix() if file != path else file.stem
        if found.setdefault(stem, file) != file:
            raise InputError(f"both {found[stem]} and {file} stand for {stem}; keep one")
    return found


def _visible(names: list[str]) -> list[str]:
    return sorted(name for name in names if not name.startswith("."))
