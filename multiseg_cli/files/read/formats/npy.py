"""NumPy arrays: (H, W), (H, W, C), or (N, H, W, C) for a stack; for a volume, also (Z, H, W)."""

from pathlib import Path

import numpy as np

from multiseg_cli.errors import InputError
from multiseg_cli.files.read.formats.decoder import Decoder, Frame, Wanted
from multiseg_cli.files.read.guesses import as_frames
from multiseg_cli.files.source import Header, ZStack


class NpyDecoder(Decoder):
    def __init__(self, path: Path, *, volume: bool) -> None:
        array = np.load(path, mmap_mode="r", allow_pickle=False)
        if array.dtype.kind not in "buif":
            raise InputError(f"an array of {array.dtype} is not an image")
        self._frames = as_frames(array, volume=volume)
        frames, height, width, channels = self._frames.shape
        stacks = (ZStack(1, range(1, frames + 1)),) if frames > 1 else ()
        self.header = Header(height, width, channels, frames, stacks)

    def read(self, index: int, wanted: Wanted) -> Frame:
        pixels = np.array(self._frames[index], self._frames.dtype.newbyteorder("="), order="C")
        return Frame(pixels, is_colour=pixels.shape[2] == 3)

    def close(self) -> None:
        del self._frames
