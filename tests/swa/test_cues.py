"""Each cue has a scene that comes out right with it and wrong without it."""

import numpy as np
import pytest
from scenes import best_iou, cue_scene, to_bytes
from skimage import measure

from multiseg_cli import segment

SEEDS = range(9)
Y, X = np.mgrid[:160, :200].astype(float)
AMODAL = {"continuation.amodal": {"reach": 2, "occluder_gamma": 0.01}}


def noisy(picture, deviation, seed):
    return to_bytes(np.random.default_rng(seed).normal(picture, deviation))


def weak_edge(seed):
    return cue_scene("weak-edge-in-noise", seed)


def rough_disc(seed):
    return cue_scene("variance", seed)


def small_faint_disc(seed):
    """Soft aggregates blur so small a disc into its ground before its mean can tell."""
    disc = np.hypot(*np.mgrid[-50:50, -60:60]) < 18
    return noisy(0.45 + 0.1 * disc, 0.06, seed), disc


def two_tone_bar(seed):
    """The bar's bright half is more like the block at its end than like its dark half."""
    bar = (abs(Y - 80) < 15) & (X > 10) & (X < 130)
    block = (X >= 130) & (X < 185) & (abs(Y - 80) < 55)
    return noisy(np.select([bar & (X < 70), bar, block], [0.6, 0.7, 0.74], 0.2), 0.01, seed), bar


def turned_stripes(seed):
    disc = np.hypot(Y - 80, X - 100) < 50
    return noisy(0.5 + 0.25 * np.sin(np.pi / 3 * np.where(disc, X, Y)), 0.03, seed), disc


def bar_behind_a_post(seed):
    bar = (abs(Y - 80 - 0.2 * (X - 100)) < 18) & (abs(X - 100) < 85)
    post = (abs(X - 100) < 10) & (abs(Y - 80) < 60)
    return noisy(np.select([post, bar], [0.9, 0.55], 0.15), 0.01, seed), bar & ~post


@pytest.mark.parametrize(
    ("scene", "k", "with_cue", "without"),
    [
        (weak_edge, 2, {}, {"alpha_tilde": 0}),
        (rough_disc, 2, {}, {"variance": None}),
        (small_faint_disc, 2, {"sharpening.from_level": 2}, {"sharpening.from_level": None}),
        (two_tone_bar, 3, {"continuation.max_distance": 5}, {"continuation": None}),
        (turned_stripes, 2, {"orientation": {"weight": 10, "from_level": 3}}, {}),
        (bar_behind_a_post, 3, AMODAL, {}),
    ],
    ids=["mean", "variance", "sharpening", "continuation", "orientation", "amodal"],
)
def test_the_cue_decides_its_scene(scene, k, with_cue, without):
    def typical_iou(overrides):
        return np.median(
            [
                best_iou(segment(picture, "swa-paper", overrides=overrides).cut(k), mask)
                for picture, mask in map(scene, SEEDS)
            ]
        )

    assert typical_iou(with_cue) >= 0.85
    assert typical_iou(without) <= 0.55


def test_only_amodal_completion_leaves_a_region_in_pieces():
    picture = bar_behind_a_post(1)[0]
    for overrides, pieces in (({}, 3), (AMODAL, 4)):
        labels = segment(picture, "swa-paper", overrides=overrides).cut(3)
        assert (labels.max(), measure.label(labels, connectivity=1).max()) == (3, pieces)
