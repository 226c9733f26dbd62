import numpy as np
import pytest
from scenes import patchwork

from multiseg_cli.image import Image

PICTURE = patchwork(0, (90, 120), channels=1)[0][..., 0]


def channels(pixels):
    return Image.from_array(pixels).channels[0]


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize(
    "resave",
    [
        lambda a: a.astype(np.uint16) * 257,
        lambda a: a / np.float32(255),
        lambda a: a / 255,
        lambda a: a.astype(np.float32),
        lambda a: a.astype(np.int32) + 2**30,
    ],
)
def test_depth_and_offset_change_nothing(seed, resave):
    picture = patchwork(seed)[0] // (1 + seed * 3)
    expected = Image.from_array(picture).channels
    np.testing.assert_array_equal(Image.from_array(resave(picture)).channels, expected)


@pytest.mark.parametrize("size", [1, 2, 3])
def test_hot_pixels_leave_the_picture_its_contrast(size):
    pixels = PICTURE.astype(np.uint16) + 5000
    pixels[40 : 40 + size, 50 : 50 + size] = 65535
    assert channels(pixels).std() > 0.8 * channels(PICTURE).std()


def test_a_hot_pixel_in_one_row_is_ignored():
    row = np.linspace(100, 900, 400).astype(np.uint16)[None]
    row[0, 7] = 65535
    assert channels(row).std() > 0.25


def test_rare_objects_on_noise_are_not_clipped():
    pixels = np.random.default_rng(0).normal(100, 3, (300, 300))
    pixels[10:15, 10:15], pixels[50:55, 50:55] = 2000, 4000
    mapped = channels(pixels)
    assert mapped[52, 52] - mapped[12, 12] > 0.4


@pytest.mark.parametrize("factor", [np.uint8(1), np.uint16(257), np.float32(1 / 255)])
def test_a_step_of_noise_on_a_blank_tile_stays_small(factor):
    blocks = np.random.default_rng(0).integers(127, 130, (10, 10), np.uint8)
    assert np.ptp(channels(np.kron(blocks, np.ones((8, 8), np.uint8)) * factor)) < 0.07


def test_the_largest_float_is_missing_data():
    pixels = PICTURE.astype(np.float32)
    pixels[:20] = np.finfo(np.float32).min
    image = Image.from_array(pixels)
    assert not image.valid[:20].any()
    np.testing.assert_array_equal(image.valid[20:], True)
    assert image.channels[0, 20:].std() > 0.2
