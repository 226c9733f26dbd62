"""Units of length, and pixel sizes as people write them."""

import math
import re
import unicodedata
from typing import NamedTuple

METRES = {"km": 1e3, "m": 1, "cm": 1e-2, "mm": 1e-3, "um": 1e-6, "nm": 1e-9, "pm": 1e-12}
LENGTHS = METRES | {"Å": 1e-10, "in": 0.0254, "ft": 0.3048}
PIXEL_SIZE_FORMS = "X, X,Y or X,Y,Z above 0 and then a unit, as in 0.5um"
_PREFIXES = {
    "kilo": "k",
    "": "",
    "centi": "c",
    "milli": "m",
    "micro": "u",
    "nano": "n",
    "pico": "p",
}
_SPELLINGS = {
    **{long + end: f"{short}m" for long, short in _PREFIXES.items() for end in ("metre", "meter")},
    **dict.fromkeys(["μm", "\\u00b5m", "\\xb5m", "micron"], "um"),
    **dict.fromkeys(["å", "\\u00c5", "a", "angstrom", "ångström"], "Å"),
    **{"inch": "in", "inche": "in", "foot": "ft", "feet": "ft"},
}


class PixelSize(NamedTuple):
    """``depth`` is the step from one slice to the next."""

    width: float
    height: float
    depth: float | None
    unit: str


def unit_name(text: str) -> str:
    """The usual symbol, such as um for microns. A unit that is not known stays as it is."""
    word = unicodedata.normalize("NFKC", text).strip().lower()
    return _SPELLINGS.get(word.removesuffix("s"), text)


def convert(length: float, unit: str, wanted: str) -> float | None:
    """None if one of two different units is not known."""
    unit, wanted = unit_name(unit), unit_name(wanted)
    if unit == wanted:
        return length
    return length * LENGTHS[unit] / LENGTHS[wanted] if {unit, wanted} <= LENGTHS.keys() else None


def parse_pixel_size(text: str) -> PixelSize:
    """Read X, or X,Y or X,Y,Z, and then one unit. Anything else is a ValueError."""
    parts = re.fullmatch(r"(.*[\d.])\s*(\D+?)(?:/(?:px|pixel))?\s*", text)
    if parts is None or (unit := unit_name(parts[2])) not in LENGTHS:
        raise ValueError(text)
    sides = [float(side) for side in parts[1].split(",")]
    if len(sides) > 3 or not all(0 < side * side < math.inf and side > 0 for side in sides):
        raise ValueError(text)
    width, height, depth = sides[0], sides[:2][-1], sides[2] if len(sides) == 3 else None
    return PixelSize(width, height, depth, unit)
