"""What every decoder gives."""

import dataclasses
import functools
from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from multiseg_cli.arrays import Mask
from multiseg_cli.errors import InputError
from multiseg_cli.files.read.guesses import alpha_notes, looks_like_alpha
from multiseg_cli.files.source import Header, Metadata
from multiseg_cli.image.rasters import pointwise


class Wanted(NamedTuple):
    """``indices`` leaves a palette unapplied. Named ``channels`` win over a guess at alpha.

    A decoder that ``has_windows`` keeps the pixels in the ``scratch`` folder, as ``Raster``s.
    """

    indices: bool = False
    channels: tuple[int, ...] | None = None
    scratch: Path | None = None


@dataclass(frozen=True)
class Frame:
    """(H, W, C) values as stored, without alpha. ``orientation`` is the turn still to be made.

    ``holds_position`` says that the file has a position on a map, which GDAL has yet to read.
    """

    pixels: NDArray[Any]
    is_colour: bool
    opaque: Mask | None = None
    nodata: float | None = None
    orientation: int = 1
    is_lossy: bool = False
    metadata: Metadata = field(default_factory=Metadata)
    holds_position: bool = False
    notes: tuple[str, ...] = ()

    def with_alpha(self, band: int) -> "Frame":
        """Turn one band, counted from 0, into the frame's transparency."""
        others = [c for c in range(self.pixels.shape[2]) if c != band]
        pixels = self.pixels[..., :-1] if band == len(others) else self.pixels[..., others]
        opaque = self.pixels[..., band] > 0
        return dataclasses.replace(
            self, pixels=pixels, is_colour=pixels.shape[2] == 3, opaque=opaque
        )

    def guess_alpha(self, band: int, *, is_marked: bool) -> "Frame":
        """The same if the band looks like alpha, with a note of what that masks."""
        if not looks_like_alpha(self.pixels[..., band], is_marked=is_marked):
            return self
        frame = self.with_alpha(band)
        assert frame.opaque is not None
        remedy = "--channels " + ",".join(map(str, range(1, self.pixels.shape[2] + 1)))
        return dataclasses.replace(frame, notes=alpha_notes(frame.opaque, band + 1, remedy))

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
        count = self.pixels.shape[-1]
        for channel in channels:
            if not 1 <= channel <= count:
                raise InputError(f"has no channel {channel}; its channels are 1 to {count}")
        pixels = self.pixels[..., [channel - 1 for channel in channels]]
        return dataclasses.replace(self, pixels=pixels, is_colour=len(channels) == 3)

    @property
    def gap_value(self) -> float | None:
        """Nodata, unless one band can really have that value, as in pure red."""
        is_also_real = self.nodata == 0 or (self.is_colour and self.pixels.dtype.kind == "u")
        return None if is_also_real else self.nodata

    def valid(self) -> Mask | None:
        """Where the frame is neither transparent nor nodata; None if it cannot be either."""
        if self.nodata is None:
            return self.opaque
        combine = np.logical_or if self.gap_value is None else np.logical_and

        def has_data(pixels: NDArray[Any]) -> Mask:
            planes = np.moveaxis(pixels, -1, 0)
            with np.errstate(over="ignore"):
                valid = planes[0] != self.nodata
                for plane in planes[1:]:
                    combine(valid, plane != self.nodata, out=valid)
            return valid

        return both(pointwise(has_data, self.pixels), self.opaque)


def both(mask: Mask, other: Mask | None) -> Mask:
    return mask if other is None else pointwise(np.logical_and, mask, other)


class Decoder(ABC):
    """An open file, of which only the header has been read."""

    header: Header
    gdal_driver: str | None = None  # If GDAL can find a position for files of this format.

    @abstractmethod
    def read(self, index: int, wanted: Wanted) -> Frame:
        """Decode a frame, counted from 0."""

    @functools.cached_property
    def z_and_t(self) -> dict[int, tuple[int, int]]:
        """By frame of a stack, all from 1."""
        stacks = self.header.z_stacks
        return {frame: (z, t) for t, frames in stacks for z, frame in enumerate(frames, 1)}

    def close(self) -> None:  # noqa: B027 (some hold nothing open)
        """Let go of the file."""


def to_rgb(pixels: NDArray[Any], mode: str) -> NDArray[Any]:
    import PIL.Image

    if pixels.itemsize != 1 or pixels.shape[2] != PIL.Image.getmodebands(mode):
        raise InputError(f"only 8-bit {mode} can be read; export it as RGB")
    picture = PIL.Image.frombytes(mode, pixels.shape[1::-1], pixels.tobytes())
    return np.asarray(picture.convert("RGB"))


def _turn(array: NDArray[Any], orientation: int) -> NDArray[Any]:
    if orientation >= 5:
        array = array.swapaxes(0, 1)
    if orientation in (2, 3, 6, 7):
        array = array[:, ::-1]
    return array[::-1] if orientation in (3, 4, 7, 8) else array
