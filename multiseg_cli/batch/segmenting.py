"""The jobs of ``multiseg run``: from an image to its outputs."""

import dataclasses
import functools
import itertools
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any

import numpy as np

from multiseg_cli import __version__
from multiseg_cli.batch import machine
from multiseg_cli.batch.inputs import Input
from multiseg_cli.batch.jobs import Job, Plan, explain, frame_stem
from multiseg_cli.batch.request import Request
from multiseg_cli.batch.slot import Slot
from multiseg_cli.batch.staging import Log
from multiseg_cli.batch.windowing import (
    Limits,
    NeedsWindowsError,
    budgeted_values,
    kinds_obstacle,
    scratch_in,
)
from multiseg_cli.errors import InputError
from multiseg_cli.files.read.digests import file_digest
from multiseg_cli.files.read.folders import find_companion
from multiseg_cli.files.read.images import probe, read_source
from multiseg_cli.files.read.positions import sidecars
from multiseg_cli.files.records import failure_path, fingerprint
from multiseg_cli.files.result import Result
from multiseg_cli.files.source import Header, ReadOptions, check_size
from multiseg_cli.image.rasters import DiskArray
from multiseg_cli.kernels.cores import meanwhile
from multiseg_cli.presets import Preset
from multiseg_cli.presets.volumes import segment_stack

COMPANIONS = ("mask", "edges")
LEAST_WARMED_VALUES = 10_000_000  # Reading so many takes as long as loading the engine.


@dataclass(frozen=True)
class Recipe:
    """How each image is read and segmented. The mask and edges in ``options`` may be folders.

    ``max_windowed`` is the limit, in pixels, for a picture that is worked on by windows, or 0
    if none is.
    """

    preset: Preset
    variant: str
    options: ReadOptions
    version: str
    key: str  # Fingerprints all that the images share and that changes a segmentation.
    max_windowed: int

    @classmethod
    def of(
        cls, preset: Preset, variant: str, options: ReadOptions, max_windowed: int = 0
    ) -> "Recipe":
        given = [getattr(options, name) is not None for name in COMPANIONS]
        reading: list[object] = [options.channels, options.value_range, options.exif, given]
        reading += filter(None, [options.pixel_size, options.volume])
        key = fingerprint([__version__, preset.identity(), reading])
        return cls(preset, variant, options, __version__, key, max_windowed)

    def jobs(self, item: Input, request: Request, folder: Path) -> list[Job]:
        """One for each frame, or for each volume, from the header alone."""
        volume = self.options.volume
        job = SegmentJob(item, request, folder, problem=item.problem, recipe=self)
        try:
            header = probe(Path(item.path), max_pixels=sys.maxsize, volume=volume)
            by_windows = self._goes_by_windows(header, request)
        except NeedsWindowsError as error:
            return [dataclasses.replace(job, problem=job.problem or str(error))]
        except (InputError, MemoryError) as error:
            # An image with a result goes on, to learn whether that result is now outdated.
            if job.problem or Slot(folder, job.stem).is_owned_by(item.path):
                return [job]
            return [dataclasses.replace(job, problem=explain(error))]
        values = budgeted_values(header, by_windows=by_windows)
        if by_windows:
            job = dataclasses.replace(job, windowed=header)
        depths = [len(each.frames) for each in header.z_stacks] if volume else [1] * header.frames
        numbers: Any = range(1, len(depths) + 1) if len(depths) > 1 else [None]
        jobs: list[Job] = [
            dataclasses.replace(job, frame=number, frames=len(numbers), values=values * depth)
            for number, depth in zip(numbers, depths or [1], strict=True)
        ]
        if header.slices > 1 and not volume:
            note = (
                f"its {header.slices} slices are segmented one by one; --volume joins them in 3-D"
            )
            jobs[0] = dataclasses.replace(jobs[0], notes=(note,))
        return jobs

    def _goes_by_windows(self, header: Header, request: Request) -> bool:
        """An image past its limit is refused."""
        if self.options.volume:
            check_size(header, self.options.max_pixels, header.slices)
            return False
        limits, obstacle = (
            Limits(self.options.max_pixels, self.max_windowed),
            self._obstacle(header, request),
        )
        return limits.check(header, wants_windows=limits.wants_windows(header), obstacle=obstacle)

    def _obstacle(self, header: Header, request: Request) -> str:
        if not header.has_windows:
            return "only as an upright TIFF in tiles or strips"
        if self.options.edges is not None:
            return "not with --edges"
        if not self.preset.takes_windows:
            return f"not with preset {self.preset.name}"
        return kinds_obstacle(request.kinds)


@dataclass(frozen=True, kw_only=True)
class SegmentJob(Job):
    """A picture that is to be read by windows has its header in ``windowed``."""

    recipe: Recipe
    windowed: Header | None = None

    @property
    def name(self) -> str:
        if self.frame and self.recipe.options.volume:
            return f"{self.item.named} (volume {self.frame})"
        return super().name

    def plan(self) -> Plan:
        preset, path = self.recipe.preset, Path(self.item.path)
        if self.recipe.version != __version__:
            raise InputError(f"a worker has multiseg {__version__}, not {self.recipe.version}")
        digest = file_digest(path)
        try:
            companions = self._companions()
            digests: Any = [file_digest(file) for file in (*companions.values(), *sidecars(path))]
        except InputError:  # The job fails when it reads, once any outdated result is removed.
            companions, digests = {}, None
        cuts = self.request.cuts(preset.k, preset.threshold)
        keys = {
            "settings": self.recipe.key,
            "segmentation": fingerprint([self.recipe.key, digest, self.frame, digests]),
            "cut": self.request.key(cuts),
        }
        assert self.folder is not None
        inputs = [path, *companions.values()]
        make = functools.partial(self._segment, digest, keys)
        return Plan(self.folder, self.item.path, digest, cuts, keys, inputs, make)

    def _companions(self) -> dict[str, Any]:
        given = {name: getattr(self.recipe.options, name) for name in COMPANIONS}
        relative = PurePosixPath(self.item.relative)
        return {name: find_companion(path, relative) for name, path in given.items() if path}

    def _segment(self, digest: str, keys: dict[str, str], with_pixels: bool, log: Log) -> Result:
        preset, scratch = self.recipe.preset, None
        if self.folder and self.windowed:
            scratch = scratch_in(self.folder, self.windowed)
            machine.pool_freed_memory()
        is_large = self.values > LEAST_WARMED_VALUES and preset.takes_windows
        with log.timed("read"), meanwhile(preset.warm_up if is_large else None):
            options = dataclasses.replace(self.recipe.options, **self._companions())
            source = read_source(
                Path(self.item.path),
                self.frame,
                options,
                for_measuring=self.request.measures,
                scratch=scratch,
            )
        if source.origin.digest != digest:
            raise InputError("the file changed while it was being read")
        with log.timed("segment"):
            if scratch and source.stored:
                leaves = DiskArray(source.stored.shape, np.int32, scratch)
                segmentation = preset.segment_windows(source.stored, leaves)
                machine.pool_freed_memory()
            elif source.stack is None:
                segmentation = preset.segment(source.image)
            else:
                segmentation = segment_stack(preset, source.stack)
        provenance = {
            "preset": preset.name,
            "variant": self.recipe.variant,
            "method": preset.method,
            "parameters": preset.plain_parameters(),
            "weights": preset.weights,
            "options": dataclasses.asdict(options),
            "range": source.image.ranges,
            "keys": {name: keys[name] for name in ("settings", "segmentation")},
        }
        return Result.of(source, segmentation, name=self.stem, provenance=provenance)

    def _clear_the_way(self, plan: Plan, log: Log) -> None:
        """A file that has lost frames, or has become a stack, leaves results under other stems."""
        if (self.frame or 1) != self.frames:
            return
        if self.frame is not None:
            failure_path(plan.folder, self.item.stem, self.item.path).unlink(missing_ok=True)
            self._retire(plan, log, iter([None]))
        self._retire(plan, log, itertools.count((self.frame or 0) + 1))

    def _retire(self, plan: Plan, log: Log, frames: Iterator[int | None]) -> None:
        for stem in (frame_stem(self.item.stem, frame) for frame in frames):
            seen = Slot(plan.folder, stem)
            if not (seen.record and seen.is_owned_by(plan.source)):
                return
            if seen.record.digest != plan.digest:
                with Slot.locked(plan.folder, stem, log.notes) as slot:
                    if slot.is_owned_by(plan.source):
                        slot.keep_only({}, plan.inputs)
