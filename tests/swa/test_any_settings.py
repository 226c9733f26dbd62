"""Whatever the schema allows gives a proper hierarchy, on awkward pictures too."""

import numpy as np
import pytest
from scenes import patchwork
from skimage import measure

from multiseg_cli import segment

EXTREMES = {
    "alpha": [0, 1000],
    "alpha_tilde": [0, 1000, [0, 50, 0]],
    "block": [1, 3, 8],
    "coarsening.strength": [0.01, 0.6],
    "coarsening.max_parents": [1, 8],
    "coarsening.least_share": [0.01, 1],
    "coarsening.least_coupling": [0.001, 0.2],
    "variance.beta": [0, 1000],
    "variance.scale_preference": [0.01, 100],
    "orientation": [{"weight": 1000, "from_level": 1}],
    "sharpening.delta_1": [0, 0.5],
    "sharpening.delta_2": [0, 0.5],
    "sharpening.from_level": [1, None],
    "sharpening.depth": [1, 4],
    "sharpening.gain": [1, 100],
    "saliency.exponent": [0.01, 10],
    "leaves.least": [1, 10**7],
    "leaves.area": [1, 1e6],
    "scale": [{"pixels": 1000, "object_size": 1}],
}
CONTINUATION = {
    "continuation.from_level": [1, 3],
    "continuation.depth": [1, 8],
    "continuation.edge_threshold": [0, 1],
    "continuation.turn": [1, 90],
    "continuation.least_samples": [2],
    "continuation.max_energy": [0, 1000],
    "continuation.max_distance": [1000],
    "continuation.share": [0.01],
    "continuation.amodal": [{"reach": 10, "occluder_gamma": 1000}],
}


@pytest.mark.filterwarnings("error", "ignore:changing .* has no effect")
@pytest.mark.parametrize("seed", range(90))
def test_extreme_settings(seed):
    rng = np.random.default_rng(seed)
    preset = ("swa-paper", "swa-classic", "swa")[seed % 3]
    choices = EXTREMES | (CONTINUATION if preset == "swa-paper" else {})
    overrides = {k: v[rng.integers(len(v))] for k, v in choices.items() if rng.random() < 0.4}
    shape = tuple(rng.choice([1, 2, 9, 70, 130], 2))
    picture = patchwork(seed, shape, channels=rng.choice([1, 2, 3]), noise=rng.choice([0, 0.3]))[0]
    valid = rng.random(shape) >= rng.choice([0, 0.3])

    result = segment(picture, preset, mask=valid, overrides=overrides)
    heights = result.hierarchy.heights
    assert np.all(np.diff(np.r_[0, heights, 1]) >= 0)
    labels = result.cut(5)
    np.testing.assert_array_equal(labels > 0, valid)
    if "continuation.amodal" not in overrides:
        np.testing.assert_array_equal(labels, measure.label(labels, connectivity=1))
    assert all(np.isfinite(array).all() for array in result.levels().arrays.values())
    assert all(found.mask.shape == shape for found in result.salient())
