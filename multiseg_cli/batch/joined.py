"""The files that join one kind of output over a whole folder, such as ``regions.csv``."""

import contextlib
import os
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from multiseg_cli.batch.locks import locked
from multiseg_cli.batch.request import kind_of
from multiseg_cli.files import atomic
from multiseg_cli.files.custody import SharedFile, state_of
from multiseg_cli.files.records import STATE_FOLDER, Record, fingerprint


class Part(NamedTuple):
    """One image's share of a joined file."""

    record: Record
    path: Path


class Joining(NamedTuple):
    """How the outputs of a ``kind`` become one file. ``{}`` in ``name`` is for an ending like -k8.

    ``signature`` is near the start of every such file.
    """

    kind: str
    name: str
    signature: bytes
    write: Callable[[list[Part], Path], None]


def _join_tables(parts: list[Part], path: Path) -> None:
    from multiseg_cli.files.write.tables import combine_tables

    combine_tables([part.path for part in parts], path)


def _join_coco(parts: list[Part], path: Path) -> None:
    from multiseg_cli.files.write.coco import combine_coco

    combine_coco([part.path for part in parts], path)


JOININGS = (
    Joining("regions", "regions{}.csv", b"image,label,", _join_tables),
    Joining("summary", "summary{}.csv", b"share_covered,", _join_tables),
    Joining("coco", "coco{}.json", b'{"info":{"description":"multiseg"}', _join_coco),
)


def is_joined(file_name: str) -> bool:
    return re.sub(r"(-k\d+)?\.", "{}.", file_name) in {joining.name for joining in JOININGS}


def joined_files(folder: Path, name: str) -> Iterator[tuple[Joining, SharedFile]]:
    """Those made from the outputs in a folder such as ``regions`` or ``regions-k8``."""
    kind = kind_of(name)
    for joining in JOININGS:
        if kind is not None and kind.name == joining.kind:
            file_name = joining.name.format(name.removeprefix(kind.name))
            yield joining, SharedFile(folder, file_name, joining.signature)


def drop_joined(folder: Path, names: Iterable[str]) -> Iterator[str]:
    """Remove what a change to these folders outdates, and yield notes on what was set aside."""
    for name in names:
        for _, file in joined_files(folder, name):
            # Where there are no locks, another thread may have been quicker.
            if os.path.lexists(file.path):
                with _turn_at(file), contextlib.suppress(FileNotFoundError):
                    yield from file.remove()


def join(folder: Path, name: str, records: Callable[[], Iterable[Record]]) -> Iterator[str]:
    """Write each file that joins the folder ``name``, and yield what the user should know.

    The ``records`` are read under the file's lock, so the last call to finish has them all.
    """
    for joining, file in joined_files(folder, name):
        with _turn_at(file) as staging:
            parts, left_out = _parts(folder, name, records())
            yield from (f"left {stem} out of {file.name}: {why}" for stem, why in left_out.items())
            if parts:
                joining.write(parts, staging / file.name)
                yield from file.replace(staging / file.name)
            else:
                yield from file.remove()


def _turn_at(file: SharedFile) -> contextlib.AbstractContextManager[Path]:
    return locked(file.folder, f"/{file.name}")  # No image's stem starts with a slash.


def _parts(folder: Path, name: str, records: Iterable[Record]) -> tuple[list[Part], dict[str, str]]:
    """The usable outputs, and by stem why each of the others is left out."""
    outputs = {record.stem: (record, path) for record in records if (path := record.output(name))}
    left_out = dict(_former_names(folder, [record for record, _ in outputs.values()]))
    parts = []
    for stem, (record, path) in outputs.items():
        if stem in left_out:
            continue
        state = state_of(folder / path, record.outputs[path], record.digests.get(path))
        if state.is_usable:
            parts.append(Part(record, folder / path))
        else:
            left_out[stem] = f"{path} is {state.value}; run that image again"
    return parts, left_out


def _former_names(folder: Path, records: list[Record]) -> Iterator[tuple[str, str]]:
    """The results whose source is gone because it lives on under another name.

    Identical files count once each, so the most copies ever seen together is remembered.
    """
    twins = defaultdict(list)
    for record in records:
        twins[record.digest, record.frame].append(record)
    for content, group in twins.items():
        if len(group) == 1:
            continue
        gone = [record for record in group if not os.path.lexists(record.source)]
        tally = folder / STATE_FOLDER / "copies" / fingerprint(content)
        copies = 0
        with contextlib.suppress(OSError, ValueError):
            copies = int(tally.read_text())
        if len(group) - len(gone) > copies:
            copies = len(group) - len(gone)
            atomic.write_text(tally, str(copies))
        for record in gone[: len(group) - copies if copies else 0]:
            yield record.stem, "its source was renamed, and counts under its new name"
