"""The jobs of ``multiseg pick``: those of ``run`` or ``cut``, with hints in place of a cut."""

import dataclasses
import functools
from abc import abstractmethod
from collections.abc import Callable, Collection
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any, TypeVar

import numpy as np

from multiseg_cli import __version__
from multiseg_cli.arrays import Ints, Mask
from multiseg_cli.batch.jobs import Job, Outcome, Plan
from multiseg_cli.batch.recutting import RecutJob
from multiseg_cli.batch.request import Cut, Request, Targets
from multiseg_cli.batch.segmenting import SegmentJob
from multiseg_cli.batch.slot import Slot
from multiseg_cli.batch.staging import Log
from multiseg_cli.errors import InputError, UsageError
from multiseg_cli.files.read.digests import file_digest
from multiseg_cli.files.read.folders import find_companion
from multiseg_cli.files.read.images import read_source
from multiseg_cli.files.read.seeds import Colour, read_seeds
from multiseg_cli.files.records import fingerprint
from multiseg_cli.files.result import Result
from multiseg_cli.files.source import DEFAULT_MAX_PIXELS, ReadOptions
from multiseg_cli.regions.picking import OBJECT, REST
from multiseg_cli.regions.segmentation import Segmentation

Place = tuple[int, ...]
Made = TypeVar("Made")


@dataclass(frozen=True)
class Picking(Request):
    """``seeds`` is a file or a folder. Places are (x, y), and the box is (x0, y0, x1, y1)."""

    seeds: Path | None = None
    subject: Colour | None = None
    points: tuple[Place, ...] = ()
    nots: tuple[Place, ...] = ()
    box: Place | None = None
    max_pixels: int = DEFAULT_MAX_PIXELS

    def __post_init__(self) -> None:
        if not (self.seeds or self.points or self.box):
            raise UsageError("say where the object is, with --point, --box or --seeds")
        if self.subject and not self.seeds:
            raise UsageError("--object names a colour in --seeds; give that too")
        for x, y in self.points:
            if (x, y) in self.nots:
                raise UsageError(f"{x},{y} is given as both --point and --not")
            if self.box and not (self.box[0] <= x < self.box[2] and self.box[1] <= y < self.box[3]):
                raise UsageError(f"--point {x},{y} is outside the box")

    @property
    def needs_subject(self) -> bool:
        return bool({"mask", "cutout"} & set(self.kinds))

    def cuts(self, default_k: int | None, default_threshold: float | None) -> list[Cut]:
        hints = {"points": self.points, "nots": self.nots, "box": self.box}
        return [{"hints": hints | {"seeds": self.seeds and str(self.seeds)}}]

    def key(self, cuts: list[Cut]) -> str:
        """The hints are each image's own, and have a key of their own."""
        return fingerprint([__version__, "pick"])

    def targets(self, *, has_objects: bool = False) -> Targets:
        return super().targets()

    def check(self, abilities: Collection[str], giver: str) -> None:
        if "hierarchy" not in abilities:
            raise UsageError(f"{giver} has no hierarchy to pick from")
        super().check(abilities, giver)

    def check_volume(self) -> None:
        raise UsageError("picking is for pictures, and this is a volume")

    def default_folder(self, variant: str) -> Path:
        return super().default_folder(f"{variant}-pick")

    def draw(self, file: Path | None, frame: int | None, valid: Mask) -> tuple[Ints, list[str]]:
        """All the hints as one seed image, and notes. Points go over the box, it over the file."""
        height, width = shape = valid.shape
        outside = f"is outside the picture, which is {width}×{height}"
        seeds, notes = np.zeros(shape, np.int32), list[str]()
        if file is not None:
            options = ReadOptions(max_pixels=self.max_pixels)
            seeds, notes = read_seeds(
                file, frame, options, shape, subject=self.subject, needs_subject=self.needs_subject
            )
        if self.box:
            x0, y0, x1, y1 = self.box
            if x1 > width or y1 > height:
                raise InputError(f"part of --box {x0},{y0},{x1},{y1} {outside}")
            seeds[:y0] = seeds[y1:] = seeds[:, :x0] = seeds[:, x1:] = REST
        for option, places, value in ("--point", self.points, OBJECT), ("--not", self.nots, REST):
            for x, y in places:
                if x >= width or y >= height:
                    raise InputError(f"{option} {x},{y} {outside}; give X,Y from 0,0 at top left")
                if value == OBJECT and not valid[y, x]:
                    raise InputError(f"{option} {x},{y} is on a masked pixel")
                seeds[y, x] = value
        if not seeds.any():
            if self.box:
                raise InputError("the box is the whole picture; draw it closer, or add a --point")
            raise InputError(f"the seed image {file} is blank")
        return seeds, notes


@dataclass(frozen=True, kw_only=True)
class _Picked(Segmentation):
    """A segmentation whose one cut is the classes that were picked."""

    picked: Ints

    def cut(self, *_: Any, **__: Any) -> Ints:
        return self.picked


class _Hinted(Job):
    @abstractmethod
    def _canvas(self, plan: Plan) -> tuple[int | None, Mask]:
        """The frame and the unmasked pixels, without segmenting."""

    def _checked_plan(self) -> Plan:
        plan, request = super()._checked_plan(), self.request
        assert isinstance(request, Picking)
        file = request.seeds and find_companion(request.seeds, PurePosixPath(self.item.relative))
        painted = file and [file_digest(file), request.subject, request.needs_subject]
        key = fingerprint([painted, sorted(request.points), sorted(request.nots), request.box])
        draw = functools.cache(lambda: request.draw(file, *self._canvas(plan)))
        earlier = Slot(plan.folder, self.stem).record
        if earlier and earlier.digest == plan.digest and earlier.keys.get("hints") != key:
            draw()  # A mistaken hint must not cost the result that is there.
        return dataclasses.replace(
            plan,
            keys=plan.keys | {"hints": key},
            inputs=plan.inputs + ([file] if file else []),
            make=functools.partial(_pick, plan.make, draw, request.needs_subject),
        )

    def _complete(self, slot: Slot, plan: Plan, log: Log) -> Outcome:
        if slot.record and slot.record.keys.get("hints") != plan.keys["hints"]:
            # Other hints outdate the same outputs as another cut does.
            slot.record = dataclasses.replace(slot.record, keys=slot.record.keys | {"cut": ""})
        return super()._complete(slot, plan, log)


@dataclass(frozen=True, kw_only=True)
class _PickInImage(_Hinted, SegmentJob):
    def _canvas(self, plan: Plan) -> tuple[int | None, Mask]:
        source = read_source(Path(self.item.path), self.frame, self.recipe.options)
        return self.frame, source.image.valid


@dataclass(frozen=True, kw_only=True)
class _PickInDump(_Hinted, RecutJob):
    def _canvas(self, plan: Plan) -> tuple[int | None, Mask]:
        result = plan.make(False, Log())
        return result.origin.frame, result.valid


def as_picking(job: Job) -> Job:
    return _recast(job, _PickInDump if isinstance(job, RecutJob) else _PickInImage)


def _recast(original: Any, subclass: Callable[..., Made], **more: Any) -> Made:
    values = {field.name: getattr(original, field.name) for field in dataclasses.fields(original)}
    return subclass(**values, **more)


def _pick(
    make: Callable[[bool, Log], Result],
    draw: Callable[[], tuple[Ints, list[str]]],
    needs_subject: bool,
    with_pixels: bool,
    log: Log,
) -> Result:
    with log.timed("read"):  # First, so that nobody waits to hear of a mistaken hint.
        seeds, notes = draw()
    log.notes.extend(notes)
    result = make(with_pixels, log)
    with log.timed("segment"):
        classes = result.segmentation.pick(seeds)
    if needs_subject and not np.any(classes == OBJECT):
        log.notes.insert(0, "found no object; add a --point on it")
    picked = _recast(result.segmentation, _Picked, picked=classes)
    return dataclasses.replace(result, segmentation=picked, has_classes=True)
