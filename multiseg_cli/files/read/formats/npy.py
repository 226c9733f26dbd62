"""NumPy arrays: (H, W), (H, W, C), or (N, H, W, C) for a stack."""

from pathlib import Path

import numpy as np

from multiseg_cli.errors import InputError
from multiseg_cli.files.read.formats.decoder import MOST_UNNAMED_CHANNELS, Decoder, Frame
from multiseg_cli.files.source import Header


class NpyDecoder(Decoder):
    def __init__(self, path: Path) -> None:
        array = np.load(path, mmap_mode="r", allow_pickle=False)
        if array.dtype.kind not in "buif":
            raise InputError(f"an array of {array.dtype} is not an image")
        if not _is_unambiguous(array.shape):
            raise InputError(
                f"cannot tell frames from channels in an array of shape {array.shape}; "
                "save it as (frames, height, width, channels), with 1 for an axis it lacks"
            )
        self._frames = array if array.ndim == 4 else np.atleast_3d(array)[np.newaxis]
        frames, height, width, channels = self._frames.shape
        self.header = Header(height, width, channels, frames)

    def read(self, index: int, *, indices: bool) -> Frame:
        pixels = np.array(self._frames[index], self._frames.dtype.newbyteorder("="), order="C")
        return Frame(pixels, is_colour=pixels.shape[2] == 3)

    def close(self) -> None:
        self._frames = np.empty(0)


def _is_unambiguous(shape: tuple[int, ...]) -> bool:
    if len(shape) == 3:
        return shape[2] <= 4 or shape[2] <= min(MOST_UNNAMED_CHANNELS, shape[0] - 1)
    if len(shape) == 4:
        return shape[3] <= MOST_UNNAMED_CHANNELS or shape[1] > MOST_UNNAMED_CHANNELS
    return len(shape) == 2
