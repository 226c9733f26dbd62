"""Gradient magnitudes."""

import numpy as np

from multiseg_cli.arrays import Floats
from multiseg_cli.kernels import kernel


def gradient_magnitude(planes: Floats) -> Floats:
    """(H, W): the norm of the central differences of all (C, H, W) planes, per pixel."""
    result = np.zeros(planes.shape[1:], np.float32)
    _measure_gradient(planes, result)
    return result


@kernel(reorder=True, borrows=True)
def _measure_gradient(planes: Floats, result: Floats) -> None:
    count, height, width = planes.shape
    for y in range(height):
        squares = result[y]
        for c in range(count):
            above, row, below = (
                planes[c, max(y - 1, 0)],
                planes[c, y],
                planes[c, min(y + 1, height - 1)],
            )
            for x in range(width):
                squares[x] += (below[x] - above[x]) ** 2
            for x in range(width - 2):
                squares[x + 1] += (row[x + 2] - row[x]) ** 2
            squares[0] += (row[min(1, width - 1)] - row[0]) ** 2
            squares[-1] += (row[-1] - row[max(width - 2, 0)]) ** 2
        for x in range(width):
            squares[x] = np.float32(0.5) * np.sqrt(squares[x])
