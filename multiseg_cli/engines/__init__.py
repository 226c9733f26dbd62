"""The engine protocol and its registry."""

from collections.abc import Callable
from dataclasses import dataclass
from importlib.metadata import entry_points
from typing import TYPE_CHECKING, Any, Generic, Literal, TypeVar

from multiseg_cli.errors import UsageError

if TYPE_CHECKING:
    from multiseg_cli.image import Image
    from multiseg_cli.regions.segmentation import Segmentation

ENTRY_POINT_GROUP = "multiseg.engines"

Parameters = TypeVar("Parameters")
Ability = Literal["hierarchy", "levels", "salient", "edges"]


@dataclass(frozen=True)
class Engine(Generic[Parameters]):
    """A parameter schema plus one function.

    ``parameters`` is a frozen dataclass (see :mod:`multiseg_cli.schema`). ``abilities`` says,
    before any work, which optional parts a segmentation has and whether ``Image.edges`` is used.
    """

    parameters: type[Parameters]
    segment: Callable[["Image", Parameters], "Segmentation"]
    abilities: Callable[[Parameters], set[Ability]] = lambda parameters: {"hierarchy"}


def engine_names() -> list[str]:
    return sorted(entry_points(group=ENTRY_POINT_GROUP).names)


def load_engine(name: str) -> Engine[Any]:
    for entry_point in entry_points(group=ENTRY_POINT_GROUP, name=name):
        return entry_point.load()
    raise UsageError(f"unknown method {name!r}; choose from {', '.join(engine_names())}")
