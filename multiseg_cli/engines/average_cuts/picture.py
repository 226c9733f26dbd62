"""The picture as the filters see it: at the working size and below, with its holes filled."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from multiseg_cli.arrays import Floats, Mask
from multiseg_cli.engines.average_cuts.texture import roughness
from multiseg_cli.image.resample import fill_holes, shrink
from multiseg_cli.image.scale import capped_shape, reduced_shape


@dataclass(frozen=True)
class Picture:
    """(C, H, W) planes, which are Lab where ``is_colour``."""

    planes: Floats
    valid: Mask
    is_colour: bool
    _reduced: dict[int, tuple[Floats, Mask]] = field(default_factory=dict)

    @cached_property
    def roughness(self) -> Floats:
        return roughness(self.tones(1))

    def tones(self, reduction: int) -> Floats:
        """Lightness, or each band of a picture that is not in colour, in [0, 1]."""
        planes, _ = self.reduced(reduction)
        if self.is_colour or len(planes) == 1:
            return planes[:1]
        return planes * np.float32(np.sqrt(len(planes)))

    def within(self, most_pixels: int) -> "Picture":
        shape = capped_shape(self.valid.shape, most_pixels)
        if shape == self.valid.shape:
            return self
        return Picture(*shrink(self.planes, self.valid, shape), self.is_colour)

    def reduced(self, reduction: int) -> tuple[Floats, Mask]:
        """The planes so many times smaller, with holes filled, and where they are valid."""
        if reduction not in self._reduced:
            planes, valid = self.planes, self.valid
            if reduction > 1:
                planes, valid = shrink(planes, valid, reduced_shape(valid.shape, reduction))
            self._reduced[reduction] = fill_holes(planes, valid), valid
        return self._reduced[reduction]
