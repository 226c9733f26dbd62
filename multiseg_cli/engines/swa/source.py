"""What a source of cues gives to the flow."""

from collections.abc import Callable, Mapping
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, NamedTuple

from multiseg_cli.engines.swa.foot import Foot
from multiseg_cli.engines.swa.level import Pyramid
from multiseg_cli.engines.swa.parameters import SwaParameters
from multiseg_cli.image import Image
from multiseg_cli.image.scale import Scale
from multiseg_cli.regions.hierarchy import Hierarchy
from multiseg_cli.regions.segmentation import Segmentation

if TYPE_CHECKING:
    from multiseg_cli.image.windows import LeafStore, Windowed


class Cues(NamedTuple):
    """What was measured on one picture.

    ``working`` is that picture. The pyramid is built on ``foot``, and ``merge`` turns it into a
    hierarchy. ``facts`` are for the record.
    With ``has_objects``, the regions are things to count, and the rest of the picture is ground.
    """

    working: Image
    foot: Foot
    merge: Callable[[Pyramid], Hierarchy]
    facts: Mapping[str, Any] = MappingProxyType({})
    has_objects: bool = False


class Source(NamedTuple):
    """A way to measure pictures. The record's facts give its ``name``.

    ``reads`` lists the keys and sections that it uses beside the pyramid's, and ``when`` tells a
    user who changed one of them in vain where the source is used.

    With a ``scale``, a large picture is measured in tiles at every octave, and ``viewer`` gives,
    from a sample of it, what to do to each tile first. A source that has its own way with large
    pictures gives ``segment_windows``.
    """

    name: str
    suits: Callable[[Image, SwaParameters], bool]
    measure: Callable[[Image, SwaParameters], Cues]
    reads: tuple[str, ...]
    when: str
    scale: Callable[[SwaParameters], Scale | None] = lambda parameters: None
    viewer: Callable[[Image], Callable[[Image], Image]] = lambda sample: lambda tile: tile
    segment_windows: Callable[["Windowed", SwaParameters, "LeafStore"], Segmentation] | None = None
