"""How an engine declares its parameters.

A schema is a frozen dataclass without defaults: the numbers live in the presets. A field is a
``bool``, ``int``, ``float``, ``Literal``, ``Path``, ``tuple[X, ...]``, another schema, or a union
of those and ``None``. ``Annotated[float, Between(0, 1)]`` bounds a number, and ``Between`` on a
tuple bounds its length. A ``Path`` names a file, relative to the preset that gives it. A rule
across fields goes in ``__post_init__`` and raises ``ValueError``.

A key that came after presets were first saved is marked ``Annotated[X, Added(value)]``.
"""

from dataclasses import dataclass
from typing import Annotated, Any


@dataclass(frozen=True)
class Between:
    """Inclusive bounds."""

    low: float
    high: float


@dataclass(frozen=True)
class Added:
    """Marks a key that older presets and dumps lack. They get ``value``, as a preset would give it.

    It must be the value that behaves as the engine did before the key existed.
    """

    value: Any


Fraction = Annotated[float, Between(0, 1)]
Weight = Annotated[float, Between(0, 1000)]
