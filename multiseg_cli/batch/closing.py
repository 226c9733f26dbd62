"""What concerns an output folder as a whole, once a command's jobs are done."""

import contextlib
import os
from collections.abc import Iterator
from pathlib import Path

from multiseg_cli.batch.jobs import shared_settings
from multiseg_cli.batch.joined import join
from multiseg_cli.batch.request import Request
from multiseg_cli.errors import UsageError
from multiseg_cli.files.custody import unchecked_folder
from multiseg_cli.files.records import (
    STATE_FOLDER,
    Record,
    failure_path,
    read_entry,
    read_failures,
    read_records,
    unreadable_records,
)


def open_folder(folder: Path) -> None:
    """Find out before any work that outputs cannot be written."""
    try:
        (folder / STATE_FOLDER).mkdir(parents=True, exist_ok=True)
    except (FileExistsError, NotADirectoryError, PermissionError) as error:
        raise UsageError(f"cannot write to {folder}: {error.strerror}") from None


def close_folder(folder: Path, settings: set[str], request: Request) -> Iterator[str]:
    """Join its results, and yield what the user should know about the folder."""
    for failure in read_failures(folder):
        if not os.path.lexists(failure.source):
            failure_path(folder, failure.stem, failure.source).unlink(missing_ok=True)
    if not settings:
        return
    if count := _count_other_results(folder, settings):
        yield f"{folder} also holds {count} result{'s' * (count != 1)} made with other settings"

    damaged: list[Path] = []

    def matching() -> list[Record]:
        """Every result with these settings, whichever call, shard or machine made it."""
        records = list(read_records(folder))
        # Another call may have written a record since these were read.
        damaged[:] = [p for p in unreadable_records(folder, records) if not read_entry(Record, p)]
        return [record for record in records if shared_settings(record.keys) in settings]

    asked = request.targets()
    for name in request.targets(has_objects=True):
        if name in asked or (folder / name).is_dir():
            yield from join(folder, name, matching)
    yield from (f"{path} is damaged, so its image is left out; run it again" for path in damaged)
    if (kept := unchecked_folder(folder)).exists():
        yield f"{kept} holds replaced files that may have edits; delete it if they have none"


def _count_other_results(folder: Path, settings: set[str]) -> int:
    """A marker for each set of settings saves a shell loop from reading every record each time."""
    markers = folder / STATE_FOLDER / "settings"
    with contextlib.suppress(OSError):
        markers.mkdir(exist_ok=True)
        for name in settings:
            (markers / name).touch()
    others = {marker.name for marker in markers.glob("*")} - settings
    if not others:
        return 0
    found = [shared_settings(record.keys) for record in read_records(folder)]
    for name in others - set(found):
        (markers / name).unlink(missing_ok=True)
    return sum(name not in settings for name in found)
