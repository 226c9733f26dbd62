"""The engine protocol and its registry."""

from collections.abc import Callable
from dataclasses import dataclass
from importlib.metadata import entry_points
from typing import TYPE_CHECKING, Any, Generic, Literal, TypeVar

from multiseg_cli.errors import UsageError

if TYPE_CHECKING:
    from multiseg_cli.image import Image
    from multiseg_cli.image.stack import Stack
    from multiseg_cli.image.windows import LeafStore, Windowed
    from multiseg_cli.regions.segmentation import Segmentation

ENTRY_POINT_GROUP = "multiseg.engines"

Parameters = TypeVar("Parameters")
Ability = Literal["hierarchy", "levels", "salient", "edges"]


def is_under(key: str, *sections: str) -> bool:
    """Whether a dotted key is one of these, or lies inside one."""
    return any(f"{key}.".startswith(f"{section}.") for section in sections)


@dataclass(frozen=True)
class Change(Generic[Parameters]):
    """A dotted ``key`` that the user changed, and the ``result`` that ``parameters`` gave.

    ``undone`` is the same parameters with only that key put back.
    """

    key: str
    parameters: Parameters
    undone: Parameters
    image: "Image"
    result: "Segmentation"

    @property
    def both(self) -> tuple[Parameters, Parameters]:
        return self.parameters, self.undone

    @property
    def is_tiled(self) -> bool:
        """Whether the result has many pyramids or graphs, so that no one of them tells of all."""
        return "octaves" in self.result.facts

    def is_under(self, *sections: str) -> bool:
        return is_under(self.key, *sections)

    def always(self, holds: Callable[[Parameters], object]) -> bool:
        """Whether something holds with the change and without it."""
        return all(map(holds, self.both))

    def keeps(self, outcome: Callable[[Parameters], object]) -> bool:
        """Whether something comes out the same with the change and without it."""
        return outcome(self.parameters) == outcome(self.undone)


@dataclass(frozen=True)
class Engine(Generic[Parameters]):
    """A parameter schema plus one function.

    ``parameters`` is a frozen dataclass (see :mod:`multiseg_cli.schema`). ``abilities`` says,
    before any work, which optional parts a segmentation has and whether ``Image.edges`` is used.
    ``why_inert`` ends the sentence "changing KEY has no effect …", where that is so.
    ``segment_stack`` is for an engine that has its own way with a volume. Where it gives None, each
    slice is segmented, and their hierarchies are joined. ``prepare`` runs before a batch, and
    raises ``UsageError`` if this machine lacks something that the parameters need.

    ``segment_windows`` is for pictures larger than memory, where ``takes_windows`` says so.
    ``--megapixels`` shrinks the picture for the engine, and ``zoomed`` then scales any lengths in
    the parameters. An engine that has a limit of its own gives parameters from ``capped`` instead.
    """

    parameters: type[Parameters]
    segment: Callable[["Image", Parameters], "Segmentation"]
    abilities: Callable[[Parameters], set[Ability]] = lambda parameters: {"hierarchy"}
    why_inert: Callable[[Change[Parameters]], str | None] = lambda change: None
    segment_stack: Callable[["Stack", Parameters], "Segmentation | None"] = lambda *_: None
    prepare: Callable[[Parameters], None] = lambda parameters: None
    takes_windows: Callable[[Parameters], bool] = lambda parameters: False
    segment_windows: Callable[["Windowed", Parameters, "LeafStore"], "Segmentation"] | None = None
    zoomed: Callable[[Parameters, float], Parameters] = lambda parameters, zoom: parameters
    capped: Callable[[Parameters, float], Parameters | None] = lambda parameters, pixels: None


def engine_names() -> list[str]:
    return sorted(entry_points(group=ENTRY_POINT_GROUP).names)


def load_engine(name: str) -> Engine[Any]:
    for entry_point in entry_points(group=ENTRY_POINT_GROUP, name=name):
        return entry_point.load()
    raise UsageError(f"unknown method {name!r}; choose from {', '.join(engine_names())}")
