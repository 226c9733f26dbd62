"""Turn the command line's files, folders and lists into inputs, and share them among shards."""

import functools
import hashlib
import os
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from multiseg_cli.batch.joined import is_joined
from multiseg_cli.batch.request import kind_of
from multiseg_cli.errors import UsageError
from multiseg_cli.files.read.folders import sidecar_names, walk
from multiseg_cli.files.records import STATE_FOLDER
from multiseg_cli.files.source import IMAGE_SUFFIXES

OTHER_OUTPUT_FOLDERS = ("records", "report")
MOST_SUFFIXES_NAMED = 4
# A byte order mark, or a lone dot, slash or line end between NULs. Split at its NULs, such a list
# would name "." and "/".
WIDE_TEXT = re.compile(rb"\A(\xff\xfe|\xfe\xff)|\0[./\\\r\n]\0|\0\r?\n\Z")


class Input(NamedTuple):
    """A file as the user ``named`` it, its absolute ``path``, and the place that outputs mirror."""

    named: str
    path: str
    relative: str
    problem: str | None = None

    @property
    def stem(self) -> str:
        return self.relative.removesuffix(PurePosixPath(self.relative).suffix)


class Shard(NamedTuple):
    number: int = 0
    total: int = 1

    def holds(self, item: Input) -> bool:
        digest = hashlib.sha256(os.fsencode(item.relative)).digest()
        return int.from_bytes(digest[:8]) % self.total == self.number


def split_list(listing: bytes) -> list[str]:
    """Paths one to a line, or ended by NUL as ``find -print0`` gives them."""
    if WIDE_TEXT.search(listing):
        raise UsageError("the list of inputs is UTF-16 or UTF-32 text; save it as UTF-8")
    lines = listing.split(b"\0") if b"\0" in listing else listing.splitlines()
    return [os.fsdecode(line).removeprefix("\ufeff") for line in lines if line.strip()]


def find_images(
    arguments: Iterable[str],
    *,
    root: Path | None = None,
    skip: Iterable[Path] = (),
    others: set[str] | None = None,
) -> list[Input]:
    """Folders are searched to any depth, but for those in ``skip`` and for multiseg's outputs.

    Their files that are neither images by name nor an image's sidecars go into ``others``.
    """
    others = set() if others is None else others
    found = _find(arguments, IMAGE_SUFFIXES, {_location(path) for path in skip}, None, others)
    if not (images := _as_images(found, root, others)):
        raise UsageError("found no images among the inputs" + describe_skipped(others))
    return images


def find_images_and_pyramids(
    arguments: Iterable[str], *, root: Path | None, skip: Iterable[Path], others: set[str]
) -> tuple[list[Input], set[Input]]:
    """As ``find_images``, but a folder that has no images stands for its dumps."""
    images: list[Input] = []
    dumps: list[Input] = []
    skipped = {_location(path) for path in skip}
    for argument in arguments:
        passed: set[str] = set()
        found = _find([argument], IMAGE_SUFFIXES, skipped, None, passed)
        is_dump = argument.lower().endswith(".npz") and not os.path.isdir(argument)  # noqa: PTH112
        if (is_dump or not found) and (own := _find_dumps([argument])):
            dumps += own
        else:
            images += found
            others |= passed
    images = _as_images(_each_once(images), root, others)
    if not images and not dumps:
        raise UsageError("found no images or pyramids among the inputs" + describe_skipped(others))
    return images, set(_each_once(dumps))


def _as_images(found: list[Input], root: Path | None, others: set[str]) -> list[Input]:
    """Name them from ``root``, and take them and their sidecars out of ``others``."""
    for item in found if others else ():
        others.difference_update([item.path, *sidecar_names(item.path)])
    return [item._replace(relative=_relative_to(root, item)) for item in found] if root else found


def describe_skipped(others: Collection[str]) -> str:
    """A clause that counts the files, with their commonest suffixes; empty if there are none."""
    counts = Counter(Path(path).suffix.lower() or "no suffix" for path in sorted(others))
    suffixes = [suffix for suffix, _ in counts.most_common(MOST_SUFFIXES_NAMED)]
    suffixes += ["..."] * (len(counts) > MOST_SUFFIXES_NAMED)
    files = f"{len(others)} other file{'s' * (len(others) != 1)}"
    return f"; skipped {files} ({', '.join(suffixes)})" if others else ""


def find_pyramids(arguments: Iterable[str]) -> list[Input]:
    if not (found := _find_dumps(arguments)):
        raise UsageError("found no pyramid dumps (.npz) among the inputs")
    return found


def _find_dumps(arguments: Iterable[str]) -> list[Input]:
    """A dump in an output folder keeps the sub-folders that it has there, however it is named."""
    found = _find(arguments, {".npz"}, set(), wanted_kind="pyramid", others=set())
    for i, item in enumerate(found):
        if folder := output_folder_of(Path(item.path)):
            found[i] = item._replace(relative=_relative_to(folder / "pyramid", item))
    return found


def output_folder_of(dump: Path) -> Path | None:
    holders = (folder.parent for folder in dump.parents if folder.name == "pyramid")
    return next((folder for folder in holders if _is_output_folder(folder)), None)


def _find(
    arguments: Iterable[str],
    suffixes: Collection[str],
    skip: set[str],
    wanted_kind: str | None,
    others: set[str],
) -> list[Input]:
    found: list[Input] = []
    for argument in arguments:
        path = Path(argument)
        if os.path.isdir(path):  # noqa: PTH112 (Path.is_dir raises on a name that is too long)
            found += _walk(path, suffixes, wanted_kind, skip, others)
        else:
            found.append(Input(argument, _location(path), path.name))
    return _each_once(found)


def _each_once(items: Iterable[Input]) -> list[Input]:
    first: dict[str, Input] = {}
    for item in items:
        first.setdefault(item.path, item)
    return list(first.values())


def _walk(
    top: Path, suffixes: Collection[str], wanted_kind: str | None, skip: set[str], others: set[str]
) -> Iterator[Input]:
    errors: list[OSError] = []
    real = functools.cache(os.path.realpath)
    visited = {real(top)}

    def enters(folder: Path) -> bool:
        is_output = _holds_outputs(folder.name) and _is_output_folder(folder.parent)
        if real(folder) in visited or real(folder) in skip:
            return False
        if is_output and folder.name != wanted_kind:
            return False
        visited.add(real(folder))
        return True

    for path in walk(top, enters=enters, on_error=errors.append):
        location = str(Path(real(path.parent), path.name))
        if location in skip:
            continue
        if path.suffix.lower() in suffixes:
            yield Input(str(path), location, path.relative_to(top).as_posix())
        elif not (is_joined(path.name) and _is_output_folder(path.parent)):
            others.add(location)
    for error in errors:
        path = Path(error.filename)
        yield Input(str(path), _location(path), path.name, f"cannot be listed: {error.strerror}")


def _is_output_folder(folder: Path) -> bool:
    return os.access(folder / STATE_FOLDER, os.F_OK)


def _holds_outputs(name: str) -> bool:
    return kind_of(name) is not None or name in OTHER_OUTPUT_FOLDERS


def _location(path: Path) -> str:
    """One spelling for each file. A link to a file keeps its own name."""
    if os.path.isdir(path):  # noqa: PTH112
        return os.path.realpath(path)
    return str(Path(os.path.realpath(path.parent), path.name))


def _relative_to(root: Path, item: Input) -> str:
    for resolve in (os.path.abspath, lambda path: _location(Path(path))):
        path, top = Path(resolve(item.named)), resolve(str(root))
        if path.is_relative_to(top):
            return path.relative_to(top).as_posix()
    raise UsageError(f"{item.named} is not inside --root {root}")
