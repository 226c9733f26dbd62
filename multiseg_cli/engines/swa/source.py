"""What a source of cues gives to the flow."""

from collections.abc import Callable
from typing import NamedTuple

from multiseg_cli.engines.swa.foot import Foot
from multiseg_cli.engines.swa.level import Pyramid
from multiseg_cli.engines.swa.parameters import SwaParameters
from multiseg_cli.image import Image
from multiseg_cli.regions.hierarchy import Hierarchy


class Cues(NamedTuple):
    """What was measured on one picture.

    ``working`` is the picture at the scale that the source chose. The pyramid is built on ``foot``,
    and ``merge`` then turns it into a hierarchy of the working pixels.
    """

    working: Image
    foot: Foot
    merge: Callable[[Pyramid], Hierarchy]


class Source(NamedTuple):
    """A way to measure pictures. The record's facts give its ``name``."""

    name: str
    suits: Callable[[Image, SwaParameters], bool]
    measure: Callable[[Image, SwaParameters], Cues]
