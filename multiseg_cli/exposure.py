"""The one rule that maps any depth and range to the working range [0, 1].

The range runs from the darkest to the brightest 2×2 block, so an offset or a hot pixel changes
nothing. It is then widened about its middle until neither noise nor an integer step is large in it.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from multiseg_cli.arrays import Floats, Mask
from multiseg_cli.kernels import kernel

LEAST_STEPS = 32
LEAST_NOISE_DEVIATIONS = 14
# Values land on this grid, so that one picture saved at several depths gives the same channels.
GRID = 4096
NOISE_SAMPLES = 4096
MEDIAN_OF_HALF_NORMAL = 0.6745


def expose(
    planes: NDArray[Any], valid: Mask, *, together: bool, value_range: tuple[float, float] | None
) -> tuple[Floats, tuple[tuple[float, float], ...]]:
    """Return (C, H, W) working channels and each one's source range.

    Colour channels are mapped ``together``, which keeps hues; other bands have their own units.
    """
    channels, origin = _as_float32(planes, valid)
    step = 1.0 if planes.dtype.kind in "ui" else 0.0
    ranges: list[tuple[float, float]] = []
    for group in [channels] if together else np.split(channels, len(channels)):
        if value_range is None:
            low, high = _working_range(group, valid, step)
        else:
            low, high = value_range[0] - origin, value_range[1] - origin
        _map_to_grid(group.reshape(len(group), -1), valid.reshape(-1), low, high)
        ranges += [(low + origin, high + origin)] * len(group)
    return channels, tuple(ranges)


def _as_float32(planes: NDArray[Any], valid: Mask) -> tuple[Floats, float]:
    """Copy to float32. Wide types first lose a typical value, or an offset would eat the digits."""
    channels = np.empty(planes.shape, np.float32)
    if np.can_cast(planes.dtype, np.float32) or not valid.any():
        channels[...] = planes
        return channels, 0.0
    values = planes[0][valid]
    origin = float(np.median(values[:: max(1, len(values) // NOISE_SAMPLES)]))
    with np.errstate(over="ignore"):
        np.subtract(planes, origin, out=channels, dtype=np.float64, casting="unsafe")
    return channels, origin


def _working_range(planes: Floats, valid: Mask, step: float) -> tuple[float, float]:
    low, high = _block_extremes(planes, valid)
    if not high > low:  # Too thin for a 2×2 block, or all detail is one pixel wide.
        values = planes[:, valid]
        low, high = (float(values.min()), float(values.max())) if values.size else (0.0, 0.0)
    noise = _noise_deviation(planes, valid)
    span = max(high - low, LEAST_STEPS * step, LEAST_NOISE_DEVIATIONS * noise) or 1.0
    return (low + high - span) / 2, (low + high + span) / 2


def _noise_deviation(planes: Floats, valid: Mask) -> float:
    """Estimate the noise from the mixed difference of 2×2 blocks, which flat edges do not move."""
    stride = int(np.sqrt(valid.size / NOISE_SAMPLES)) | 1
    ends = (np.s_[:-1:stride], np.s_[1::stride])
    corners = [(rows, columns) for rows in ends for columns in ends]
    whole = np.logical_and.reduce([valid[corner] for corner in corners])
    if not whole.any():
        return 0.0
    a, b, c, d = (planes[:, *corner][:, whole].astype(np.float64) for corner in corners)
    mixed = np.abs(a - b - c + d).reshape(-1)
    middle = len(mixed) // 2
    return float(np.partition(mixed, middle)[middle]) / 2 / MEDIAN_OF_HALF_NORMAL


@kernel
def _block_extremes(planes: Floats, valid: Mask) -> tuple[float, float]:
    """The least value that a whole 2×2 block stays under, and the greatest that one stays over."""
    width = valid.shape[1]
    lows = np.full(width, np.inf, np.float32)
    highs = np.full(width, -np.inf, np.float32)
    for plane in planes:
        for y in range(valid.shape[0] - 1):
            upper, lower, upper_valid, lower_valid = plane[y], plane[y + 1], valid[y], valid[y + 1]
            for x in range(width - 1):
                whole = upper_valid[x] & upper_valid[x + 1] & lower_valid[x] & lower_valid[x + 1]
                most = max(max(upper[x], upper[x + 1]), max(lower[x], lower[x + 1]))
                least = min(min(upper[x], upper[x + 1]), min(lower[x], lower[x + 1]))
                lows[x] = min(lows[x], most if whole else np.float32(np.inf))
                highs[x] = max(highs[x], least if whole else np.float32(-np.inf))
    low, high = np.inf, -np.inf
    for x in range(width):
        low, high = min(low, lows[x]), max(high, highs[x])
    return low, high


@kernel
def _map_to_grid(planes: Floats, valid: Mask, low: float, high: float) -> None:
    scale = GRID / (high - low)
    for plane in planes:
        for i in range(len(plane)):
            # Rounding just off one half keeps 8-bit ratios clear of ties.
            level = min(max(np.floor((plane[i] - low) * scale + 0.501), 0.0), GRID)
            plane[i] = level / GRID if valid[i] else 0.0
