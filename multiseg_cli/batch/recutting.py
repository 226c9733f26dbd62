"""The jobs of ``multiseg cut``: from a pyramid dump to new outputs."""

import dataclasses
import functools
import time
from dataclasses import dataclass
from pathlib import Path

from multiseg_cli.batch.inputs import Input, output_folder_of
from multiseg_cli.batch.jobs import PROVENANCE_FIELDS, Job, Outcome, Plan
from multiseg_cli.batch.request import Request
from multiseg_cli.batch.slot import Slot
from multiseg_cli.batch.staging import Log
from multiseg_cli.batch.windowing import Limits, kinds_obstacle, scratch_in
from multiseg_cli.errors import InputError, UsageError
from multiseg_cli.files.read.dumps import read_pyramid
from multiseg_cli.files.read.images import reread_source
from multiseg_cli.files.records import STATE_FOLDER
from multiseg_cli.files.result import Result
from multiseg_cli.files.source import Header
from multiseg_cli.image.rasters import Raster
from multiseg_cli.presets.preset import restore_preset
from multiseg_cli.regions.segmentation import Segmentation


def recut_jobs(
    item: Input, request: Request, folder: Path | None, max_pixels: int, max_windowed: int = 0
) -> list[Job]:
    return [
        RecutJob(
            item,
            request,
            folder,
            problem=item.problem,
            max_pixels=max_pixels,
            max_windowed=max_windowed,
        )
    ]


@dataclass(frozen=True, kw_only=True)
class RecutJob(Job):
    """Without a ``folder``, outputs go where ``run`` with the same cut would put them."""

    max_pixels: int
    max_windowed: int = 0

    def plan(self) -> Plan:
        start = time.perf_counter()
        result = self._read()
        segmentation, provenance = result.segmentation, result.provenance
        self.request.check([] if segmentation.hierarchy is None else ["hierarchy"], "a K-way cut")
        if result.origin.options.volume:
            self.request.check_volume()
        cuts = self.request.cuts(segmentation.default_k, segmentation.default_threshold)
        folder = self.folder or self.request.default_folder(str(provenance["variant"]))
        scratch = folder / STATE_FOLDER if isinstance(result.valid, Raster) else None
        return Plan(
            folder=folder,
            source=str(result.origin.path),
            digest=result.origin.digest,
            cuts=cuts,
            keys=provenance["keys"] | {"cut": self.request.key(cuts)},
            inputs=[Path(self.item.path), result.origin.path],
            make=functools.partial(
                _revive, result, time.perf_counter() - start, self.request.measures, scratch
            ),
        )

    def describe_clash(self, rival: str) -> str:
        return (
            f"clashes with {rival} for the output name {self.stem!r}; "
            "give each its own call, with its own -o"
        )

    def _find_scratch(self, size: Header, variant: str) -> Path | None:
        limits, obstacle = (
            Limits(self.max_pixels, self.max_windowed),
            kinds_obstacle(self.request.kinds),
        )
        if not limits.check(size, wants_windows=True, obstacle=obstacle):
            return None
        return scratch_in(self.folder or self.request.default_folder(variant), size)

    def _complete(self, slot: Slot, plan: Plan, log: Log) -> Outcome:
        try:
            slot.check_owner(plan.source, plan.digest)
        except InputError as error:  # Its remedies are those of `run`.
            owner = slot.record.source if slot.record else "another image"
            raise InputError(self.describe_clash(owner)) from error
        return super()._complete(slot, plan, log)

    def _read(self) -> Result:
        path = Path(self.item.path)
        result = read_pyramid(path, max_pixels=self.max_pixels, find_scratch=self._find_scratch)
        if missing := {*PROVENANCE_FIELDS, "variant", "keys"} - result.provenance.keys():
            raise InputError(f"the dump does not say how it was made: no {min(missing)}")
        origin = result.origin
        # If the source has moved and been run again, the dump's record knows where it is.
        home = output_folder_of(path)
        record = Slot(home, self.stem).record if home else None
        if record is not None and record.digest == origin.digest:
            origin = dataclasses.replace(origin, path=Path(record.source))
        return dataclasses.replace(result, name=self.stem, origin=origin)


def _revive(
    result: Result,
    seconds: float,
    measures: bool,
    scratch: Path | None,
    with_pixels: bool,
    log: Log,
) -> Result:
    """Add what the dump lacks: the pixels if they are needed, and a K-way cut's engine."""
    log.timings["read"] += seconds
    is_k_way = result.segmentation.hierarchy is None
    if with_pixels or is_k_way:
        try:
            with log.timed("read"):
                source = reread_source(
                    result.origin, result.valid, for_measuring=measures, scratch=scratch
                )
            result = dataclasses.replace(result, source=source)
        except InputError as error:
            if is_k_way:
                raise InputError(f"a K-way cut is made from the pixels; {error}") from error
            log.notes.append(str(error))
    if is_k_way:
        with log.timed("segment"):
            result = dataclasses.replace(result, segmentation=_segment_again(result))
    return result


def _segment_again(result: Result) -> Segmentation:
    assert result.source is not None
    made = result.provenance
    if result.origin.options.edges is not None:
        raise InputError("a K-way cut made with --edges cannot be recut; use `multiseg run`")
    try:
        preset = restore_preset(
            made["preset"], made["method"], made["parameters"], result.segmentation.default_k
        ).limited_to(result.segmentation.facts.get("megapixels"))
    except UsageError as error:
        raise InputError(str(error)) from error
    if preset.weights != made["weights"]:
        raise InputError(f"the weights of preset {preset.name} have changed; use `multiseg run`")
    return preset.segment(result.source.image)
