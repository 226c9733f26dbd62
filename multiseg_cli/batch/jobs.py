"""A job is a source and a frame. It reuses what is current and writes what is missing."""

import contextlib
import dataclasses
import json
import traceback
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from multiseg_cli import __version__
from multiseg_cli.batch.inputs import Input
from multiseg_cli.batch.request import Cut, Request, Targets, kind_of
from multiseg_cli.batch.slot import Slot, describe_clash, folder_of
from multiseg_cli.batch.staging import Log, Staged, stage
from multiseg_cli.errors import InputError, MultisegError, TooLargeError, UsageError
from multiseg_cli.files import atomic
from multiseg_cli.files.custody import digest_of
from multiseg_cli.files.records import Failure, Record, failure_path, read_entry
from multiseg_cli.files.result import Result

OUT_OF_MEMORY = "needs more memory than this process is allowed"
# What a record and a dump both say about how a segmentation was made.
PROVENANCE_FIELDS = ("preset", "method", "parameters", "weights", "options", "range")


@dataclass(frozen=True)
class Outcome:
    """How a job ended. ``settings`` fingerprints what every result in ``folder`` should share."""

    name: str
    state: Literal["done", "replaced", "reused", "missing", "failed", "refused"]
    messages: tuple[str, ...] = ()
    folder: Path | None = None
    settings: str | None = None


@dataclass(frozen=True)
class Plan:
    """Where a job's result goes and what makes it current, all known before the work.

    ``make(with_pixels, log)`` does the work. ``inputs`` must not be touched.
    """

    folder: Path
    source: str
    digest: str
    cuts: list[Cut]
    keys: dict[str, str]
    inputs: list[Path]
    make: Callable[[bool, Log], Result]


@dataclass(frozen=True)
class Job(ABC):
    """``values`` sizes the job for the memory budget. ``problem`` fails it without a try.

    ``notes`` are said if the job does any work.
    """

    item: Input
    request: Request
    folder: Path | None
    frame: int | None = None
    frames: int = 1
    values: int = 0
    problem: str | None = None
    notes: tuple[str, ...] = ()

    @property
    def stem(self) -> str:
        return frame_stem(self.item.stem, self.frame)

    @property
    def name(self) -> str:
        return self.item.named + (f" (frame {self.frame})" if self.frame else "")

    @abstractmethod
    def plan(self) -> Plan:
        """Read only what it takes to tell whether a result is current."""

    def attempt(self) -> Outcome:
        """Do the job. Nothing that goes wrong here stops the batch."""
        folder, log = self.folder, Log()
        try:
            plan = self._checked_plan()
            folder = plan.folder
            self._clear_the_way(plan, log)
            with Slot.locked(folder, self.stem, log.notes) as slot:
                outcome = self._complete(slot, plan, log)
            failure_path(folder, self.stem, self.item.path).unlink(missing_ok=True)
            return outcome
        except Exception as error:
            outcome = self.fail(error, folder)
            # A file that was set aside must be told of, whatever came after.
            return dataclasses.replace(outcome, messages=(*log.notes, *outcome.messages))

    def inspect(self) -> Outcome:
        """Say how the job stands, and change nothing."""
        try:
            plan = self._checked_plan()
            slot = Slot(plan.folder, self.stem)
            slot.check_owner(plan.source, plan.digest)
        except Exception as error:
            return Outcome(self.name, "failed", (explain(error),))
        if self._is_done(slot, plan, slot.current(plan.keys)):
            return Outcome(self.name, "reused")
        if failure := read_entry(Failure, failure_path(plan.folder, self.stem, self.item.path)):
            return Outcome(self.name, "failed", (failure.error,))
        return Outcome(self.name, "missing")

    def fail(self, error: BaseException, folder: Path | None) -> Outcome:
        failure = Failure(self.stem, self.item.path, explain(error))
        if folder is not None and not isinstance(error, UsageError):
            with contextlib.suppress(OSError):  # As on a full disk. The message still gets out.
                path = failure_path(folder, self.stem, self.item.path)
                atomic.write_text(path, json.dumps(vars(failure)))
        state: Literal["failed", "refused"] = (
            "refused" if isinstance(error, UsageError) else "failed"
        )
        return Outcome(self.name, state, (failure.error,), folder)

    def describe_clash(self, rival: str) -> str:
        return describe_clash(self.stem, self.item.path, rival)

    def _checked_plan(self) -> Plan:
        if self.problem is not None:
            raise InputError(self.problem)
        return self.plan()

    def _clear_the_way(self, plan: Plan, log: Log) -> None:  # noqa: B027 (a hook)
        """Remove the source's outdated results under other stems than this job's."""

    def _is_done(self, slot: Slot, plan: Plan, current: set[str]) -> bool:
        if slot.record is None or slot.record.keys != plan.keys:
            return False
        filled = set(map(folder_of, current))
        wanted = self.request.targets(has_objects=slot.record.has_objects)
        return current == slot.record.outputs.keys() and filled >= wanted.keys()

    def _complete(self, slot: Slot, plan: Plan, log: Log) -> Outcome:
        slot.check_owner(plan.source, plan.digest)
        settings, earlier = shared_settings(plan.keys), slot.record
        kept = slot.current(plan.keys)
        if earlier and self._is_done(slot, plan, kept):
            if not slot.is_owned_by(plan.source):
                slot.write_record(dataclasses.replace(earlier, source=plan.source))
            return Outcome(self.name, "reused", tuple(log.notes), plan.folder, settings)

        slot.keep_only(kept, plan.inputs)
        replaces = earlier is not None and earlier.keys != plan.keys
        try:
            result, staged = self._make(plan, kept, slot.staging, log)
            record = self._record(plan, result, staged, slot.record, log)
            slot.publish(staged.files, record, plan.inputs)
        except InputError as error:
            if replaces:
                raise InputError(f"{explain(error)} (its outdated result was removed)") from error
            raise
        state: Literal["done", "replaced"] = "replaced" if replaces else "done"
        return Outcome(self.name, state, tuple(dict.fromkeys(log.notes)), plan.folder, settings)

    def _make(self, plan: Plan, kept: set[str], staging: Path, log: Log) -> tuple[Result, Staged]:
        filled = set(map(folder_of, kept))

        def missing(has_objects: bool) -> Targets:
            wanted = self.request.targets(has_objects=has_objects)
            return {name: target for name, target in wanted.items() if name not in filled}

        kinds = [kind for kind, _ in missing(has_objects=False).values()]
        result = plan.make(any(kind.needs_pixels or kind.measures for kind in kinds), log)
        targets = missing(result.segmentation.has_objects)
        log.notes[:0] = *self.notes, *result.segmentation.notes
        return result, stage(result, plan.cuts, self.request, targets, staging, log)

    def _record(
        self, plan: Plan, result: Result, staged: Staged, kept: Record | None, log: Log
    ) -> Record:
        sizes = {path: file.stat().st_size for path, file in staged.files.items()}
        digests = {path: digest_of(file) for path, file in staged.files.items()}
        return Record(
            stem=self.stem,
            version=__version__,
            source=plan.source,
            digest=plan.digest,
            frame=result.origin.frame,
            **{field: result.provenance[field] for field in PROVENANCE_FIELDS},
            shape=list(result.valid.shape),
            orientation=result.metadata.orientation,
            cuts=staged.cuts,
            min_size=self.request.min_size,
            outputs=kept.outputs | sizes if kept else sizes,
            digests=kept.digests | digests if kept else digests,
            facts=result.segmentation.facts,
            notes=list(dict.fromkeys(log.notes)),
            timings={step: round(seconds, 5) for step, seconds in log.timings.items()},
            keys=plan.keys,
            has_objects=result.segmentation.has_objects,
            unmeasured=[] if result.source else list(filter(_measures, staged.files)),
        )


def _measures(path: str) -> bool:
    kind = kind_of(folder_of(path))
    return kind is not None and kind.measures


def frame_stem(stem: str, frame: int | None) -> str:
    return stem if frame is None else f"{stem}-f{frame:04}"


def shared_settings(keys: dict[str, str]) -> str:
    return f"{keys['settings']}-{keys['cut']}"


def explain(error: BaseException) -> str:
    """One line for any failure."""
    if isinstance(error, MemoryError):
        return OUT_OF_MEMORY
    if isinstance(error, TooLargeError):
        return f"{error}; see --max-megapixels"
    if isinstance(error, MultisegError):
        return str(error)
    if isinstance(error, OSError) and error.strerror:
        return error.strerror.lower() + (f": {error.filename}" if error.filename else "")
    frames = traceback.extract_tb(error.__traceback__)
    place = f" at {Path(frames[-1].filename).name}:{frames[-1].lineno}" if frames else ""
    return f"unexpected {type(error).__name__}{place}: {' '.join(str(error).split())[:300]}"
