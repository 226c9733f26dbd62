"""Channels in their own units as float32, whether the pixels are in memory or on disk."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from multiseg_cli.arrays import Floats, Mask
from multiseg_cli.image.rasters import Answer, Array, map_strips

ORIGIN_SAMPLES = 4096  # From each strip
ALL = slice(None)


@dataclass(frozen=True)
class Planes:
    """(H, W, C) ``pixels`` less ``origin``. Only ``valid`` ones inside the ``bounds`` count.

    ``held`` is all of them as (C, H, W), if they have been converted already.
    """

    pixels: Array
    valid: Array
    origin: float
    held: Floats | None = None
    bounds: tuple[float, float] | None = None

    @classmethod
    def of(cls, pixels: Array, valid: Array, room: Floats | None = None) -> "Planes":
        """Wide types first lose a typical value, or an offset would eat the digits."""
        is_narrow = np.can_cast(pixels.dtype, np.float32)
        planes = cls(pixels, valid, 0.0 if is_narrow else _typical(pixels[..., 0], valid))
        if room is None:
            return planes
        map_strips(lambda rows: planes._convert(pixels[rows], room[:, rows]), valid.shape)
        return cls(pixels, valid, planes.origin, room)

    def read(self, rows: slice, columns: slice = ALL) -> tuple[Floats, Mask]:
        valid = self.valid[rows, columns]
        if self.held is None:
            values = np.empty((self.pixels.shape[2], *valid.shape), np.float32)
            self._convert(self.pixels[rows, columns], values)
        else:
            values = self.held[:, rows, columns]
        if self.bounds is not None:
            valid = valid & ((values > self.bounds[0]) & (values < self.bounds[1])).all(axis=0)
        return values, valid

    def scan(self, function: Callable[[Floats, Mask], Answer], overlap: int = 0) -> list[Answer]:
        """``function`` of each strip, with ``overlap`` more rows below it."""
        return map_strips(
            lambda rows: function(*self.read(slice(rows.start, rows.stop + overlap))),
            self.valid.shape,
        )

    def between(self, floor: float, ceiling: float) -> "Planes":
        low, high = self.bounds or (floor, ceiling)
        return replace(self, bounds=(max(low, floor), min(high, ceiling)))

    def _convert(self, pixels: NDArray[Any], out: Floats) -> None:
        if np.can_cast(pixels.dtype, np.float32):
            out[...] = pixels.transpose(2, 0, 1)
            return
        with np.errstate(over="ignore"):
            planes = pixels.transpose(2, 0, 1)
            np.subtract(planes, self.origin, out=out, dtype=np.float64, casting="unsafe")


def _typical(plane: Array, valid: Array) -> float:
    """It lies between the extremes if any value does, since either may be a fill."""

    def extremes(rows: slice) -> list[Any]:
        values = plane[rows][valid[rows]]
        return [values.min(), values.max()] if len(values) else []

    def sample(rows: slice) -> NDArray[Any]:
        values = plane[rows]
        between = values[valid[rows] & (values > least) & (values < most)]
        return between[:: max(1, len(between) // ORIGIN_SAMPLES)].copy()

    ends = [end for pair in map_strips(extremes, valid.shape) for end in pair]
    least, most = min(ends, default=0), max(ends, default=0)
    between = np.sort(np.concatenate(map_strips(sample, valid.shape)))
    if len(between):
        return float(between[len(between) // 2])
    return min(float(least), float(most), key=abs)
