"""Find files in folders, and match them by name."""

import os
from collections.abc import Callable, Collection, Iterator
from pathlib import Path, PurePath

from multiseg_cli.errors import InputError
from multiseg_cli.files.source import IMAGE_SUFFIXES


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


def find_companion(given: Path, relative: PurePath) -> Path:
    """The mask or boundary map for the image at ``relative`` within its input folder.

    ``given`` is that file, or a folder that holds one with the image's stem: in the same
    sub-folder, or else at the top.
    """
    if not given.is_dir():
        return given
    for folder in (given / relative.parent, given):
        matches = _images_by_stem(folder, relative.stem)
        if len(matches) > 1:
            raise InputError(f"both {matches[0]} and {matches[1]} match this image; keep one")
        if matches:
            return matches[0]
    raise InputError(f"{given} has no image named {relative.stem}")


def sidecar_names(image: str) -> list[str]:
    """Where an image's position may be kept. A world file is .pgw or .pngw for a .png."""
    stem, suffix = os.path.splitext(image)  # noqa: PTH122 (Path is slow for a whole batch)
    endings = (suffix[:2] + suffix[-1:] + "w", suffix + "w", ".wld", ".tab")
    names = [stem + case(ending) for ending in endings for case in (str.lower, str.upper)]
    return [*names, image + ".aux.xml"]


def _images_by_stem(folder: Path, stem: str) -> list[Path]:
    """Ask for each name, since listing the folder for every image would be quadratic."""
    paths = (folder / (stem + case(s)) for s in IMAGE_SUFFIXES for case in (str.upper, str.lower))
    return sorted({path.stat().st_ino: path for path in paths if path.is_file()}.values())


def _visible(names: list[str]) -> list[str]:
    return sorted(name for name in names if not name.startswith("."))
