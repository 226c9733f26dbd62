"""A picture on disk, whose windows are those of the ``Image`` that it would be in memory."""

from dataclasses import dataclass

import numpy as np

from multiseg_cli.image import Image, count_channels
from multiseg_cli.image.exposure import Exposure, find_exposure
from multiseg_cli.image.rasters import Raster


@dataclass(frozen=True)
class StoredImage:
    exposure: Exposure
    valid: Raster
    is_colour: bool

    @classmethod
    def of(
        cls,
        pixels: Raster,
        valid: Raster,
        *,
        is_colour: bool | None = None,
        value_range: tuple[float, float] | None = None,
    ) -> "StoredImage":
        """From (H, W, C) values, of which the ``valid`` ones must be numbers."""
        count, is_colour = count_channels(pixels, valid, is_colour)
        exposure = find_exposure(
            pixels[..., :count], valid, together=is_colour, value_range=value_range
        )
        return cls(exposure, valid, is_colour)

    @property
    def shape(self) -> tuple[int, int]:
        return self.valid.shape[0], self.valid.shape[1]

    def window(self, rows: slice, columns: slice) -> Image:
        groups = []
        for planes, curve in self.exposure.groups:
            values, valid = planes.read(rows, columns)
            curve.apply(values, valid)
            groups.append(values)
        channels = groups[0] if len(groups) == 1 else np.concatenate(groups)
        return Image(
            channels, valid, self.is_colour, self.exposure.ranges, None, self.exposure.notes
        )
