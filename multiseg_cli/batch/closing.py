"""What concerns an output folder as a whole, once a command's jobs are done."""

import contextlib
import os
import shutil
from collections.abc import Iterator
from pathlib import Path

from multiseg_cli.batch.jobs import shared_settings
from multiseg_cli.batch.request import Request
from multiseg_cli.batch.slot import Slot, combined_table, is_our_table
from multiseg_cli.errors import InputError, UsageError
from multiseg_cli.files.records import STATE_FOLDER, failure_path, read_failures, read_records


def open_folder(folder: Path) -> None:
    """Find out before any work that outputs cannot be written."""
    try:
        (folder / STATE_FOLDER).mkdir(parents=True, exist_ok=True)
    except (FileExistsError, NotADirectoryError, PermissionError) as error:
        raise UsageError(f"cannot write to {folder}: {error.strerror}") from None


def close_folder(folder: Path, settings: set[str], request: Request) -> Iterator[str]:
    """Join the regions tables, and yield what the user should know about the folder."""
    for failure in read_failures(folder):
        if not os.path.lexists(failure.source):
            failure_path(folder, failure.stem, failure.source).unlink(missing_ok=True)
    if not settings:
        return
    if count := _count_other_results(folder, settings):
        yield f"{folder} also holds {count} result{'s' * (count != 1)} made with other settings"
    for name in request.targets():
        if table := combined_table(folder, name):
            _combine(folder, name, table, settings)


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


def _combine(folder: Path, name: str, table: Path, settings: set[str]) -> None:
    """Join every table made with these settings, whichever call, shard or machine made it."""
    from multiseg_cli.files.write.tables import combine_regions

    with Slot.locked(folder, f"/{table.name}") as slot:  # No image's stem starts with a slash.
        if table.exists() and not is_our_table(table):
            raise InputError(f"{table} exists and is not a regions table; move it and run again")
        parts = [
            folder / path
            for record in read_records(folder)
            if shared_settings(record.keys) in settings and (path := record.output(name))
        ]
        if parts := [part for part in parts if part.exists()]:
            combine_regions(parts, slot.staging / table.name)
            shutil.move(slot.staging / table.name, table)
