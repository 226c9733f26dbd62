"""What a few thousand evenly spread 2×2 blocks tell about a picture's values."""

import functools
from dataclasses import dataclass

import numpy as np

from multiseg_cli.arrays import Doubles, Floats, Mask

SAMPLES = 4096
# Where few blocks hold anything but one flat value, the grid is made this much finer.
LEAST_LIVE_BLOCKS, FINER_GRIDS = 256, (1, 4, 16)
MEDIAN_OF_HALF_NORMAL = 0.6745


@dataclass(frozen=True)
class Survey:
    """``corners`` is (4, C, rows, columns), and NaN where a pixel does not count.

    The file's own values are ``origin`` more, and of the numpy ``kind``.
    """

    corners: Doubles
    origin: float
    kind: str

    @classmethod
    def of(cls, planes: Floats, valid: Mask, origin: float, kind: str) -> "Survey":
        for fineness in FINER_GRIDS:
            stride = int(np.sqrt(valid.size / SAMPLES) / fineness) | 1
            ends = [_block_ends(length, stride) for length in valid.shape]
            places = [(rows, columns) for rows in ends[0] for columns in ends[1]]
            corners = np.array([planes[:, *place] for place in places], np.float64)
            counts = np.array([valid[place] for place in places])[:, np.newaxis]
            survey = cls(np.where(counts, corners, np.nan), origin, kind)
            if stride == 1 or len(survey.live_values) >= 4 * LEAST_LIVE_BLOCKS:
                break
        return survey

    def within(self, low: float, high: float) -> "Survey":
        inside = (self.corners >= low) & (self.corners <= high)
        return Survey(np.where(inside, self.corners, np.nan), self.origin, self.kind)

    @functools.cached_property
    def values(self) -> Doubles:
        """In rising order."""
        return _ordered(self.corners)

    @functools.cached_property
    def live_values(self) -> Doubles:
        """Those outside flat blocks, so that a painted area counts only by its rim."""
        is_flat = (self.corners == self.corners[0]).all(axis=0)
        return _ordered(np.where(is_flat, np.nan, self.corners))

    @functools.cached_property
    def noise(self) -> float:
        """The deviation, from the mixed difference that neither slopes nor straight edges move."""
        a, b, c, d = self.corners
        return quantile(_ordered(np.abs((a - b) - (c - d))), 0.5) / 2 / MEDIAN_OF_HALF_NORMAL

    @functools.cached_property
    def step(self) -> float:
        """The unit that the values come in. Eight bits keep theirs when resaved as 16 or floats."""
        values = self.values + self.origin
        if not len(values):
            return 0.0
        if self.kind == "f" and values[0] >= -1e-6 and values[-1] <= 1 + 1e-6:
            units = [1 / 255]
        else:
            units = {"f": [1.0], "u": [257.0, 1.0], "i": [1.0]}.get(self.kind, [])
        for unit in units:
            steps = values / unit
            if np.abs(steps - np.rint(steps)).max() < 1e-3 and (unit != 257 or values[-1] > 0):
                return unit
        return 0.0

    @functools.cached_property
    def jumps(self) -> Doubles:
        """How much each block's mean differs from the next one's, in rising order."""
        means = self.corners.mean(axis=0)
        return _ordered(np.abs(np.concatenate([np.diff(means, axis=i).ravel() for i in (1, 2)])))


def quantile(ordered: Doubles, share: float) -> float:
    return float(ordered[min(int(share * len(ordered)), len(ordered) - 1)]) if len(ordered) else 0.0


def _ordered(values: Doubles) -> Doubles:
    return np.sort(values[~np.isnan(values)])


def _block_ends(length: int, stride: int) -> tuple[slice, slice]:
    """In a picture one pixel thin, both ends of a block are that pixel."""
    return (np.s_[:-1:stride], np.s_[1::stride]) if length > 1 else (np.s_[:], np.s_[:])
