"""What every decoder gives."""

import dataclasses
from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from multiseg_cli.arrays import Mask
from multiseg_cli.errors import InputError
from multiseg_cli.files.source import Header, Metadata

# An unnamed last axis longer than this is more likely a width than a list of channels.
MOST_UNNAMED_CHANNELS = 16


@dataclass(frozen=True)
class Frame:
    """(H, W, C) values as stored, without alpha. ``orientation`` is the turn still to be made."""

    pixels: NDArray[Any]
    is_colour: bool
    opaque: Mask | None = None
    nodata: float | None = None
    orientation: int = 1
    is_lossy: bool = False
    metadata: Metadata = field(default_factory=Metadata)

    def upright(self) -> "Frame":
        if self.orientation not in range(2, 9):
            return self
        size = self.metadata.pixel_size
        if size is not None and self.orientation >= 5:
            size = size[1], size[0]
        return dataclasses.replace(
            self,
            pixels=np.ascontiguousarray(_turn(self.pixels, self.orientation)),
            opaque=None if self.opaque is None else _turn(self.opaque, self.orientation),
            orientation=1,
            metadata=dataclasses.replace(
                self.metadata, orientation=int(self.orientation), pixel_size=size
            ),
        )

    def choose(self, channels: tuple[int, ...]) -> "Frame":
        """Keep the channels with these numbers. Three are taken as red, green and blue."""
        count = self.pixels.shape[2]
        for channel in channels:
            if not 1 <= channel <= count:
                raise InputError(f"has no channel {channel}; its channels are 1 to {count}")
        pixels = self.pixels[..., [channel - 1 for channel in channels]]
        return dataclasses.replace(self, pixels=pixels, is_colour=len(channels) == 3)

    def valid(self) -> Mask | None:
        """Where the frame is neither transparent nor nodata; None if it cannot be either."""
        if self.nodata is None:
            return self.opaque
        # Black and white are also real values of one band, as in pure red; −9999 never is.
        is_also_real = self.nodata == 0 or (self.is_colour and self.pixels.dtype.kind == "u")
        combine = np.logical_or if is_also_real else np.logical_and
        planes = np.moveaxis(self.pixels, 2, 0)
        with np.errstate(over="ignore"):
            valid = planes[0] != self.nodata
            for plane in planes[1:]:
                combine(valid, plane != self.nodata, out=valid)
        return valid if self.opaque is None else valid & self.opaque


class Decoder(ABC):
    """An open file, of which only the header has been read."""

    header: Header

    @abstractmethod
    def read(self, index: int, *, indices: bool) -> Frame:
        """Decode a frame, counted from 0. ``indices`` leaves a palette unapplied."""

    @abstractmethod
    def close(self) -> None: ...

    def __del__(self) -> None:
        if hasattr(self, "header"):
            self.close()


def _turn(array: NDArray[Any], orientation: int) -> NDArray[Any]:
    if orientation >= 5:
        array = array.swapaxes(0, 1)
    if orientation in (2, 3, 6, 7):
        array = array[:, ::-1]
    return array[::-1] if orientation in (3, 4, 7, 8) else array
