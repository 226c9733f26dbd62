"""The values inside labelled regions, in any number of dimensions. Row i is label i."""

from typing import NamedTuple

import numpy as np

from multiseg_cli.arrays import Doubles, Ints
from multiseg_cli.image import FILL_VALUE
from multiseg_cli.image.rasters import Array, strips
from multiseg_cli.kernels import kernel

COUNT, FIRST, SUM, SQUARES, LEAST, MOST = range(6)


class Values(NamedTuple):
    """Each is (regions + 1, C), and NaN where a region has no value in a channel."""

    mean: Doubles
    std: Doubles
    min: Doubles
    max: Doubles
    sum: Doubles


def measure_values(labels: Array, count: int, pixels: Array, nodata: float | None = None) -> Values:
    """``pixels`` has the shape of ``labels`` and then C. Missing values are passed over."""
    channels = pixels.shape[-1]
    totals = np.zeros((count + 1, channels, MOST + 1))
    for rows, stored, _ in strips(pixels):
        values = np.array(stored, np.float64, order="C")
        if nodata is not None:
            with np.errstate(over="ignore"):
                values[stored == nodata] = np.nan
        _add_values(labels[rows].reshape(-1), values.reshape(-1, channels), totals)
    totals[totals[..., COUNT] == 0] = np.nan
    counts, first, sums, squares, least, most = np.moveaxis(totals, 2, 0)
    shift = sums / counts
    deviation = np.sqrt(np.maximum(squares / counts - shift**2, 0))
    return Values(first + shift, deviation, least, most, first * counts + sums)


@kernel(borrows=True)
def _add_values(labels: Ints, values: Doubles, totals: Doubles) -> None:
    """Sum about each region's first value, so that an offset costs the deviation no digits."""
    for i in range(len(labels)):
        if labels[i] == 0:
            continue
        for channel in range(values.shape[1]):
            value, total = values[i, channel], totals[labels[i], channel]
            if not abs(value) < FILL_VALUE:
                continue
            if total[COUNT] == 0:
                total[FIRST] = total[LEAST] = total[MOST] = value
            difference = value - total[FIRST]
            total[COUNT] += 1
            total[SUM] += difference
            total[SQUARES] += difference * difference
            total[LEAST], total[MOST] = min(total[LEAST], value), max(total[MOST], value)
