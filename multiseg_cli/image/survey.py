"""What a few thousand evenly spread 2×2 blocks tell about a picture's values."""

import functools
from dataclasses import dataclass

import numpy as np

from multiseg_cli.arrays import Doubles, Floats, Mask
from multiseg_cli.image.planes import Planes

SAMPLES = 4096
# Where few blocks hold anything but one flat value, the grid is made this much finer.
LEAST_LIVE_BLOCKS, FINER_GRIDS = 256, (1, 4, 16)
MEDIAN_OF_HALF_NORMAL = 0.6745


@dataclass(frozen=True)
class Survey:
    """``corners`` is (4, C, rows, columns), and NaN where a pixel does not count.

    The file's own values are ``origin`` more, and of the numpy ``kind``.
    """

    corners: Floats
    origin: float
    kind: str

    @classmethod
    def of(cls, planes: Planes) -> "Survey":
        for fineness in FINER_GRIDS:
            stride = int(np.sqrt(planes.valid.size / SAMPLES) / fineness) | 1
            ends = [_block_ends(length, stride) for length in planes.valid.shape]
            read = [planes.read(rows, columns) for rows in ends[0] for columns in ends[1]]
            corners = np.array([values for values, _ in read])
            counts = np.array([valid for _, valid in read])[:, np.newaxis]
            if not counts.all():
                corners = np.where(counts, corners, np.nan)
            survey = cls(corners, planes.origin, planes.pixels.dtype.kind)
            if stride == 1 or len(survey.live_values) >= 4 * LEAST_LIVE_BLOCKS:
                break
        return survey

    def within(self, low: float, high: float) -> "Survey":
        inside = (self.corners >= np.float64(low)) & (self.corners <= np.float64(high))
        return Survey(np.where(inside, self.corners, np.nan), self.origin, self.kind)

    @functools.cached_property
    def tones(self) -> Doubles:
        """The distinct values, in rising order."""
        in_flat_blocks = self.corners[0][self._is_flat]
        return distinct(np.sort(np.concatenate([distinct(self.live_values), in_flat_blocks])))

    @functools.cached_property
    def live_values(self) -> Doubles:
        """Those outside flat blocks, in rising order: a painted area counts only by its rim."""
        return _ordered(self.corners + np.where(self._is_flat, np.float32("nan"), 0))

    @functools.cached_property
    def _is_flat(self) -> Mask:
        return (self.corners[1:] == self.corners[0]).all(axis=0)

    @functools.cached_property
    def noise(self) -> float:
        """The deviation, from the mixed difference that neither slopes nor straight edges move."""
        a, b, c, d = self.corners.astype(np.float64)
        return quantile(_ordered(np.abs((a - b) - (c - d))), 0.5) / 2 / MEDIAN_OF_HALF_NORMAL

    @functools.cached_property
    def step(self) -> float:
        """The unit that the values come in. Eight bits keep theirs when resaved as 16 or floats."""
        values = self.tones + self.origin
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
        return _ordered(self._jumps)

    @property
    def largest_jump(self) -> float:
        return float(np.fmax.reduce(self._jumps, initial=0))

    @functools.cached_property
    def _jumps(self) -> Doubles:
        means = self.corners.mean(axis=0, dtype=np.float64)
        down, across = means[:, 1:] - means[:, :-1], means[..., 1:] - means[..., :-1]
        return np.abs(np.concatenate([down, across], axis=None))


def quantile(ordered: Doubles, share: float) -> float:
    return float(ordered[min(int(share * len(ordered)), len(ordered) - 1)]) if len(ordered) else 0.0


def distinct(ordered: Doubles) -> Doubles:
    is_new = np.ones(len(ordered), bool)
    np.not_equal(ordered[1:], ordered[:-1], out=is_new[1:])
    return ordered[is_new]


def _ordered(values: Floats | Doubles) -> Doubles:
    """Without NaN. Single precision sorts twice as fast."""
    ordered = np.sort(values, axis=None)
    return ordered[: ordered.searchsorted(np.float32("nan"))].astype(np.float64)


def _block_ends(length: int, stride: int) -> tuple[slice, slice]:
    """In a picture one pixel thin, both ends of a block are that pixel."""
    return (np.s_[:-1:stride], np.s_[1::stride]) if length > 1 else (np.s_[:], np.s_[:])
