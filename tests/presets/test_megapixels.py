"""``--megapixels``, the one way to trade detail for time."""

import json
from pathlib import Path

import imageio.v3 as imageio
import numpy as np
import pytest
from click.testing import CliRunner
from scenes import covering, patchwork
from scipy import ndimage
from skimage import measure

from multiseg_cli import segment, segment_volume
from multiseg_cli.cli import main
from multiseg_cli.errors import UsageError
from multiseg_cli.image import Image
from multiseg_cli.image.windows import InMemory
from multiseg_cli.presets import load_preset

pytestmark = pytest.mark.filterwarnings("ignore:shrunk")
PICTURE, TRUTH = patchwork(3, (240, 320), channels=1, cells=4)
NOTE = "shrunk from 320×240 to 164×123"


def discs(shape=(300, 400)):
    empty = np.ones(shape, bool)
    empty[50::100, 50::100] = False
    inside = ndimage.distance_transform_edt(empty) < 24
    return np.random.default_rng(0).normal(ndimage.gaussian_filter(1.0 * inside, 1), 0.03), inside


@pytest.mark.parametrize("preset", ["swa", "swa-classic", "swa-paper", "average-cuts"])
def test_a_shrunk_picture_is_told_of_and_has_borders_at_full_size(preset):
    with pytest.warns(UserWarning, match=NOTE):
        result = segment(PICTURE, preset, megapixels=0.02)
    assert result.facts["working_scale"] == pytest.approx(164 / 320)
    assert covering(result.cut(4), TRUTH) > 0.95
    assert result.salient is None or result.salient()[0].mask.shape == TRUTH.shape


@pytest.mark.parametrize("megapixels", ["all", 0.0768, 5])
def test_a_limit_that_is_not_reached_changes_nothing(megapixels):
    result = segment(PICTURE, megapixels=megapixels)
    assert result.notes == () and result.facts == segment(PICTURE).facts


def test_superpixels_and_given_edges_obey():
    assert segment(PICTURE, "swa-superpixels", megapixels=0.02).cut(50).max() == 50
    lines = ndimage.morphological_gradient(TRUTH, 2) > 0
    result = segment(PICTURE, edges=1.0 * lines, megapixels=0.004)
    assert "to 74×55" in result.notes[0] and covering(result.cut(), TRUTH) > 0.95


@pytest.mark.filterwarnings("ignore:changing")
def test_a_k_way_cut_says_when_it_shrinks_and_all_stops_it():
    quick = {"scales": [1], "elongations": [1], "leaves.nodes": 200, "working_pixels": 20_000}
    results = [
        segment(PICTURE, "average-cuts-paper", overrides=quick, megapixels=limit)
        for limit in (None, 0.005, "all")
    ]
    assert NOTE in results[0].notes[0]
    assert [r.facts["working_shape"] for r in results] == [[123, 164], [62, 82], [240, 320]]
    assert results[1].cut(3).shape == TRUTH.shape
    assert not any("shrunk" in note for note in results[2].notes)


@pytest.mark.parametrize("is_masked", [False, True])
def test_objects_keep_their_ground_and_their_diameter(is_masked):
    picture, inside = discs()
    valid = np.ones(picture.shape, bool)
    valid[:, 101] = not is_masked
    diameter = {"fitted.diameter": 48}
    result = segment(picture, "swa-objects", mask=valid, overrides=diameter, megapixels=0.03)
    labels = result.cut()
    assert labels.max() == 12 and np.mean((labels > 0) != inside) < 0.02
    assert result.facts["working_scale"] == pytest.approx(30 / 48, rel=0.02)


@pytest.mark.parametrize("preset", ["swa", "swa-objects"])
def test_a_volume_is_limited_slice_by_slice(preset):
    picture, inside = discs((200, 200))
    result = segment_volume(np.stack([picture] * 4), preset, voxel_size=(8, 1, 1), megapixels=0.01)
    assert [note[:29] for note in result.notes] == ["shrunk from 200×200 to 100×10"]
    labels = result.cut(4 + (preset == "swa"))
    assert covering(labels, np.stack([measure.label(inside)] * 4)) > 0.8


def test_by_windows_a_picture_is_halved_until_it_fits():
    valid = np.random.default_rng(0).random(TRUTH.shape) > 0.1
    picture, store = InMemory(Image.from_array(PICTURE, valid=valid)), np.zeros_like(TRUTH, "i4")
    result = load_preset("swa").limited_to(0.03).segment_windows(picture, store)
    assert "to 160×120" in result.notes[0] and covering(result.cut(4), TRUTH * valid) > 0.95
    np.testing.assert_array_equal(store > 0, valid)
    numbers, firsts = np.unique(store[valid], return_index=True)
    assert np.all(np.diff(firsts) > 0) and len(numbers) == result.hierarchy.leaf_count


@pytest.mark.parametrize("value", [0, -1, float("nan"), "most", [1]])
def test_a_bad_limit_is_refused(value):
    with pytest.raises(UsageError, match="megapixels"):
        segment(PICTURE, megapixels=value)


def test_the_command_tells_records_and_resumes(tmp_path, monkeypatch):
    def run(*options):
        result = CliRunner().invoke(main, ["run", "a.png", "-o", "out", *options])
        assert result.exit_code == 0, result.output
        return result.output, json.loads(Path("out/records/a.json").read_text())

    monkeypatch.chdir(tmp_path)
    imageio.imwrite("a.png", PICTURE[..., 0])
    said, small = run("--megapixels", "0.02")
    assert NOTE in said and small["facts"]["megapixels"] == 0.02
    assert run("--megapixels", "0.02")[1] == small
    said, full = run()
    assert "shrunk" not in said and full["facts"]["working_scale"] == 1
    assert run("--megapixels", "all")[1] == full
    assert CliRunner().invoke(main, ["run", "a.png", "--megapixels", "0"]).exit_code == 2
