"""The one rule that maps any depth and range to the working range [0, 1].

The range runs from the darkest to the brightest 2×2 block, so an offset or a hot pixel changes
nothing. It is then widened about its middle until neither noise nor one step is large in it.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from multiseg_cli.arrays import Doubles, Floats, Mask
from multiseg_cli.kernels import kernel

LEAST_STEPS = 32
LEAST_NOISE_DEVIATIONS = 14
# Values land on this grid, so that one picture saved at several depths gives the same channels.
GRID = 4096
SAMPLES = 4096
# The rarest values are left out if they lie this many times the others' range beyond it.
RARE_SHARE, OUTLYING = 0.002, 4
MEDIAN_OF_HALF_NORMAL = 0.6745


def expose(
    planes: NDArray[Any], valid: Mask, *, together: bool, value_range: tuple[float, float] | None
) -> tuple[Floats, tuple[tuple[float, float], ...]]:
    """Return (C, H, W) working channels and each one's source range.

    Colour channels are mapped ``together``, which keeps hues; other bands have their own units.
    """
    channels, origin = _as_float32(planes, valid)
    ranges: list[tuple[float, float]] = []
    for group in [channels] if together else np.split(channels, len(channels)):
        if value_range is None:
            low, high = _working_range(group, valid, origin, planes.dtype.kind)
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
    origin = float(np.median(values[:: max(1, len(values) // SAMPLES)]))
    with np.errstate(over="ignore"):
        np.subtract(planes, origin, out=channels, dtype=np.float64, casting="unsafe")
    return channels, origin


def _working_range(planes: Floats, valid: Mask, origin: float, kind: str) -> tuple[float, float]:
    low, high = _block_extremes(planes, valid)
    blocks = _sample_blocks(planes, valid)
    sample, noise = (blocks[0], _noise_deviation(blocks)) if blocks.size else (planes[:, valid], 0)
    if not sample.size:
        return 0.0, 1.0
    if not high > low:  # Too thin for a 2×2 block, or all detail is one pixel wide.
        low, high = float(planes[:, valid].min()), float(planes[:, valid].max())
    sample = np.sort(sample, axis=None).astype(np.float64)
    least = max(LEAST_STEPS * _step(sample + origin, kind), LEAST_NOISE_DEVIATIONS * noise)
    rare = int(np.ceil(RARE_SHARE * (len(sample) - 1)))
    bulk_low, bulk_high = sample[rare], sample[-1 - rare]
    if (bulk := bulk_high - bulk_low) > least:  # On mere noise, the rare values are the objects.
        low = bulk_low if bulk_low - low > OUTLYING * bulk else low
        high = bulk_high if high - bulk_high > OUTLYING * bulk else high
    span = max(high - low, least) or 1.0
    return float(low + high - span) / 2, float(low + high + span) / 2


def _step(sample: Doubles, kind: str) -> float:
    """The unit that the values come in. Eight bits keep theirs when resaved as 16 or as floats."""
    if kind == "f" and sample[0] >= -1e-6 and sample[-1] <= 1 + 1e-6:
        units = [1 / 255]
    else:
        units = {"f": [1.0], "u": [257.0, 1.0], "i": [1.0]}.get(kind, [])
    for unit in units:
        steps = sample / unit
        if np.abs(steps - np.rint(steps)).max() < 1e-3 and (unit != 257 or sample[-1] > 0):
            return unit
    return 0.0


def _sample_blocks(planes: Floats, valid: Mask) -> Floats:
    """(4, C, n): the corners of valid 2×2 blocks, evenly spread."""
    stride = int(np.sqrt(valid.size / SAMPLES)) | 1
    ends = (np.s_[:-1:stride], np.s_[1::stride])
    corners = [(rows, columns) for rows in ends for columns in ends]
    whole = np.logical_and.reduce([valid[corner] for corner in corners]).reshape(-1)
    blocks = np.stack([planes[:, *corner] for corner in corners])
    return blocks.reshape(4, len(planes), len(whole)).compress(whole, axis=2)


def _noise_deviation(blocks: Floats) -> float:
    """From the blocks' mixed difference, which neither slopes nor straight edges move."""
    a, b, c, d = blocks
    mixed = np.sort(np.abs((a - b) - (c - d)), axis=None)
    return float(mixed[len(mixed) // 2]) / 2 / MEDIAN_OF_HALF_NORMAL


@kernel
def _block_extremes(planes: Floats, valid: Mask) -> tuple[float, float]:
    """The least value that a whole 2×2 block stays under, and the greatest that one stays over."""
    width = valid.shape[1]
    lows = np.full(width, np.inf, np.float32)
    highs = np.full(width, -np.inf, np.float32)
    for c in range(len(planes)):
        plane = planes[c]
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
    for c in range(len(planes)):
        plane = planes[c]
        for i in range(len(plane)):
            # Rounding just off one half keeps 8-bit ratios clear of ties.
            level = min(max(np.floor((plane[i] - low) * scale + 0.501), 0.0), GRID)
            plane[i] = level / GRID if valid[i] else 0.0
