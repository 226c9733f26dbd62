"""What a source of cues gives to the flow."""

from collections.abc import Callable, Mapping
from types import MappingProxyType
from typing import Any, NamedTuple

from multiseg_cli.engines.swa.foot import Foot
from multiseg_cli.engines.swa.level import Pyramid
from multiseg_cli.engines.swa.parameters import SwaParameters
from multiseg_cli.image import Image
from multiseg_cli.regions.hierarchy import Hierarchy


class Cues(NamedTuple):
    """What was measured on one picture.

    ``working`` is the picture at the scale that the source chose. The pyramid is built on ``foot``,
    and ``merge`` turns it into a hierarchy of the working pixels. ``facts`` are for the record.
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
    """

    name: str
    suits: Callable[[Image, SwaParameters], bool]
    measure: Callable[[Image, SwaParameters], Cues]
    reads: tuple[str, ...]
    when: str
