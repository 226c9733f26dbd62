"""Letting the measurements change the couplings (sections 3.1 and 3.2)."""

import numpy as np

from multiseg_cli.arrays import Floats
from multiseg_cli.engines.swa.graph import Sparse, add_distances, decay
from multiseg_cli.engines.swa.measurements import Measurements
from multiseg_cli.engines.swa.parameters import SwaParameters, at_level

LEAST_SPREAD = 0.004  # One 8-bit step.


def reweigh(graph: Sparse, measurements: Measurements, parameters: SwaParameters) -> None:
    """Multiply each coupling by exp(−α̃‖Δμ‖ − βD), in place."""
    np.multiply(graph.values, decay(unlikeness(graph, measurements, parameters)), out=graph.values)


def unlikeness(graph: Sparse, measurements: Measurements, parameters: SwaParameters) -> Floats:
    """For each coupling, the weighted sum of the distances of the cues that are on at this level."""
    level = measurements.variances.shape[1]
    cues = [(measurements.mean, at_level(parameters.alpha_tilde, level))]
    variance, orientation = parameters.variance, parameters.orientation
    if variance and level >= variance.from_level:
        whitened = whiten(measurements.variances, variance.spread_floor)
        cues.append((whitened, at_level(variance.beta, level) / np.sqrt(level)))
    if orientation and level >= orientation.from_level and measurements.orientations is not None:
        # The aggregate's own shape says nothing of its texture.
        finer = np.ascontiguousarray(measurements.orientations[:, :-2])
        cues.append((finer, at_level(orientation.weight, level) / np.sqrt(max(level - 1, 1))))
    totals = np.zeros(len(graph.values), np.float32)
    for vectors, weight in cues:
        add_distances(graph, vectors, np.float32(weight), totals)
    return totals


def whiten(variances: Floats, spread_floor: float) -> Floats:
    """Deviations over their spread, so that plain distance is a (diagonal) Mahalanobis distance.

    Where all aggregates hold the same noise, their spread is chance; the floor stops it counting.
    """
    deviations = np.sqrt(variances)
    mean = np.einsum("ic->c", deviations) / len(variances)
    spread = np.einsum("ic->c", variances) / len(variances) - mean**2
    floor = (np.float32(spread_floor) * mean) ** 2 + np.float32(LEAST_SPREAD**2)
    return deviations / np.sqrt(np.maximum(spread, 0) + floor)
