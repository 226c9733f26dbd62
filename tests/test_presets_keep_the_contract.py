"""What every shipped preset promises, on drawn scenes and on the reference inputs."""

from pathlib import Path

import imageio.v3 as imageio
import numpy as np
import pytest
from click.testing import CliRunner
from scenes import CUE_SCENES, best_iou, covering, cue_scene, patchwork
from scipy import ndimage
from scipy.spatial import KDTree
from skimage import data, measure, transform
from skimage.segmentation import find_boundaries

from multiseg_cli import segment
from multiseg_cli.cli import main
from multiseg_cli.files.read.labels import read_labels

SWA = ["swa", "swa-best", "swa-classic", "swa-paper"]
NESTED = [*SWA, "average-cuts"]
DEFAULTS = ["swa", "average-cuts"]
INPUTS = Path(__file__).parents[2] / "shared/inputs"
needs_inputs = pytest.mark.skipif(not INPUTS.is_dir(), reason="the reference inputs are absent")


def assert_exact_connected_and_nested(result, valid, counts):
    coarser = valid.astype(int)
    for k in counts:
        labels = result.cut(k)
        assert labels.max() == k
        np.testing.assert_array_equal(labels > 0, valid)
        np.testing.assert_array_equal(labels, measure.label(labels, connectivity=1))
        assert len(np.unique(labels[valid].astype(int) * labels.size + coarser[valid])) == k
        coarser = labels


@pytest.mark.parametrize("preset", NESTED)
@pytest.mark.parametrize("photo", [data.coffee, data.rocket])
def test_a_photo_gives_any_count_up_to_2000(preset, photo):
    picture = photo()[:321, :481]
    valid = np.ones(picture.shape[:2], bool)
    assert_exact_connected_and_nested(segment(picture, preset), valid, [1, 2, 7, 100, 2000])


@pytest.mark.parametrize("preset", NESTED)
@pytest.mark.parametrize("seed", range(6))
def test_masked_pixels_have_no_say(preset, seed):
    rng = np.random.default_rng(seed)
    shape = tuple(rng.integers(40, 120, 2))
    picture = patchwork(seed, shape, channels=(1, 3, 5)[seed % 3])[0]
    valid = rng.random(shape) > 0.02
    valid[:, 20:23] = False
    result = segment(picture, preset, mask=valid)
    parts = measure.label(valid, connectivity=1).max()
    assert_exact_connected_and_nested(result, valid, [parts, parts + 1, parts + 9])
    picture[~valid] = 255
    again = segment(picture, preset, mask=valid)
    np.testing.assert_array_equal(again.cut(parts + 9), result.cut(parts + 9))


@pytest.mark.parametrize("preset", NESTED)
@pytest.mark.parametrize("shape", [(1, 1), (1, 50), (50, 1), (2, 3), (150, 200), (3, 4000)])
@pytest.mark.parametrize("noise", [0, 1.2])
def test_a_blank_picture_is_one_region(preset, shape, noise):
    picture = np.rint(np.random.default_rng(0).normal(120, noise, shape)).astype(np.uint8)
    np.testing.assert_array_equal(segment(picture, preset).cut(), np.ones(shape))


@pytest.mark.parametrize("preset", [*SWA, "swa-objects"])
def test_a_wholly_masked_picture_has_no_region(preset):
    result = segment(np.full((70, 90), np.nan), preset)
    assert not result.cut(3).any()
    assert result.salient() == []
    assert result.summary()["level_sizes"].tolist() == [0]
    assert not any(picture.any() for picture in result.levels().pictures.values())


@pytest.mark.parametrize(
    ("preset", "counts", "least"),
    [("swa", [2], 0.9), ("swa-classic", [2, 3, 4], 0.85), ("swa-paper", [2, 3, 4], 0.85)],
)
@pytest.mark.parametrize("name", CUE_SCENES)
def test_the_object_of_each_cue_scene_is_found(preset, counts, least, name):
    scenes = [cue_scene(name, seed) for seed in range(4)]
    if INPUTS.is_dir():
        picture, mask = (imageio.imread(INPUTS / f / f"{name}.png") for f in ("cues", "cues-truth"))
        scenes.append((picture, mask > 0))
    for picture, mask in scenes:
        result = segment(picture, preset)
        assert max(best_iou(result.cut(k), mask) for k in counts) >= least


@pytest.mark.parametrize("preset", SWA)
def test_the_most_salient_segment_is_the_object(preset):
    picture, mask = cue_scene("thin-tail")
    found = segment(picture, preset).salient()
    assert best_iou(found[0].mask.astype(int), mask) > 0.9
    assert [s.saliency for s in found] == sorted(s.saliency for s in found)


@pytest.mark.parametrize("preset", DEFAULTS)
def test_every_band_counts(preset):
    picture = np.random.default_rng(0).normal(0, 1, (100, 120, 6))
    mask = np.hypot(*np.mgrid[-50:50, -60:60]) < 30
    picture[..., 5] += 8 * mask
    assert best_iou(segment(picture, preset).cut(2), mask) > 0.95


@pytest.mark.parametrize("preset", DEFAULTS)
def test_a_big_picture_gives_the_same_objects_with_sharp_borders(preset):
    picture, truth = patchwork(3, (1100, 1500))
    result = segment(picture, preset)
    assert result.facts["octaves"] == [[1100, 1500], [550, 750], [343, 468]]
    assert covering(result.cut(6), truth) > 0.997


def test_an_enlarged_photo_gives_the_regions_of_its_small_version():
    photo = data.coffee()[40:361, 60:541]
    big = transform.rescale(photo, 3, channel_axis=2, order=3)
    assert covering(segment(big).cut(8)[1::3, 1::3], segment(photo).cut(8)) > 0.8


def test_grains_of_one_tone_stay_apart_in_a_large_picture():
    rng = np.random.default_rng(0)
    pixels = np.indices((640, 640)).reshape(2, -1).T
    truth = KDTree(rng.uniform(0, 640, (120, 2))).query(pixels)[1].reshape(640, 640) + 1
    tones = ndimage.gaussian_filter(np.where(find_boundaries(truth), 50.0, 170), 0.7)
    labels = segment(rng.normal(tones, 8).clip(0, 255).astype(np.uint8)).cut(120)
    assert covering(labels, truth) > 0.93


def test_a_six_pixel_square_is_found_whole():
    picture = np.random.default_rng(0).normal(80, 2, (200, 240))
    picture[101:107, 53:59] += 100
    np.testing.assert_array_equal(segment(picture).cut(2) == 2, picture > 130)


@pytest.mark.parametrize("preset", ["swa", "swa-classic"])
def test_given_edges_replace_ours(preset):
    truth = patchwork(0, (120, 160))[1]
    lines = (np.diff(truth, axis=0, append=truth[-1:]) | np.diff(truth, append=truth[:, -1:])) != 0
    unrelated = patchwork(1, (120, 160))[0]
    labels = segment(unrelated, preset, edges=lines.astype(float)).cut()
    assert labels.max() == 6
    assert covering(labels, truth) > 0.95


@needs_inputs
@pytest.mark.parametrize("method", DEFAULTS)
@pytest.mark.parametrize("folder", ["same-colour", "same-grey", "close", "holes", "plain"])
def test_reference_inputs(method, folder, tmp_path):
    truth = read_labels(INPUTS / "truth.png") + 1
    if folder == "holes":
        truth[read_labels(INPUTS / "hole.png") > 0] = 0
    results = {}
    for number, path in enumerate(sorted((INPUTS / folder).iterdir())):
        output, cut = tmp_path / str(number), [] if folder == "plain" else ["-k", "5"]
        arguments = ["run", "--method", method, *cut, "--save", "labels", "-o", output, path]
        assert CliRunner().invoke(main, list(map(str, arguments))).exit_code == 0
        (written,) = (output / "labels").iterdir()
        results[path.name] = read_labels(written)
    for name, labels in results.items():
        if folder == "plain":
            assert np.all(labels == 1), name
            continue
        assert covering(labels, truth) >= 0.95, name
        np.testing.assert_array_equal(labels == 0, truth == 0, name)
        np.testing.assert_array_equal(labels, results.get("reference.png", labels), name)
