"""What `swa-objects` promises as shipped, on scenes drawn here and on the sample pictures."""

from pathlib import Path

import imageio.v3 as imageio
import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont
from scenes import best_iou, discs
from scipy import ndimage
from scipy.spatial import KDTree
from skimage import measure, segmentation

from multiseg_cli import segment
from multiseg_cli.evaluate.objects import score_objects

SAMPLES = Path(__file__).parents[2] / "sample_images"


def count(picture, **options):
    return segment(picture, "swa-objects", **options).cut()


def precision(picture, truth, **options):
    return score_objects(count(picture, **options), truth).precision


@pytest.mark.parametrize("contrast", [1, -1])
def test_cells_are_counted_whether_they_touch_or_not(contrast):
    rng, (y, x) = np.random.default_rng(0), np.mgrid[:256, :256]
    lone = np.hypot(y % 64 - 15, x % 64 - 15) < 8
    pairs = np.hypot(y % 64 - 44, np.abs(x % 64 - 40) - 7.5) < 8
    labels = count(rng.normal(contrast * (lone | pairs), 0.1))
    assert labels.max() == 16 * 3
    assert np.mean((labels > 0) == (lone | pairs)) > 0.98


def test_the_coins_are_counted_and_none_leaks_to_the_frame():
    labels = count(imageio.imread(SAMPLES / "coins.png"))
    assert labels.max() == 24
    np.testing.assert_array_equal(segmentation.clear_border(labels), labels)


def test_the_sample_nuclei_are_counted():
    """People outlined 125 in this picture."""
    assert count(imageio.imread(SAMPLES / "nuclei.png")).max() == pytest.approx(125, rel=0.08)


def test_grains_that_fill_the_picture_are_all_objects():
    rng = np.random.default_rng(0)
    sites = (np.indices((6, 6)).reshape(2, -1).T + rng.uniform(0.15, 0.85, (36, 2))) * 50
    truth = KDTree(sites).query(np.indices((300, 300)).transpose(1, 2, 0))[1] + 1
    tones = np.where(segmentation.find_boundaries(truth), 60, rng.uniform(140, 200, 37)[truth])
    labels = count(rng.normal(ndimage.gaussian_filter(tones, 0.7), 8))
    assert score_objects(labels, truth).precision == 1
    assert np.mean(labels > 0) > 0.995


@pytest.mark.parametrize(
    "shape", [(1, 1), (1, 50), (50, 1), (2, 3), (150, 200), (3, 4000), (600, 700)]
)
@pytest.mark.parametrize("noise", [0, 1.2, 15])
def test_a_blank_field_has_no_object(shape, noise):
    picture = np.rint(np.random.default_rng(0).normal(120, noise, shape)).astype(np.uint8)
    assert not count(picture).any()


def test_uneven_light_is_no_object():
    y, x = np.mgrid[-1:1:300j, -1:1:400j]
    assert not count(np.random.default_rng(0).normal(200 - 25 * (y**2 + x**2), 2)).any()


def test_widths_from_6_to_400_pixels_are_found_in_one_picture():
    y, x = np.mgrid[:700, :900]
    circles = [(250, 250, 400), (520, 680, 180), (150, 620, 90), (600, 330, 40), (600, 150, 20)]
    circles += [(320, 560 + 45 * i, width) for i, width in enumerate([6, 6, 8, 8, 12, 12])]
    truth = sum(n * (np.hypot(y - v, x - u) <= w / 2) for n, (v, u, w) in enumerate(circles, 1))
    picture = np.random.default_rng(0).normal(ndimage.gaussian_filter(1.0 * (truth > 0), 0.7), 0.04)
    assert precision(picture, truth) == 1


@pytest.mark.parametrize("width", [7, 150, 600])
def test_a_given_diameter_sets_the_scale(width):
    picture, truth = discs(0, radius=width / 2, grid=(2, 2) if width < 500 else (1, 1))
    result = segment(picture, "swa-objects", overrides={"fitted.diameter": width})
    assert 15 < result.facts["working_scale"] * width < 50
    assert score_objects(result.cut(), truth).precision == 1


@pytest.mark.parametrize("channels", [2, 3, 4, 7])
@pytest.mark.parametrize("contrast", [1, -1])
def test_channels_of_noise_do_no_harm(channels, contrast):
    picture, truth = discs(channels)
    bands = np.random.default_rng(1).normal(0, 50, (*truth.shape, channels))
    bands[..., channels // 2] = contrast * picture
    assert precision(bands, truth) == 1


@pytest.mark.parametrize("channels", [2, 3, 5])
def test_objects_are_found_whichever_channel_shows_them(channels):
    truth, rng = discs(0)[1], np.random.default_rng(0)
    shown = [(truth > 0) & (truth % channels == c) for c in range(channels)]
    assert precision(np.dstack([rng.normal(mask, 0.05) for mask in shown]), truth) == 1


@pytest.mark.parametrize("ink", [1.3, 60])
def test_lettering_and_a_scale_bar_are_not_counted(ink):
    picture, truth = (np.pad(a, ((0, 60), (0, 0)), "constant") for a in discs(0, noise=0))
    sheet = Image.new("L", truth.shape[::-1])
    pen, top = ImageDraw.Draw(sheet), len(truth) - 55
    pen.text((20, top), "(b)   50 um", 255, ImageFont.load_default(24))
    pen.rectangle((70, top + 34, 170, top + 41), 255)
    picture = np.random.default_rng(0).normal(picture, 0.05)
    assert precision(picture + np.asarray(sheet) / 255 * (ink - picture), truth) == 1


@pytest.mark.parametrize("seed", range(3))
def test_masked_pixels_have_no_say(seed):
    picture = discs(seed)[0]
    valid = np.ones(picture.shape, bool)
    valid[:, 60 + 9 * seed : 90] = False
    labels = count(picture, mask=valid)
    assert labels.any()
    assert not labels[~valid].any()
    np.testing.assert_array_equal(count(np.where(valid, picture, 99), mask=valid), labels)


def test_any_count_is_exact_connected_and_nested():
    result = segment(imageio.imread(SAMPLES / "nuclei.png")[:256, :256], "swa-objects")
    own, coarser = result.cut().max(), None
    for k in (1, 2, own - 5, own, own + 10):
        labels = result.cut(k)
        assert labels.max() == k
        np.testing.assert_array_equal(labels, measure.label(labels, connectivity=1))
        if coarser is not None:
            assert np.unique([labels.ravel(), coarser.ravel()], axis=1).shape[1] == k + 1
        coarser = labels


def test_the_picture_s_levels_and_salient_segments_hold_objects():
    picture, truth = discs(0)
    result = segment(picture, "swa-objects")
    assert result.levels().pictures
    assert all(np.mean(truth[found.mask] > 0) > 0.8 for found in result.salient())


@pytest.mark.parametrize("fill", [-9999, 65535])
@pytest.mark.parametrize("margins", [((0, 0), (3, 0)), ((12, 0), (0, 5)), 60])
def test_a_fill_value_is_not_counted(fill, margins):
    picture, truth = discs(0)
    filled = np.pad(1000 + 300 * picture, margins, constant_values=fill)
    assert precision(filled, np.pad(truth, margins)) == 1


def test_far_brighter_nuclei_stay_in_the_hierarchy_of_their_cells():
    picture, cells = discs(0, radius=20, grid=(6, 6))
    nuclei = cells * (ndimage.distance_transform_edt(np.isin(cells, [9, 28])) > 11)
    result = segment(1000 + 300 * picture + 30000 * (nuclei > 0), "swa-objects")
    assert score_objects(result.cut(), cells).precision == 1
    leaves = result.cut(threshold=0)
    shares = ndimage.mean(nuclei > 0, leaves, np.arange(leaves.max() + 1))
    assert best_iou((shares[leaves] > 0.5).astype(int), nuclei > 0) > 0.8


@pytest.mark.parametrize(("shape", "across"), [((16, 16), 5), ((30, 50), 2), ((80, 80), 1)])
@pytest.mark.parametrize(("contrast", "noise"), [(1, 0), (1, 0.03), (-1, 0.03)])
def test_crisp_upright_boxes_are_objects_and_not_scale_bars(shape, across, contrast, noise):
    box = np.pad(np.ones(shape, int), shape[0] // 2 + 4)
    truth = np.kron(np.arange(1, across**2 + 1).reshape(across, across), box)
    assert precision(np.random.default_rng(0).normal(contrast * (truth > 0), noise), truth) == 1
