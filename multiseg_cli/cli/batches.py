"""What ``run``, ``cut`` and ``pick`` all do: read the input list, show progress, and sum up."""

import contextlib
import gc
import os
import sys
import time
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path
from typing import Any

import click

from multiseg_cli.batch.closing import close_folder
from multiseg_cli.batch.inputs import describe_skipped, split_list
from multiseg_cli.batch.jobs import Job, Outcome, explain
from multiseg_cli.batch.request import Request
from multiseg_cli.errors import InputError, UsageError

# After so many images loading is over, and garbage is collected every so many allocations.
LOADED_AFTER, BATCH_COLLECTION_INTERVAL = 10, 3000


def make_request(
    save: Iterable[Iterable[str]], ks: Iterable[Iterable[int]], **cutting: Any
) -> Request:
    kinds = dict.fromkeys(kind for group in save for kind in group)
    counts = sorted({k for group in ks for k in group})
    return Request(tuple(kinds), tuple(counts), **cutting)


def expand_inputs(arguments: tuple[str, ...]) -> Iterator[str]:
    """``-``, or no argument at all in a pipe, stands for the paths on standard input."""
    if not arguments and (sys.stdin is None or sys.stdin.isatty()):
        raise UsageError("give files or folders, or pipe in a list of them")
    for argument in arguments or ("-",):
        if argument == "-":
            yield from split_list(sys.stdin.buffer.read())
        elif not argument:
            raise UsageError("an input's name is empty")
        else:
            yield argument


def follow(
    outcomes: Iterable[tuple[Job, Outcome]],
    total: int,
    request: Request,
    skipped: Collection[str] = (),
) -> None:
    """Report a batch as it runs, and end with its exit status."""
    start, states = time.monotonic(), Counter[str]()
    settings: dict[Path, set[str]] = defaultdict(set)
    with _progress_bar(total) as bar:
        for job, outcome in outcomes:
            if states.total() == LOADED_AFTER:
                gc.set_threshold(BATCH_COLLECTION_INTERVAL)
            states[outcome.state] += 1
            if outcome.folder is not None:
                settings[outcome.folder].update(filter(None, [outcome.settings]))
            for message in outcome.messages:
                with bar.external_write_mode(sys.stderr) if bar else contextlib.nullcontext():
                    _say(f"{outcome.name}: {message}")
            if bar:
                bar.total += job.frames - 1 if job.frame == 1 else 0
                bar.update()

    failed = states["failed"] + states["refused"]
    status = 2 if 0 < states["refused"] == states.total() else int(failed > 0)
    for folder in settings:
        try:
            for message in close_folder(folder, settings[folder], request):
                _say(f"multiseg: {_short(folder, message)}")
        except (InputError, OSError) as error:
            _say(f"multiseg: {explain(error)}")
            status = 1
        if settings[folder]:
            click.echo(os.fsencode(_short(folder, str(folder))))
    if states["replaced"]:
        results = f"{states['replaced']} earlier result{'s' * (states['replaced'] != 1)}"
        _say(f"multiseg: replaced {results}, since the settings or the source changed")
    done = f"{states['done'] + states['replaced']} done, {states['reused']} already done"
    seconds = time.monotonic() - start
    _say(f"multiseg: {done}, {failed} failed in {seconds:.1f} s{describe_skipped(skipped)}")
    sys.exit(status)


def list_states(jobs: Iterable[Job]) -> None:
    """One line a job on standard output: its state, its name and any cause, with tabs between."""
    states = dict.fromkeys(["done", "missing", "failed"], 0)
    for outcome in (job.inspect() for job in jobs):
        state = "done" if outcome.state == "reused" else outcome.state
        states[state] += 1
        click.echo("\t".join(map(_printable, [state, outcome.name, *outcome.messages])))
    _say("multiseg: " + ", ".join(f"{count} {state}" for state, count in states.items()))


def _progress_bar(total: int) -> Any:
    if not sys.stderr.isatty():
        return contextlib.nullcontext()
    from tqdm import tqdm

    return tqdm(total=total or 1, unit="image", leave=False, dynamic_ncols=True)


def _say(message: str) -> None:
    click.echo(_printable(message), err=True)


def _printable(text: str) -> str:
    """A file's name can hold line breaks and terminal controls; they are shown as escapes."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def _short(folder: Path, text: str) -> str:
    """Name a folder from the working folder, if it lies in there."""
    here = Path.cwd()
    inside = folder.is_relative_to(here)
    return text.replace(str(folder), str(folder.relative_to(here))) if inside else text
