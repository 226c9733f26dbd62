"""Letting the measurements change the couplings (sections 3.1 and 3.2)."""

import numpy as np

from multiseg_cli.arrays import Doubles, Floats
from multiseg_cli.engines.swa.graph import Sparse, add_distances, decay
from multiseg_cli.engines.swa.measurements import Measurements
from multiseg_cli.engines.swa.parameters import SwaParameters, Variance, at_level
from multiseg_cli.kernels import kernel


def reweigh(graph: Sparse, measurements: Measurements, parameters: SwaParameters) -> None:
    """Multiply each coupling by exp(−α̃‖Δμ‖ − βD), in place."""
    np.multiply(graph.values, decay(unlikeness(graph, measurements, parameters)), out=graph.values)


def unlikeness(graph: Sparse, measurements: Measurements, parameters: SwaParameters) -> Floats:
    """For each coupling, the weighted sum of the distances of this level's cues."""
    level = measurements.variances.shape[1]
    cues = [(measurements.mean, at_level(parameters.alpha_tilde, level))]
    variance, orientation = parameters.variance, parameters.orientation
    if variance and level >= variance.from_level:
        cues.append((whiten(measurements.variances, variance), at_level(variance.beta, level)))
    if orientation and level >= orientation.from_level and measurements.orientations is not None:
        # The aggregate's own shape says nothing of its texture.
        finer = np.ascontiguousarray(measurements.orientations[:, :-2])
        cues.append((finer, at_level(orientation.weight, level) / np.sqrt(max(level - 1, 1))))
    totals = np.zeros(len(graph.values), np.float32)
    for vectors, weight in cues:
        add_distances(graph, vectors, np.float32(weight), totals)
    return totals


def whiten(variances: Floats, rules: Variance) -> Floats:
    """Log deviations over their spread, so that plain distance is a diagonal Mahalanobis distance.

    Where all aggregates hold the same noise, their spread is chance; the floor stops it counting.
    """
    logs = np.log(variances + np.float32(rules.least_deviation**2))
    preferences = [rules.scale_preference**scale for scale in range(logs.shape[1])]
    _scale_columns(logs, rules.spread_floor, np.divide(preferences, sum(preferences)))
    return logs


@kernel(reorder=True, borrows=True)
def _scale_columns(logs: Floats, spread_floor: float, preferences: Doubles) -> None:
    """``logs`` are of variances, so twice those of the deviations."""
    count, scales = logs.shape
    for scale in range(scales):
        total = squares = 0.0
        for i in range(count):
            total, squares = total + logs[i, scale], squares + np.float64(logs[i, scale]) ** 2
        spread = squares / count - (total / count) ** 2 + (2 * spread_floor) ** 2
        gain = np.float32(np.sqrt(preferences[scale] / spread))
        for i in range(count):
            logs[i, scale] *= gain
