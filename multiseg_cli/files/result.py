"""What a writer is given."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, TypeVar

from multiseg_cli.arrays import Ints, Mask
from multiseg_cli.errors import InputError
from multiseg_cli.files.source import Metadata, Origin, Source
from multiseg_cli.regions.segmentation import Segmentation

DUMP_FORMAT = 2  # Format 1 has no objects, ground or volumes.
SUMMARY_PREFIX = "summary/"  # In a dump, before the names of the engine's own arrays.

Part = TypeVar("Part")


@dataclass(frozen=True)
class Result:
    """One segmented frame or volume, fresh from an engine or read from a pyramid dump.

    ``name`` fills a table's ``image`` column, and ``provenance`` holds JSON values that a dump
    keeps. Kinds that need pixels need ``source``, and those that depend on the cut need ``labels``:
    add them with ``dataclasses.replace``. Polygons lose detail finer than ``simplify`` pixels.
    With ``has_classes``, the labels are classes that the user named, and class 1 is the subject.
    For a picture on disk, which has only the ``WINDOWED_KINDS``, the arrays are ``Raster``s.
    """

    name: str
    segmentation: Segmentation
    valid: Mask
    origin: Origin
    metadata: Metadata
    provenance: dict[str, Any] = field(default_factory=dict)
    source: Source | None = None
    labels: Ints | None = None
    simplify: float = 0
    has_classes: bool = False

    @classmethod
    def of(
        cls, source: Source, segmentation: Segmentation, *, name: str, provenance: dict[str, Any]
    ) -> "Result":
        valid: Any = (source.stack or source.stored or source.image).valid
        segmentation = replace(segmentation, notes=source.notes + segmentation.notes)
        return cls(name, segmentation, valid, source.origin, source.metadata, provenance, source)


def required(part: Part | None, name: str) -> Part:
    if part is None:
        raise InputError(f"this output needs the {name}, which the result does not have")
    return part


def with_extension(stem: Path, extension: str) -> Path:
    """Unlike ``with_suffix``, keep any dots that the stem has."""
    return stem.with_name(stem.name + extension)


def as_json(value: Any) -> Any:
    """What to write for an array, a numpy number or a path."""
    return value.tolist() if hasattr(value, "tolist") else str(value)
