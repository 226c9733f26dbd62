"""What an engine is given: float32 channels in the working range, and a valid mask."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from multiseg_cli.arrays import Floats, Mask
from multiseg_cli.errors import InputError
from multiseg_cli.image.exposure import expose

FILL_VALUE = np.float32(1e38)  # Rasters mark missing data with the largest float, often undeclared.
GLANCE = 64  # One row in so many shows that most colour pictures are not grey.


@dataclass(frozen=True)
class Image:
    """One upright frame.

    ``channels`` is (C, H, W) in [0, 1] and 0 where not ``valid``. ``is_colour`` says that the
    channels are red, green and blue. ``ranges`` holds, per channel, the source values at 0 and 1
    on the line that maps its content. ``edges`` is another detector's (H, W) boundary map in
    [0, 1], if the user gave one. ``notes`` are lines for the user about how it was read.
    """

    channels: Floats
    valid: Mask
    is_colour: bool
    ranges: tuple[tuple[float, float], ...] = ()
    edges: Floats | None = None
    notes: tuple[str, ...] = ()

    @property
    def shape(self) -> tuple[int, int]:
        return self.valid.shape[0], self.valid.shape[1]

    @classmethod
    def from_array(
        cls,
        pixels: NDArray[Any],
        *,
        valid: Mask | None = None,
        is_colour: bool | None = None,
        value_range: tuple[float, float] | None = None,
        edges: Floats | None = None,
        notes: tuple[str, ...] = (),
    ) -> "Image":
        """Map (H, W) or (H, W, C) values of any depth to the working range.

        NaN and infinite pixels are masked. Three channels are RGB unless ``is_colour`` is False,
        and channels that are all equal are one grey channel.
        """
        if pixels.ndim not in (2, 3) or pixels.size == 0 or pixels.dtype.kind not in "buif":
            raise InputError(
                f"expected numbers of shape (H, W) or (H, W, C), got {pixels.dtype} {pixels.shape}"
            )
        planes = np.moveaxis(np.atleast_3d(pixels), 2, 0)
        for name, layer in (("mask", valid), ("boundary map", edges)):
            if layer is not None and layer.shape != planes.shape[1:]:
                raise InputError(f"the {name} is {layer.shape}, the image {planes.shape[1:]}")
        valid = np.ones(planes.shape[1:], bool) if valid is None else valid.astype(bool, order="C")
        if pixels.dtype.kind == "f":
            for plane in planes:
                valid &= np.abs(plane) < FILL_VALUE
        if _are_equal(planes[:, ::GLANCE], valid[::GLANCE]) and _are_equal(planes, valid):
            planes = planes[:1]
        is_colour = len(planes) == 3 and is_colour is not False
        exposure = expose(planes, valid, together=is_colour, value_range=value_range)
        return cls(
            exposure.channels, valid, is_colour, exposure.ranges, edges, (*notes, *exposure.notes)
        )


def _are_equal(planes: NDArray[Any], valid: Mask) -> bool:
    return not any(np.any(plane != planes[0], where=valid) for plane in planes[1:])
