"""Each cue has a scene that comes out right with it and wrong without it."""

import numpy as np
import pytest
from scenes import best_iou, cue_scene, to_bytes
from skimage import measure

from multiseg_cli import segment
from multiseg_cli.presets import load_preset

SEEDS = range(20)
Y, X = np.mgrid[:160, :200].astype(float)
ORIENTED = {"orientation": {"weight": 10, "from_level": 3}}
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


def overlaps(scene, k, overrides):
    preset = load_preset("swa-paper", overrides)
    scenes = map(scene, SEEDS)
    return np.array([best_iou(segment(picture, preset).cut(k), mask) for picture, mask in scenes])


@pytest.mark.parametrize(
    ("scene", "k", "switched_off"),
    [
        (weak_edge, 2, {"alpha_tilde": 0}),
        (rough_disc, 2, {"variance": None}),
        (small_faint_disc, 2, {"sharpening.from_level": None}),
        (two_tone_bar, 3, {"continuation": None}),
    ],
    ids=["mean", "variance", "sharpening", "continuation"],
)
def test_each_cue_of_the_paper_decides_its_scene_as_shipped(scene, k, switched_off):
    assert np.mean(overlaps(scene, k, {}) >= 0.85) >= 0.8
    assert np.median(overlaps(scene, k, switched_off)) <= 0.55


@pytest.mark.parametrize(
    ("scene", "k", "switch"),
    [(turned_stripes, 2, ORIENTED), (bar_behind_a_post, 3, AMODAL)],
    ids=["orientation", "amodal"],
)
def test_each_cue_that_the_paper_leaves_undone_decides_its_scene_as_documented(scene, k, switch):
    assert np.median(overlaps(scene, k, switch)) >= 0.85
    assert np.median(overlaps(scene, k, {})) <= 0.55


@pytest.mark.parametrize("eighths", range(8))
def test_a_striped_disc_outweighs_its_stripes(eighths):
    """Stripes along the grid or its diagonals are the most salient."""
    across = X * np.cos(eighths * np.pi / 8) + Y * np.sin(eighths * np.pi / 8)
    disc = np.hypot(Y - 80, X - 100) < 55
    for seed, period in enumerate([5, 6, 8, 10, *[50**0.5] * 6]):
        picture = np.where(disc, 0.6 + 0.2 * np.sin(2 * np.pi * across / period), 0.35)
        result = segment(noisy(picture, 0.02, seed), "swa-classic")
        assert max(best_iou(result.cut(k), disc) for k in (2, 3, 4)) >= 0.85, period


def test_only_amodal_completion_leaves_a_region_in_pieces():
    picture = bar_behind_a_post(1)[0]
    for overrides, pieces in (({}, 3), (AMODAL, 4)):
        labels = segment(picture, "swa-paper", overrides=overrides).cut(3)
        assert (labels.max(), measure.label(labels, connectivity=1).max()) == (3, pieces)
