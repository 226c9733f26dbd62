import numpy as np
import pytest
from scenes import best_iou
from scipy import ndimage
from skimage import data

from multiseg_cli.cues.bands import Renderings, find_projection, project
from multiseg_cli.cues.colour import grey
from multiseg_cli.image import Image
from multiseg_cli.image.resample import shrink_image

PHOTO = data.coffee()[::2, ::2] / 255
SHAPE = PHOTO.shape[:2]


def bands_of(pixels, valid=None):
    return Image.from_array(pixels, valid=valid, is_colour=False)


def rendered(pixels, valid=None):
    image = bands_of(pixels, valid)
    return project(image, find_projection(image))


def mixed(count, seed=0):
    rng = np.random.default_rng(seed)
    return PHOTO @ rng.random((3, count)) * 10 ** rng.uniform(-3, 4, count)


def likeness(one, other):
    return np.corrcoef(one.ravel(), other.ravel())[0, 1]


@pytest.mark.parametrize("count", [2, 3, 4, 6, 13, 200])
def test_mixes_of_a_photo_are_one_picture_with_its_lightness(count):
    seen = rendered(mixed(count))
    assert seen.is_colour and seen.channels.shape == (3, *SHAPE)
    assert seen.channels.min() >= 0 and seen.channels.max() <= 1
    assert likeness(grey(seen), PHOTO.mean(axis=2)) > 0.97


@pytest.mark.parametrize("flipped", [[0, 1], [0, 2, 4], [1, 2, 3, 5]])
def test_where_the_bands_disagree_the_picture_is_still_no_negative(flipped):
    bands = mixed(6)
    bands[..., flipped] *= -1
    assert likeness(grey(rendered(bands)), PHOTO.mean(axis=2)) > 0.97


def test_the_order_of_bands_and_those_that_say_nothing_change_nothing():
    bands, rng = mixed(5), np.random.default_rng(0)
    junk = np.dstack([np.full(SHAPE, 7), rng.normal(0, 1e4, (*SHAPE, 20)), rng.random(SHAPE)])
    more = np.dstack([bands, junk])
    shuffled = more[..., rng.permutation(more.shape[2])]
    np.testing.assert_allclose(rendered(shuffled).channels, rendered(bands).channels, atol=2e-3)


def test_duplicates_add_no_picture_and_no_contrast():
    bands = mixed(4)
    np.testing.assert_allclose(
        rendered(bands.repeat(3, axis=2)).channels, rendered(bands).channels, atol=0.02
    )


def test_quiet_bands_count_more_than_noisy_copies():
    plane = ndimage.gaussian_filter(PHOTO.mean(axis=2), 1)
    noise = np.random.default_rng(0).normal(0, [0.002, 0.2, 0.2, 0.2], (*SHAPE, 4))
    assert likeness(grey(rendered(plane[..., None] + noise)), plane) > 0.995


def test_a_signal_too_faint_for_any_one_band_is_gathered_from_all():
    disc = np.hypot(*np.mgrid[-60:60, -60:60]) < 35
    bands = np.random.default_rng(0).normal(disc[..., None], 1, (120, 120, 100))
    assert best_iou((grey(rendered(bands))[0] > 0.5).astype(int), disc) > 0.98


def test_one_small_object_on_a_wide_field_of_noise_is_kept():
    bands = np.random.default_rng(0).normal(0, 1, (600, 800, 8)).astype(np.float32)
    bands[301:309, 402:410, 6] += 6
    weights = find_projection(bands_of(bands)).weights
    assert weights.shape == (3, 8) and np.flatnonzero(weights.any(axis=0)).tolist() == [6]


@pytest.mark.parametrize(("sources", "most"), [(3, 1), (6, 3), (40, 5)])
def test_the_number_of_pictures_follows_the_information(sources, most):
    rng = np.random.default_rng(0)
    fields = ndimage.gaussian_filter(rng.normal(0, 1, (96, 96, sources)), (3, 3, 0))
    seen = rendered(fields @ rng.normal(0, 1, (sources, 60)))
    assert min(sources // 3, 4) <= len(seen.channels) // 3 <= most
    assert isinstance(seen, Renderings) == (sources > 3) != seen.is_colour


def test_a_crop_or_a_little_noise_hardly_moves_the_colours():
    bands = mixed(6)
    whole = rendered(bands).channels
    noisy = bands + np.random.default_rng(0).normal(0, 0.005 * bands.std((0, 1)), bands.shape)
    assert np.abs(rendered(noisy).channels - whole).mean() < 0.015
    assert np.abs(rendered(bands[3:, 1:]).channels - whole[:, 3:, 1:]).mean() < 0.015


def test_one_projection_gives_the_same_colours_at_any_size():
    image = bands_of(mixed(6))
    projection, small = find_projection(image), (SHAPE[0] // 4, SHAPE[1] // 4)
    before = shrink_image(project(image, projection), small).channels
    after = project(shrink_image(image, small), projection).channels
    assert np.abs(before - after).mean() < 0.002


@pytest.mark.parametrize("seed", range(24))
def test_any_shape_and_mask_gives_channels_in_range_that_ignore_masked_pixels(seed):
    rng = np.random.default_rng(seed)
    shape = tuple(rng.choice([1, 2, 5, 9, 40], 2))
    pixels = rng.normal(0, 1, (*shape, rng.integers(2, 20))).cumsum(axis=seed % 3)
    valid = rng.random(shape) < (0, 0.3, 0.9, 1)[seed % 4]
    seen = rendered(pixels, valid).channels
    assert ((seen >= 0) & (seen <= 1)).all() and not seen[:, ~valid].any()
    pixels[~valid] = 1e6
    np.testing.assert_array_equal(rendered(pixels, valid).channels, seen)
