"""Objects in a picture of several tiles."""

import numpy as np
import pytest
from scenes import covering, discs
from skimage.measure import label as connected

from multiseg_cli import segment
from multiseg_cli.engines.swa import flow
from multiseg_cli.engines.swa.learned.objects import channels, windowed
from multiseg_cli.image import Image, rasters
from multiseg_cli.image.windows import InMemory


def test_objects_on_seams_are_whole_and_counted_once():
    picture, truth = discs(0, 12, (28, 28))
    y, x = np.indices(truth.shape)
    distance = np.hypot(y - 480, x - 960)  # Where four tiles meet
    near = np.isin(truth, truth[distance < 215])
    truth = np.where(distance < 190, truth.max() + 1, truth * ~near)
    picture = np.random.default_rng(0).normal(truth > 0, 0.05)
    result = segment(picture, "swa-objects")
    labels = result.cut()
    assert result.facts["tiles"] == 9
    pairs = np.unique(np.stack([truth, labels])[:, (truth > 0) & (labels > 0)], axis=1)
    assert pairs.shape[1] == labels.max() == len(np.unique(truth)) - 1
    assert np.mean((labels > 0) == (truth > 0)) > 0.98


@pytest.mark.parametrize("overrides", [{}, {"fitted.diameter": 20}, {"fitted.diameter": 150}])
def test_tiles_give_the_hierarchy_of_one_piece(monkeypatch, overrides):
    radius = 10 if overrides.get("fitted.diameter", 0) < 100 else 70
    picture, truth = discs(1, radius, (6, 7) if radius == 10 else (2, 2))
    picture[:9] = 0  # A fill
    mask = np.ones(truth.shape, bool)
    mask[100:, :130] = False  # Some tiles are empty.
    whole = segment(picture, "swa-objects", mask=mask, overrides=overrides)
    monkeypatch.setattr(flow, "MOST_UNWINDOWED", 0)
    monkeypatch.setattr(windowed, "SIDE", 96)
    tiled = segment(picture, "swa-objects", mask=mask, overrides=overrides)
    assert tiled.facts["tiles"] >= 9 and tiled.cut().max() == whole.cut().max() > 2
    assert covering(tiled.cut(), whole.cut()) > 0.99
    hierarchy = tiled.hierarchy
    np.testing.assert_array_equal(hierarchy.leaves > 0, mask)
    firsts = np.unique(hierarchy.leaves[mask], return_index=True)[1]
    assert len(firsts) == hierarchy.leaf_count and np.all(np.diff(firsts) > 0)
    assert np.all(np.diff(hierarchy.heights) >= 0)
    for k in 1, 3, hierarchy.leaf_count - 1:
        assert tiled.cut(k).max() == connected(tiled.cut(k), connectivity=1).max() == k
    assert tiled.levels().arrays["nodes"].shape == mask.shape
    assert all(each.mask.shape == mask.shape for each in tiled.salient())


@pytest.mark.parametrize("mask", [None, np.zeros((200, 200))])
def test_tiles_of_nothing(monkeypatch, mask):
    monkeypatch.setattr(flow, "MOST_UNWINDOWED", 0)
    monkeypatch.setattr(windowed, "SIDE", 96)
    result = segment(np.random.default_rng(0).normal(size=(200, 200)), "swa-objects", mask=mask)
    assert not result.cut().any() and len(result.summary()["level_sizes"]) == 1


@pytest.mark.parametrize("is_colour", [True, False])
def test_every_window_sees_the_same_channels(monkeypatch, is_colour):
    pixels = np.random.default_rng(0).normal(0, 0.05, (176, 176, 3))
    pixels[..., 0] = discs(0)[0]
    pixels[150:170, 150:170, 2] += 1  # All that this channel shows is in the last strip.
    picture = InMemory(Image.from_array(pixels, is_colour=is_colour))
    whole = channels.object_planes(picture.image)
    assert len(whole) == 1 and whole[0, 152:168, 152:168].min() > 0.5
    monkeypatch.setattr(rasters, "STRIP_VALUES", 2000)
    for window in np.s_[0:40, 0:50], np.s_[140:176, 100:176]:
        found = channels.object_view(picture)(picture.window(*window))
        np.testing.assert_array_equal(found, whole[:, *window])
