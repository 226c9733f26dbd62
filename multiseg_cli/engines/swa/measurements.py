"""What is measured over aggregates, level by level (section 3, eq. 8 and 9)."""

from dataclasses import dataclass

import numpy as np

from multiseg_cli.arrays import Doubles, Floats
from multiseg_cli.engines.swa.graph import Sparse, column_of, entries
from multiseg_cli.kernels import kernel

PIXEL_EXTENT = 1 / 6  # The variance of a unit square across, plus that down.


@dataclass(frozen=True)
class Measurements:
    """One row per aggregate of level s.

    ``variances`` (n, s) is the multiscale variance vector: column t − 1 is the mean variance of the
    sub-aggregates of level t, and the last column is the aggregate's own. ``moments`` (n, 5) holds
    the means of y, x, y², x² and xy. ``orientations`` (n, 2s) is laid out like ``variances``: the
    oblongness of the sub-aggregates times the cosine and sine of twice their direction.
    """

    volume: Floats
    mean: Floats
    square: Floats
    variances: Floats
    moments: Doubles | None = None
    orientations: Floats | None = None

    def aggregate(self, children: Sparse) -> "Measurements":
        """Average over the aggregates whose rows of Pᵀ are ``children``."""
        volume, weights = _volume_shares(children, self.volume)
        mean, square = _average(weights, self.mean, 0), _average(weights, self.square, 0)
        variances = _average(weights, self.variances, 1)
        variances[:, -1] = np.maximum(square[:, 0] - np.einsum("ic,ic->i", mean, mean), 0)
        if self.moments is None or self.orientations is None:
            return Measurements(volume, mean, square, variances)
        # Squared coordinates need double precision, and weights that sum to exactly 1.
        sums = np.add.reduceat(
            self.moments[weights.columns] * weights.values[:, None], weights.starts[:-1]
        )
        moments = sums / np.add.reduceat(weights.values.astype(float), weights.starts[:-1])[:, None]
        orientations = _average(weights, self.orientations, 2)
        orientations[:, -2:] = _orientation(moments)
        return Measurements(volume, mean, square, variances, moments, orientations)


def measure(volume: Floats, mean: Floats, square: Floats, centres: Doubles | None) -> Measurements:
    """Start from pixels or leaves. Without their (n, 2) ``centres``, shape is not followed."""
    nothing = np.empty((len(volume), 0), np.float32)
    if centres is None:
        return Measurements(volume, mean, square, nothing)
    moments = np.column_stack([centres, centres**2, centres.prod(1)])
    return Measurements(volume, mean, square, nothing, moments, nothing)


def _orientation(moments: Doubles) -> Doubles:
    y, x, yy, xx, xy = moments.T
    down, across, diagonal = yy - y * y, xx - x * x, xy - x * y
    return np.column_stack([across - down, 2 * diagonal]) / (across + down + PIXEL_EXTENT)[:, None]


def _volume_shares(children: Sparse, fine_volume: Floats) -> tuple[Floats, Sparse]:
    """Each aggregate's volume, and the share of it that each child brings."""
    volume, shares = np.empty(len(children.starts) - 1, np.float32), np.empty_like(children.values)
    _share_out(children, fine_volume, volume, shares)
    return volume, Sparse(children.starts, children.columns, shares)


@kernel(borrows=True)
def _share_out(children: Sparse, fine_volume: Floats, volume: Floats, shares: Floats) -> None:
    for k in range(len(volume)):
        total = np.float32(0)
        for entry in entries(children, k):
            shares[entry] = children.values[entry] * fine_volume[column_of(children, entry)]
            total += shares[entry]
        for entry in entries(children, k):
            shares[entry] /= total
        volume[k] = total


def _average(weights: Sparse, values: Floats, spare_columns: int) -> Floats:
    result = np.empty((len(weights.starts) - 1, values.shape[1] + spare_columns), np.float32)
    _weigh_rows(weights, values, result)
    return result


@kernel(reorder=True, borrows=True)
def _weigh_rows(weights: Sparse, values: Floats, result: Floats) -> None:
    for k in range(len(result)):
        for c in range(values.shape[1]):
            total = np.float32(0)
            for entry in entries(weights, k):
                total += weights.values[entry] * values[column_of(weights, entry), c]
            result[k, c] = total
