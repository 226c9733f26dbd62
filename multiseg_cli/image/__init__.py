"""What an engine is given: float32 channels in the working range, and a valid mask."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from multiseg_cli.arrays import Floats, Mask
from multiseg_cli.errors import InputError
from multiseg_cli.image.exposure import find_exposure
from multiseg_cli.image.rasters import Array, strip_rows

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
        pixels, shape = np.atleast_3d(pixels), pixels.shape[:2]
        for name, layer in (("mask", valid), ("boundary map", edges)):
            if layer is not None and layer.shape != shape:
                raise InputError(f"the {name} is {layer.shape}, the image {shape}")
        valid = np.ones(shape, bool) if valid is None else valid.astype(bool, order="C")
        valid = without_gaps(pixels, valid)
        count, is_colour = count_channels(pixels, valid, is_colour)
        channels = np.empty((count, *shape), np.float32)
        exposure = find_exposure(
            pixels[..., :count], valid, together=is_colour, value_range=value_range, room=channels
        )
        for planes, curve in exposure.groups:
            planes.scan(curve.apply)
        return cls(channels, valid, is_colour, exposure.ranges, edges, (*notes, *exposure.notes))


def without_gaps(pixels: NDArray[Any], valid: Mask) -> Mask:
    """Clear ``valid`` in place wherever one of the (H, W, C) ``pixels`` is no number."""
    if pixels.dtype.kind == "f":
        for plane in pixels.transpose(2, 0, 1):
            valid &= np.abs(plane) < FILL_VALUE
    return valid


def count_channels(pixels: Array, valid: Array, is_colour: bool | None) -> tuple[int, bool]:
    """Channels that are all equal are one. Also return whether they are RGB."""

    def differ(rows: slice) -> bool:
        planes, counts = pixels[rows].transpose(2, 0, 1), valid[rows]
        looks = ((plane, step) for step in (GLANCE, 1) for plane in planes[1:])
        return any(np.any(p[::n] != planes[0, ::n], where=counts[::n]) for p, n in looks)

    count = pixels.shape[2]
    if count > 1 and not any(map(differ, strip_rows(pixels.shape))):
        count = 1
    return count, count == 3 and is_colour is not False
