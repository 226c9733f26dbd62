"""The texture cue: how rough each place is, and which way its grain runs."""

import numpy as np

from multiseg_cli.arrays import Floats
from multiseg_cli.kernels import kernel

DIAGONAL = 0.8  # A diagonal step is longer, so its difference counts for less.


def roughness(planes: Floats) -> Floats:
    """(1, H, W): the mean over four directions of √|difference|. The root tames strong edges."""
    return _mix_differences(planes, np.full((1, 4), 0.25, np.float32))


def grain(planes: Floats) -> Floats:
    """(2, H, W): across less down, and one diagonal less the other."""
    return _mix_differences(planes, np.array([[1, -1, 0, 0], [0, 0, 1, -1]], np.float32))


def _mix_differences(planes: Floats, mixes: Floats) -> Floats:
    padded = np.pad(planes, ((0, 0), (0, 1), (1, 1)), mode="edge")
    return _mix(padded, mixes / np.float32(len(planes)))


@kernel
def _mix(padded: Floats, mixes: Floats) -> Floats:
    height, width = padded.shape[1] - 1, padded.shape[2] - 2
    result = np.zeros((len(mixes), height, width), np.float32)
    for output in range(len(mixes)):
        a, b, c, d = mixes[output]
        for channel in range(len(padded)):
            for y in range(height):
                row, below, total = padded[channel, y], padded[channel, y + 1], result[output, y]
                for x in range(width):
                    here = row[x + 1]
                    across, down = (
                        np.sqrt(abs(row[x + 2] - here)),
                        np.sqrt(abs(below[x + 1] - here)),
                    )
                    falling = np.sqrt(np.float32(DIAGONAL) * abs(below[x + 2] - here))
                    rising = np.sqrt(np.float32(DIAGONAL) * abs(below[x] - here))
                    total[x] += a * across + b * down + c * falling + d * rising
    return result
