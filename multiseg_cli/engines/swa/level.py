"""The pyramid and its levels."""

from dataclasses import dataclass

import numpy as np

from multiseg_cli.arrays import Doubles, Floats, Ints
from multiseg_cli.engines.swa.graph import LEAST_WEIGHT, Sparse
from multiseg_cli.engines.swa.measurements import Measurements


@dataclass(frozen=True)
class Level:
    """``cut`` and ``internal`` are each aggregate's E and N (eq. 2 and 3).

    ``interpolation`` is P, with a row for each node of the level below; level 0's is empty.
    """

    graph: Sparse
    cut: Floats
    internal: Floats
    interpolation: Sparse
    measurements: Measurements

    def __len__(self) -> int:
        return len(self.cut)

    def gamma(self, exponent: float) -> Doubles:
        """Γ = E / N^β (eq. 4): the smaller, the more salient."""
        cut, internal = (
            np.maximum(v, LEAST_WEIGHT, dtype=float) for v in (self.cut, self.internal)
        )
        return cut / internal**exponent


@dataclass(frozen=True)
class Pyramid:
    """``nodes`` is each pixel's node at level 0 plus one, and 0 where masked.

    ``joined`` (n, 2) holds the flat indices of pixels whose aggregates meet behind an occluder.
    """

    nodes: Ints
    levels: list[Level]
    joined: Ints
