import functools

import numpy as np
import pytest
from scenes import patchwork
from skimage import data, measure
from skimage.segmentation import slic

from multiseg_cli import segment
from multiseg_cli.errors import UsageError
from multiseg_cli.kernels.cores import Cores
from multiseg_cli.presets import load_preset

PRESET, SHAPE = "swa-superpixels", (321, 481)
Y, X = np.indices(SHAPE)
PHOTO = data.rocket()[: SHAPE[0], : SHAPE[1]]
PICTURES = {
    "photo": PHOTO,
    "grey": data.camera()[: SHAPE[0], : SHAPE[1]],
    "blank": np.zeros(SHAPE),
    "ramp": X + 0.3 * Y,
    "noise": np.random.default_rng(0).integers(0, 256, (*SHAPE, 3), np.uint8),
    "half noise": np.random.default_rng(0).random(SHAPE) * (X > 240),
    "drawing": patchwork(0, SHAPE, noise=0)[0],
    "bands": patchwork(0, SHAPE, channels=9, cells=30)[0],
}


def areas_of(labels):
    return np.bincount(labels.ravel())[1:]


def roundness(labels):
    """Moments of inertia beside those of discs: 0.95 for squares, and 0.45 for 4×1 strips."""
    areas, (y, x) = areas_of(labels), np.indices(labels.shape)
    rows, columns, squares = (
        np.bincount(labels.ravel(), part.ravel())[1:] for part in (y, x, y * y + x * x + 1 / 6)
    )
    inertia = squares - (rows**2 + columns**2) / areas
    return np.average(areas**2 / (2 * np.pi * inertia), weights=areas)


def misplaced(labels, truth):
    """The pixels that are outside the true region in which most of their superpixel lies."""
    table = np.zeros((labels.max() + 1, truth.max() + 1), int)
    np.add.at(table, (labels, truth), 1)
    return labels.size - table.max(axis=1).sum()


def assert_even(result, counts):
    for k in counts:
        labels = result.cut(k)
        areas = areas_of(labels) / areas_of(labels).mean()
        assert len(areas) == k
        assert areas.max() <= 4 and np.quantile(areas, 0.01) > 0.1 and roundness(labels) > 0.6


@pytest.mark.parametrize("name", PICTURES)
def test_regions_are_compact_and_of_like_size_at_any_count(name):
    result = segment(PICTURES[name], PRESET)
    assert result.cut().max() == 500
    assert_even(result, [50, 500, 5000])


def test_under_a_mask_they_divide_what_is_left():
    valid = (np.hypot(Y - 160, X - 240) < 130) & (np.abs(X - 200) > 3)
    result = segment(PHOTO, PRESET, mask=valid)
    np.testing.assert_array_equal(result.cut() > 0, valid)
    assert_even(result, [50, 500, 5000])


def test_a_mask_of_more_islands_than_regions_still_ends_with_every_merge_made():
    valid = (X > 240) | ((X % 4 == 0) & (Y % 4 == 0))
    labels = segment(PHOTO, PRESET, mask=valid).cut(1)
    np.testing.assert_array_equal(labels, measure.label(valid, connectivity=1))


@pytest.mark.parametrize("seed", range(12))
def test_cuts_are_exact_connected_nested_and_blind_to_masked_pixels(seed):
    rng = np.random.default_rng(seed)
    shape = tuple(rng.choice([1, 3, 30, 75] if seed % 3 < 2 else [6, 75], 2))
    picture = patchwork(seed, shape, channels=(1, 3, 5)[seed % 3])[0]
    valid = rng.random(shape) > 0.05 * (seed % 2)
    run = functools.partial(segment, preset=PRESET, mask=valid, is_colour=seed % 3 == 1)
    result, coarser = run(picture), measure.label(valid, connectivity=1)
    for k in np.linspace(coarser.max(), max(valid.sum() // 2, coarser.max()), 4, dtype=int):
        labels = result.cut(max(k, 1))
        assert labels.max() == k
        np.testing.assert_array_equal(labels, measure.label(labels, connectivity=1))
        assert misplaced(labels, coarser) == 0
        coarser = labels
    picture[~valid] = 255
    np.testing.assert_array_equal(run(picture).cut(), result.cut())


def test_a_wholly_masked_picture_has_no_region():
    assert not segment(np.full((70, 90), np.nan), PRESET).cut().any()


@pytest.mark.parametrize("overrides", [{}, {"fitted": None}])
def test_they_follow_edges_better_than_slic(overrides):
    picture, truth = patchwork(1, SHAPE, cells=40, noise=0.05)
    ours = segment(picture, PRESET, overrides=overrides).cut()
    assert misplaced(ours, truth) < 0.5 * misplaced(slic(picture, 500, 30), truth)


def test_they_follow_given_edges():
    truth = patchwork(0, SHAPE)[1]
    lines = (np.diff(truth, axis=0, append=truth[-1:]) | np.diff(truth, append=truth[:, -1:])) != 0
    labels = segment(PICTURES["blank"], PRESET, edges=lines.astype(float)).cut(100)
    assert misplaced(labels, truth) <= lines.sum()


def test_a_large_picture_has_exact_borders_no_seams_and_the_same_labels_on_any_cores():
    picture, truth = patchwork(2, (1400, 2100), cells=20)
    valid = np.ones(truth.shape, bool)
    valid[:800, :800] = False  # A whole tile
    result = segment(picture, PRESET, mask=valid)
    assert_even(result, [50, 500, 20_000])
    labels = result.cut()
    np.testing.assert_array_equal(labels, measure.label(labels, connectivity=1))
    assert misplaced(labels, truth * valid) < 0.25 * np.count_nonzero(np.diff(truth))
    assert (np.diff(labels[:, 900:], axis=0) != 0).mean(axis=1).max() < 0.25
    with Cores(3).working():
        np.testing.assert_array_equal(segment(picture, PRESET, mask=valid).cut(), labels)


def test_a_threshold_gives_one_size_in_pictures_of_any_size():
    for picture in PHOTO, PHOTO[:100, :200]:
        labels = segment(picture, PRESET).cut(threshold=0.5)
        assert areas_of(labels).mean() == pytest.approx(16**2, rel=0.02)


def test_the_settings_trade_shape_for_edges():
    usual = segment(PHOTO, PRESET).cut()
    rounder = segment(PHOTO, PRESET, overrides={"superpixels.compactness": 5}).cut()
    evener = segment(PHOTO, PRESET, overrides={"superpixels.largest": 2}).cut()
    assert roundness(rounder) > roundness(usual) + 0.02
    assert areas_of(evener).max() <= 2 * areas_of(evener).mean() < areas_of(usual).max()


def test_the_levels_and_salient_segments_are_made_of_superpixels():
    picture = np.random.default_rng(0).normal(8 * (np.hypot(Y - 160, X - 240) < 60), 1)
    result = segment(picture, PRESET)
    assert result.summary()["level_sizes"][0] == 1000
    assert misplaced(result.cut(1000), result.salient()[0].mask.astype(int)) == 0


def test_an_object_network_is_refused():
    weights = str(load_preset("swa-objects").parameters.fitted.weights)
    with pytest.raises(UsageError, match="need an edge network"):
        segment(PHOTO, PRESET, overrides={"fitted.weights": weights})
