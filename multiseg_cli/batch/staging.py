"""Cut a result and write its files, in a folder where nobody looks for them yet."""

import contextlib
import dataclasses
import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from multiseg_cli.batch.request import Cut, Request, Targets, describe_limits
from multiseg_cli.files.result import Result
from multiseg_cli.files.write.kinds import DEFAULT_KINDS, Kind
from multiseg_cli.files.write.volumes import VOLUME_KINDS
from multiseg_cli.files.write.windowed import WINDOWED_KINDS
from multiseg_cli.image.rasters import Raster
from multiseg_cli.kernels.cores import map_on_cores
from multiseg_cli.regions.segmentation import Segmentation

LEAST_SHARED_PIXELS = 1_000_000


@dataclass(frozen=True)
class Log:
    """What a job gathers as it goes: lines for the user, and seconds by step."""

    notes: list[str] = field(default_factory=list)
    timings: dict[str, float] = field(
        default_factory=lambda: dict.fromkeys(["read", "segment", "write"], 0.0)
    )

    @contextlib.contextmanager
    def timed(self, step: str) -> Iterator[None]:
        start = time.perf_counter()
        yield
        self.timings[step] += time.perf_counter() - start


@dataclass(frozen=True)
class Staged:
    """``files`` are by their paths to be. Each of ``cuts`` says how many "regions" it gave."""

    files: dict[str, Path]
    cuts: list[dict[str, Any]]


def stage(
    result: Result, cuts: list[Cut], request: Request, targets: Targets, folder: Path, log: Log
) -> Staged:
    """One cut's labels are held at a time."""
    targets = _writable(result, targets, log)
    if result.origin.options.volume or isinstance(result.valid, Raster):
        kinds = VOLUME_KINDS if result.origin.options.volume else WINDOWED_KINDS
        targets = {name: (kinds[kind.name], i) for name, (kind, i) in targets.items()}
    staged = Staged({}, [])
    metadata = result.metadata.sized(request.pixel_size)
    shown = dataclasses.replace(result, metadata=metadata, simplify=request.simplify)
    for i, (cut, labelled) in enumerate(_cut(shown, cuts, request.min_size, log)):
        staged.cuts.append(cut)
        shown_by: dict[int | None, Result] = {i: labelled}
        if i == len(cuts) - 1:  # Not before, since a K-way cut learns as it is cut.
            shown_by[None] = result
        staged.files.update(_write(shown_by, targets, folder, log))
    return staged


def _writable(result: Result, targets: Targets, log: Log) -> Targets:
    """Without the pixels, the latest note says why, and gains what that costs."""
    left_out = [name for name, (kind, _) in targets.items() if kind.needs_pixels]
    lost = left_out + [
        f"the channels' values in {name}"
        for name, (kind, _) in targets.items()
        if kind.measures and not kind.needs_pixels
    ]
    if result.source is not None or not lost:
        return targets
    log.notes[-1] += f"; left out {', '.join(lost)}"
    return {name: target for name, target in targets.items() if name not in left_out}


def _cut(
    result: Result, cuts: Iterable[Cut], min_size: int, log: Log
) -> Iterator[tuple[dict[str, Any], Result]]:
    with log.timed("segment"):  # The dump keeps every leaf, for any later --min-size.
        pruned = _without_small_regions(result.segmentation, min_size)
    for cut in cuts:
        with log.timed("segment"):
            labels = pruned.cut(**cut)
        count = int(labels.max())
        log.notes.extend(_shortfall(cut, count, min_size, result))
        yield cut | {"regions": count}, dataclasses.replace(result, labels=labels)


def _write(
    results: dict[int | None, Result], targets: Targets, folder: Path, log: Log
) -> dict[str, Path]:
    """The targets that show one of these cuts. A large picture's usual kinds share the cores."""
    tasks = [
        (name, kind, result)
        for cut, result in results.items()
        for name, (kind, shown_cut) in targets.items()
        if shown_cut == cut
    ]

    def write(task: tuple[str, Kind, Result]) -> dict[str, Path]:
        name, kind, result = task
        files = kind.write(folder / name, result)
        return {f"{name}/{result.name}{file.name.removeprefix(name)}": file for file in files}

    side_by_side = all(
        kind.name in DEFAULT_KINDS and result.valid.size >= LEAST_SHARED_PIXELS
        for _, kind, result in tasks
    )
    with log.timed("write"):  # The dump is last and takes longest, so it starts first.
        written = map_on_cores(write, tasks[::-1])[::-1] if side_by_side else map(write, tasks)
        return {path: file for files in written for path, file in files.items()}


def _without_small_regions(segmentation: Segmentation, min_size: int) -> Segmentation:
    if min_size == 1:
        return segmentation
    from multiseg_cli.regions.min_size import with_min_size

    return with_min_size(segmentation, min_size)


def _shortfall(cut: Cut, count: int, min_size: int, result: Result) -> list[str]:
    noun = "object" if result.segmentation.has_objects else "region"
    if count == 0 and not result.valid.any():
        return [f"no {noun} is left: every pixel is masked"]
    if cut.get("k", count) == count:
        return []
    limits = describe_limits(cut, min_size)
    reason = f"with {limits}" if limits else "the nearest count that this image allows"
    if not limits and count < cut["k"]:
        reason = "the most that these settings find in this image"
    return [f"gave {count} {noun}{'s' * (count != 1)} instead of {cut['k']}, {reason}"]
