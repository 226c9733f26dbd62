"""The hierarchy read from the eigenvectors, end to end."""

import json
from pathlib import Path

import imageio.v3 as iio
import numpy as np
import pytest
from scenes import CUE_SCENES, best_iou, covering, cue_scene, patchwork, to_bytes
from scipy import ndimage
from skimage import measure

from multiseg_cli.image import Image
from multiseg_cli.presets import load_preset

INPUTS = Path(__file__).parents[3] / "shared" / "inputs"


def segment(pixels, valid=None, settings=()):
    preset = load_preset("average-cuts", dict(settings))
    return preset.segment(Image.from_array(pixels, valid=valid))


@pytest.mark.parametrize("name", CUE_SCENES)
@pytest.mark.parametrize("seed", [10, 11])
def test_the_object_of_each_cue_scene_is_found(name, seed):
    pixels, mask = cue_scene(name, seed)
    assert best_iou(segment(pixels).cut(2), mask) >= 0.9


@pytest.mark.skipif(not INPUTS.is_dir(), reason="needs the reference inputs")
@pytest.mark.parametrize("name", CUE_SCENES)
def test_the_reference_cue_scenes(name):
    pixels, mask = (iio.imread(INPUTS / kind / f"{name}.png") for kind in ("cues", "cues-truth"))
    assert best_iou(segment(pixels).cut(2), mask) >= 0.9


def test_variance_needs_the_texture_cue():
    pixels, mask = cue_scene("variance", 10)
    assert best_iou(segment(pixels, settings={"hierarchy.texture": None}).cut(2), mask) < 0.9


def test_the_eigenvectors_alone_find_flat_patches():
    pixels, truth = patchwork(4, (120, 160), cells=5)
    others = ("gradient", "edge", "mean", "tone", "hue")
    settings = {f"hierarchy.{cue}_weight": 0 for cue in others} | {"hierarchy.texture": None}
    assert covering(segment(pixels, settings=settings).cut(5), truth) > 0.9
    assert (
        covering(segment(pixels, None, settings | {"hierarchy.eigenvectors": 0}).cut(5), truth)
        < 0.7
    )


@pytest.mark.parametrize(
    ("channels", "settings"),
    [
        (1, {}),
        (2, {}),
        (3, {}),
        (7, {}),
        (3, {"criterion": "normalized"}),
        (3, {"winning_edges": True}),
        (3, {"reductions": [4]}),
        (3, {"colour": False}),
        (3, {"working_pixels": 5000}),
    ],
)
def test_flat_patches_are_found(channels, settings):
    pixels, truth = patchwork(4, (120, 160), channels, cells=4)
    assert covering(segment(pixels, settings=settings).cut(4), truth) > 0.95


def test_cuts_are_exact_connected_and_nested_through_the_nodes_to_the_basins():
    result = segment(patchwork(5, (240, 320), cells=20, noise=0.05)[0])
    assert np.all(np.diff(result.hierarchy.heights) >= 0)
    nodes, coarser = result.facts["nodes"], result.cut(1)
    for k in (2, 20, nodes - 1, nodes, nodes + 1, 2000):
        labels = result.cut(k)
        assert labels.max() == k
        np.testing.assert_array_equal(measure.label(labels, connectivity=1), labels)
        assert len(np.unique(labels * 10_000 + coarser)) == k
        coarser = labels


@pytest.mark.parametrize("shape", [(1, 1), (1, 200), (2, 3), (16, 16, 3), (96, 96, 3), (400, 500)])
@pytest.mark.parametrize("deviation", [0, 1, 20])
def test_a_blank_or_noisy_tile_is_one_region(shape, deviation):
    pixels = np.random.default_rng(0).normal(128, deviation, shape).round().astype(np.uint8)
    assert np.all(segment(pixels).cut() == 1)


def test_a_small_count_is_not_spent_on_specks():
    rng = np.random.default_rng(0)
    halves = np.repeat([[1, 2]], 150, axis=1).repeat(200, axis=0)
    specks = ndimage.binary_dilation(rng.random(halves.shape) < 3e-4, iterations=3)
    picture = np.where(specks, 1, 0.2 + 0.1 * halves) + rng.normal(0, 0.01, halves.shape)
    assert covering(segment(to_bytes(picture)).cut(2), halves) > 0.95


@pytest.mark.parametrize("shape", [(6, 4000), (4000, 6)])
def test_strips(shape):
    truth = 1 + np.indices(shape)[np.argmax(shape)] // 500
    picture = 0.2 + 0.3 * (truth % 3) + np.random.default_rng(0).normal(0, 0.02, shape)
    assert covering(segment(to_bytes(picture)).cut(8), truth) > 0.98


def test_leaves_grow_with_the_content():
    def leaves(side):
        return segment(patchwork(6, (side, side), cells=side**2 // 200)[0]).facts["leaves"]

    assert leaves(700) > 20 * leaves(100)


def test_a_large_picture_spans_scales_and_has_borders_at_full_size():
    small, large = (patchwork(6, (side, side), cells=4) for side in (100, 700))
    results = [segment(pixels) for pixels, _ in (small, large)]
    facts = [json.loads(json.dumps(result.facts)) for result in results]
    assert "octaves" not in facts[0] and facts[1]["octaves"] == [[700, 700], [400, 400]]
    assert covering(results[1].cut(4), large[1]) > 0.995


def test_masked_pixels_get_label_0_and_have_no_say():
    pixels, truth = patchwork(4, (120, 160), cells=4)
    valid = np.ones(truth.shape, bool)
    valid[20:35, 40:70] = valid[100:, :9] = False
    labels = segment(pixels, valid).cut(4)
    np.testing.assert_array_equal(labels > 0, valid)
    assert covering(labels, truth * valid) > 0.95
    pixels[~valid] = 255
    np.testing.assert_array_equal(segment(pixels, valid).cut(4), labels)


@pytest.mark.parametrize("share", [0, 0.05, 0.4, 0.7])
def test_a_mask_of_many_islands_gives_a_forest(share):
    valid = np.random.default_rng(0).random((150, 150)) < share
    result = segment(patchwork(0, valid.shape)[0], valid)
    np.testing.assert_array_equal(result.cut(1), ndimage.label(valid)[0])


def test_levels_and_summary_agree():
    result = segment(patchwork(0, (120, 160))[0])
    arrays, summary = result.levels().arrays, result.summary()
    np.testing.assert_array_equal(summary["nodes"], arrays["nodes"])
    assert summary["eigenvectors"].shape == (result.facts["nodes"] + 1, len(arrays["eigenvalues"]))


@pytest.mark.parametrize("shape", [(1, 5000), (3, 3000, 3), (4000, 8)])
def test_a_strip_of_noise_is_one_region(shape):
    assert segment(np.random.default_rng(0).normal(128, 20, shape)).cut().max() == 1


@pytest.mark.parametrize("seed", range(4))
def test_the_default_cut_has_no_slivers_beside_strong_edges(seed):
    pixels, truth = patchwork(seed, (120, 168), cells=5, noise=0.01)
    assert segment(pixels).cut().max() == truth.max()
