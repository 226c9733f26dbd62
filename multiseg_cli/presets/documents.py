"""Find preset files and follow their ``extends``."""

import difflib
import functools
import importlib
import os
import reprlib
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from multiseg_cli.errors import UsageError
from multiseg_cli.presets.syntax import parse

FORMAT = 1
SHIPPED = Path(str(importlib.import_module("multiseg_cli.configs").__file__)).parent
MOST_BYTES = 64 * 1024
MOST_ANCESTORS = 16

_parse_once = functools.lru_cache(maxsize=64)(parse)


@dataclass(frozen=True)
class Document:
    """One layer of settings. Errors call it ``label``, and its paths start from ``folder``."""

    label: str
    folder: Path
    values: dict[Any, Any]
    text: bytes = b""


def preset_names() -> list[str]:
    """The shipped presets."""
    return sorted(path.stem for path in SHIPPED.glob("*.yaml"))


def nearest(name: object, valid: Iterable[str]) -> str:
    """The valid name that is most like a mistaken one."""
    return max(valid, key=lambda v: difflib.SequenceMatcher(None, str(name).lower(), v).ratio())


def parse_setting(setting: str) -> tuple[str, Any]:
    """Split ``KEY=VALUE``. The value is YAML."""
    key, equals, value = setting.partition("=")
    if not equals or not key.strip() or not value.strip():
        raise UsageError(f"--set takes KEY=VALUE, not {setting!r}")
    return key.strip(), parse(value, f"--set {key}")


def path_from(folder: Path, given: str | Path) -> Path:
    return folder / os.path.expanduser(given)  # noqa: PTH111 (pathlib raises on an unknown user)


def locate(name_or_path: str | Path, folder: Path = Path()) -> Path:
    """A shipped preset's name wins over a file of that name."""
    names = preset_names()
    if name_or_path in names:
        return SHIPPED / f"{name_or_path}.yaml"
    path = path_from(folder, name_or_path)
    try:
        if path.is_file():
            return path
    except OSError as error:
        raise UsageError(f"{path}: {error.strerror}") from None
    hint = f"; did you mean {nearest(path.stem, names)!r}?" if names else ""
    raise UsageError(f"{str(name_or_path)!r} is neither a file nor a shipped preset{hint}")


def read_lineage(path: Path) -> list[Document]:
    """A preset's documents, from its furthest ancestor to itself."""
    paths, documents = [path.resolve()], [read_document(path)]
    while (parent := documents[0].values.get("extends")) is not None:
        try:
            if not isinstance(parent, str):
                raise UsageError("expected one preset's name or path")
            path = locate(parent, documents[0].folder)
            if path.resolve() in paths:
                raise UsageError(f"{parent!r} leads round in a circle")
            if len(paths) > MOST_ANCESTORS:
                raise UsageError(f"more than {MOST_ANCESTORS} presets extend one another")
        except UsageError as error:
            raise UsageError(f"{documents[0].label}: extends: {error}") from None
        paths.append(path.resolve())
        documents.insert(0, read_document(path))
    return documents


def read_document(path: Path) -> Document:
    label = path.name if path.parent == SHIPPED else str(path)
    try:
        with path.open("rb") as file:
            text = file.read(MOST_BYTES + 1)
    except OSError as error:
        raise UsageError(f"{label}: {error.strerror}") from None
    if len(text) > MOST_BYTES:
        raise UsageError(f"{label}: a preset holds at most {MOST_BYTES // 1024} KiB")
    values = _parse_once(text, label)
    if not isinstance(values, dict):
        raise UsageError(f"{label}: expected lines of `key: value`, such as `extends: swa`")
    if (version := values.get("format", FORMAT)) != FORMAT:
        problem = f"this multiseg reads format {FORMAT} only, not {reprlib.repr(version)}"
        if version == str(FORMAT):
            problem = "a number in quotes is text; leave them out"
        raise UsageError(f"{label}: format: {problem}")
    return Document(label, path.absolute().parent, values, text)
