"""How an engine declares its parameters.

A schema is a frozen dataclass without defaults: the numbers live in the presets. A field is a
``bool``, ``int``, ``float``, ``Literal``, ``Path``, ``tuple[X, ...]``, another schema, or a union
of those and ``None``. ``Annotated[float, Between(0, 1)]`` bounds a number, and ``Between`` on a
tuple bounds its length. A ``Path`` names a file, relative to the preset that gives it. A rule
across fields goes in ``__post_init__`` and raises ``ValueError``.
"""

from dataclasses import dataclass
from typing import Annotated


@dataclass(frozen=True)
class Between:
    """Inclusive bounds."""

    low: float
    high: float


Fraction = Annotated[float, Between(0, 1)]
Weight = Annotated[float, Between(0, 1000)]
