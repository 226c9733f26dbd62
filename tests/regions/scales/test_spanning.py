"""One hierarchy across scales. Most pictures here are just large enough for several tiles."""

import subprocess
import sys
from dataclasses import astuple

import numpy as np
import pytest
from scenes import best_iou, covering, patchwork, to_bytes
from scipy import ndimage
from skimage import data, measure, transform

from multiseg_cli import segment, segment_volume
from multiseg_cli.image import Image
from multiseg_cli.image.rasters import DiskArray
from multiseg_cli.image.windows import InMemory, tiles
from multiseg_cli.kernels.cores import Cores
from multiseg_cli.presets import load_preset
from multiseg_cli.regions.scales import octaves
from multiseg_cli.regions.scales.spanning import TILE_SIDE

PRESETS = ["swa", "swa-classic", "average-cuts"]


def assert_same(one, other):
    for a, b in zip(astuple(one), astuple(other), strict=True):
        np.testing.assert_array_equal(a, b)


@pytest.fixture(scope="module")
def sheet():
    """Four sharp photos."""
    photos = data.coffee(), data.rocket(), data.astronaut(), data.immunohistochemistry()
    parts = [photo[:400, :500] for photo in photos]
    picture = np.vstack([np.hstack(parts[:2]), np.hstack(parts[2:])])
    return picture, segment(picture)


@pytest.mark.parametrize(("seed", "preset"), list(enumerate(PRESETS * 2)))
def test_cuts_are_exact_connected_and_in_raster_order_under_any_mask(seed, preset):
    rng = np.random.default_rng(seed)
    shape = (500, 1500) if seed == 3 else tuple(rng.integers(TILE_SIDE + 1, 780, 2))
    picture = patchwork(seed, shape, channels=(3, 1, 3, 5, 2, 1)[seed], cells=20)[0]
    valid = rng.random(shape) > 0.01 * (seed % 2)
    valid[:, 100:102] = False
    valid[:400, :400] &= seed % 3 != 0  # The whole of the first tile
    result = segment(picture, preset, mask=valid)
    assert "octaves" in result.facts and result.facts["working_scale"] == 1
    assert np.all(np.diff(result.hierarchy.heights, prepend=0, append=1) >= 0)
    parts = measure.label(valid, connectivity=1).max()
    for k in parts, parts + 30, result.hierarchy.leaf_count:
        labels = result.cut(k)
        assert labels.max() == k
        np.testing.assert_array_equal(labels > 0, valid)
        np.testing.assert_array_equal(labels, measure.label(labels, connectivity=1))


@pytest.mark.parametrize("preset", PRESETS)
def test_blank_and_wholly_masked_pictures(preset):
    grain = np.rint(np.random.default_rng(0).normal(120, 1.2, (700, 900))).astype(np.uint8)
    assert np.all(segment(grain, preset).cut() == 1)
    assert np.all(segment(np.zeros((3, 210_000)), preset).cut() == 1)
    assert not segment(np.full((700, 900), np.nan), preset).cut(3).any()


@pytest.mark.parametrize("preset", ["swa", "average-cuts"])
def test_any_number_of_cores_gives_the_same_hierarchy(preset):
    image = Image.from_array(patchwork(1, (600, 1000), cells=30)[0])
    hierarchies = []
    for count in 1, 4:
        with Cores(count).working():
            hierarchies.append(load_preset(preset).segment(image).hierarchy)
    assert_same(*hierarchies)


def test_windows_and_a_store_on_disk_give_the_same_hierarchy(sheet, tmp_path):
    picture, expected = sheet
    store = DiskArray(picture.shape[:2], np.int32, tmp_path)
    found = load_preset("swa").segment_windows(InMemory(Image.from_array(picture)), store).hierarchy
    assert found.leaves is store
    np.testing.assert_array_equal(store[:, :], expected.hierarchy.leaves)
    np.testing.assert_array_equal(found.merges, expected.hierarchy.merges)


def test_octaves_that_are_not_held_are_made_from_small_windows(monkeypatch):
    class Watched(InMemory):
        def window(self, rows, columns):
            sizes.append((rows.stop - rows.start) * (columns.stop - columns.start))
            return super().window(rows, columns)

    sizes, scale = [], load_preset("swa").parameters.fitted.scale
    valid = np.random.default_rng(0).random((1501, 1803)) > 0.2
    image = Image.from_array(patchwork(0, valid.shape, channels=1)[0], valid=valid)
    held = octaves.find_octaves(InMemory(image), scale)
    monkeypatch.setattr(octaves, "MOST_HELD_VALUES", 0)
    monkeypatch.setattr(octaves, "ALWAYS_HELD", 200_000)
    made = octaves.find_octaves(Watched(image), scale)
    window = slice(200, 751), slice(301, 902)
    one, other = (each.levels[1].picture.window(*window) for each in (held, made))
    np.testing.assert_array_equal(one.channels, other.channels)
    np.testing.assert_array_equal(one.valid, other.valid)
    np.testing.assert_allclose(held.contrast, made.contrast, rtol=1e-3)
    assert made.valid_count == valid.sum() and max(sizes) < 300_000


@pytest.mark.parametrize("k", [300, 3000, 10**6])
def test_a_seam_has_hardly_more_border_than_any_other_line(sheet, k):
    labels = sheet[1].cut(k)
    share = (labels[:, 1:] != labels[:, :-1]).mean(axis=0)
    seams = np.array(sorted({tile.core[1].start for tile in tiles(labels.shape, TILE_SIDE)})[1:])
    beside = [share[seams - 1 + step] for step in (-48, -32, -16, 16, 32, 48)]
    assert len(seams) and share[seams - 1].mean() < 1.6 * np.mean(beside)


@pytest.mark.parametrize("shift", [-2, -1, 0, 1, 2])
def test_an_edge_along_a_seam_holds(shift):
    seam = tiles((700, 700), TILE_SIDE)[1].core[1].start
    right = np.broadcast_to(np.arange(700) >= seam + shift, (700, 700))
    picture = to_bytes(np.random.default_rng(0).normal(0.3 + 0.3 * right, 0.02))
    assert np.count_nonzero((segment(picture).cut(2) == 2) != right) < 100


def test_the_top_of_a_soft_photo_is_its_small_version():
    big = transform.resize(data.coffee(), (900, 1350), order=3)
    with pytest.warns(UserWarning, match="shrunk"):
        small = segment(big, megapixels=0.16)
    assert covering(segment(big).cut(6), small.cut(6)) > 0.85


@pytest.mark.parametrize("preset", PRESETS)
def test_cables_and_spots_are_regions_with_straight_borders(preset):
    y, x = np.ogrid[:1200, :1600]
    things = [(abs(y - 150 - 0.11 * x) < 3) & (abs(x - 800) < 700), np.hypot(y - 600, x - 400) < 9]
    ground = y > 800 + 0.07 * x
    picture = np.where(things[0] | things[1], 0.15, np.where(ground, 0.45, 0.75))
    labels = segment(to_bytes(np.random.default_rng(0).normal(picture, 0.015)), preset).cut(12)
    assert min(best_iou(labels, thing) for thing in things) > 0.8
    lower = np.isin(labels, np.flatnonzero(ndimage.mean(ground, labels, range(1, 13)) > 0.5) + 1)
    assert np.abs(lower.sum(axis=0) - ground.sum(axis=0)).max() <= 3


def test_a_shaded_sky_has_no_stark_border():
    y, x = np.ogrid[:1400, :2600]
    glow = 0.1 + 0.8 * np.exp(-np.hypot(y - 1400, x - 1200) / 500)
    picture = np.random.default_rng(0).normal(glow[..., None] * [1, 0.9, 0.8], 0.002)
    assert segment(to_bytes(picture)).hierarchy.heights.max() < 0.2


def test_a_micrograph_keeps_its_small_objects():
    rng = np.random.default_rng(0)
    empty = np.ones((900, 1000), bool)
    centres = np.mgrid[30:880:45, 30:980:45].reshape(2, -1)
    centres += rng.integers(-10, 10, centres.shape)
    empty[*centres] = False
    labels = segment(rng.normal(ndimage.distance_transform_edt(empty) < 8, 0.1)).cut()
    areas = np.bincount(labels.ravel())[labels[*centres]]
    assert np.mean((areas > 150) & (areas < 250)) > 0.97 and labels.max() < 1.05 * len(areas)


def test_the_inside_shown_is_that_of_the_small_version(sheet):
    picture, result = sheet
    assert list(result.levels().arrays["nodes"].shape) == result.facts["octaves"][-1]
    assert len(result.summary()["level_sizes"]) == result.facts["levels"]
    assert {one.mask.shape for one in result.salient()} == {picture.shape[:2]}


def test_a_volume_of_large_slices():
    picture, truth = patchwork(2, (520, 540), channels=1, cells=3)
    assert covering(segment_volume(np.stack([picture] * 2)).cut(3), np.stack([truth] * 2)) > 0.99


def test_a_small_picture_loads_none_of_this():
    script = (
        "import sys, numpy, multiseg_cli; multiseg_cli.segment(numpy.eye(321, 481)).cut();"
        "sys.exit('multiseg_cli.regions.scales' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], check=True)
