"""Letting the measurements change the couplings (sections 3.1 and 3.2)."""

import numpy as np

from multiseg_cli.arrays import Floats
from multiseg_cli.engines.swa.graph import Sparse, add_distances, decay
from multiseg_cli.engines.swa.measurements import Measurements
from multiseg_cli.engines.swa.parameters import SwaParameters, Variance, at_level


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
    logs = np.float32(0.5) * np.log(variances + np.float32(rules.least_deviation**2))
    mean = np.einsum("ic->c", logs) / len(logs)
    spread = np.maximum(np.einsum("ic,ic->c", logs, logs) / len(logs) - mean**2, 0)
    preference = rules.scale_preference ** np.arange(len(mean))
    gains = np.sqrt(preference / preference.sum() / (spread + rules.spread_floor**2))
    return logs * gains.astype(np.float32)
