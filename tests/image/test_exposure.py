import io

import numpy as np
import PIL.Image
import PIL.ImageDraw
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


def cells(seed=0, side=200, contrast=40, spacing=40, radius=11):
    """Discs ``contrast`` deviations above the noise, scaled to about [0, 1], and where they are."""
    y, x = np.mgrid[:side, :side] % spacing - spacing // 2
    inside = np.hypot(y, x) < radius
    return inside + np.random.default_rng(seed).normal(0, 1 / contrast, inside.shape), inside


def contrast_of(pixels, inside, shown):
    mapped = channels(pixels)
    return np.median(mapped[inside & shown]) - np.median(mapped[~inside & shown])


FILLS = [
    (np.float32, 0.1, 0.2, -9999),
    (np.float64, 0.1, 0.2, -1e30),
    (np.float32, 280, 15, 0),
    (np.uint16, 30000, 900, 0),
    (np.uint16, 300, 900, 65535),
    (np.int16, 300, 900, -32768),
    (np.int32, 300, 900, -(2**31)),
    (np.uint8, 10, 30, 255),
    (np.uint8, 210, 30, 0),
]


@pytest.mark.parametrize(("dtype", "level", "gain", "fill"), FILLS)
@pytest.mark.parametrize("cover", ["bar", "strip", "most", "nearly all", "scattered"])
def test_a_fill_value_leaves_the_content_its_contrast(dtype, level, gain, fill, cover):
    picture, inside = cells(side=1000 if cover == "nearly all" else 200)
    y, x = np.indices(inside.shape)
    filled = {
        "bar": (y > 190) & (y < 195) & (x > 150),
        "strip": y > 170,
        "most": x > 45,
        "nearly all": (x > 40) | (y > 40),
        "scattered": np.random.default_rng(1).random(inside.shape) < 0.3,
    }[cover]
    pixels = np.where(filled, fill, level + gain * picture).astype(dtype)
    assert contrast_of(pixels, inside, ~filled) > 0.55
    assert np.all(channels(pixels)[filled] == (fill > level))


@pytest.mark.parametrize(
    "scene", [{"contrast": 4}, {"contrast": np.inf}, {"spacing": 200, "radius": 3}]
)
def test_faint_clean_and_sparse_cells_survive_a_bar_and_a_fill(scene):
    picture, inside = cells(**scene)
    pixels = np.rint(1000 + 400 * picture)
    alone = contrast_of(pixels, inside, True)
    pixels[190:195, 150:], pixels[:, :6] = 65535, -9999
    assert contrast_of(pixels, inside, np.abs(pixels) < 9999) > 0.55 * alone


@pytest.mark.parametrize(("level", "paper"), [(300, 0), (300, 20000), (30000, 0), (300, None)])
def test_a_caption_with_smooth_lettering_leaves_the_cells(level, paper):
    picture, inside = cells()
    pixels = level + 900 * picture
    page = PIL.Image.new("L", (200, 30))
    PIL.ImageDraw.Draw(page).text((4, 4), "20 kV  x5,000  10 um", fill=255, font_size=18)
    ink = np.asarray(page) / 255
    pixels[170:] = ink * 65535 + (1 - ink) * (pixels[170:] if paper is None else paper)
    assert contrast_of(pixels.astype(np.uint16), inside, np.indices(inside.shape)[0] < 170) > 0.5


def lettered(pixels, white):
    page = PIL.Image.new("L", pixels.shape[::-1])
    PIL.ImageDraw.Draw(page).text((4, 4), "20 kV  x5,000", fill=255, font_size=24)
    ink = np.asarray(page) / 255
    return ink * white + (1 - ink) * pixels


def test_lettering_leaves_smooth_content_and_uneven_cells():
    picture, inside = cells()
    y, x = np.indices(inside.shape)
    for content in (np.sin(x / 60) + y / 100, picture * np.exp(x / 70) / 8):
        pixels = 300 + 500 * content
        assert channels(lettered(pixels, 65535))[40:].std() > 0.7 * channels(pixels)[40:].std()


def test_lettering_in_a_jpeg_leaves_dim_cells():
    picture, inside = cells()
    pixels = as_jpeg(lettered(8 + 28 * picture, 255), 85)
    assert contrast_of(pixels, inside, True) > 0.5


def test_the_glow_of_saturated_objects_is_not_taken_for_content():
    y, x = np.mgrid[:300, :300] % 150 - 75
    glow = 6000 * np.exp(-(x * x + y * y) / 60)
    pixels = np.random.default_rng(0).normal(100 + glow, 5).clip(0, 4095).astype(np.uint16)
    np.testing.assert_allclose(channels(pixels), (pixels - 100.0) / 3995, atol=0.01)


@pytest.mark.parametrize("count", [1, 5, 25])
def test_bright_nuclei_and_dim_cells_are_both_kept(count):
    picture, inside = cells(side=400)
    nuclei = cells(side=400, radius=5)[1] & (np.indices(inside.shape) < 40 * count**0.5).all(axis=0)
    pixels = 100 + 150 * picture
    pixels[nuclei] *= 12
    mapped = channels(pixels)
    assert contrast_of(pixels, inside, ~nuclei) > 0.6
    assert np.median(mapped[nuclei]) - np.median(mapped[inside & ~nuclei]) > 0.15


@pytest.mark.parametrize("seed", range(8))
def test_the_order_of_values_is_kept(seed):
    random = np.random.default_rng(seed)
    pixels = cells(seed)[0] * 10.0 ** random.integers(-3, 4)
    for y, x, size in random.integers(2, 60, (3, 3)):
        pixels[y : y + size, x : x + size] = random.choice([-1, 1]) * 10.0 ** random.integers(9)
    assert np.all(np.diff(channels(pixels).ravel()[np.argsort(pixels, axis=None)]) >= 0)


def test_a_few_objects_on_shading_stay_linear():
    picture, inside = cells(contrast=600, spacing=100, radius=6)
    pixels = 3000 * picture + np.linspace(200, 500, 200)
    assert contrast_of(pixels, inside, True) > 0.85


def test_a_drawing_stays_linear():
    tones = np.array([0, 40, 255], np.uint8)
    mapped = channels(np.tile(tones.repeat(30), (60, 1)))
    np.testing.assert_allclose(mapped[0, ::30], tones / 255, atol=1e-3)


def as_jpeg(values, quality):
    file = io.BytesIO()
    PIL.Image.fromarray(np.rint(values).astype(np.uint8)).save(file, "JPEG", quality=quality)
    return np.asarray(PIL.Image.open(file))


@pytest.mark.parametrize("quality", [30, 50, 70])
@pytest.mark.parametrize("tint", [0, (3, 0, 5)])
def test_a_blank_jpeg_is_not_stretched(quality, tint):
    glass = np.random.default_rng(0).normal(220, 1.5, (256, 256, 1)) + np.add(tint, [0, 0, 0])
    pixels = as_jpeg(glass + np.linspace(0, 8, 256)[:, None], quality)[3:, 5:]
    assert np.ptp(channels(pixels)) < 0.06


def test_dim_cells_in_a_jpeg_are_stretched():
    picture, inside = cells(contrast=10)
    assert contrast_of(as_jpeg(10 + 14 * picture, 70), inside, True) > 0.35


def test_a_range_that_clips_nearly_everything_is_noted():
    pixels = (1000 + 900 * cells()[0]).astype(np.uint16)
    (note,) = Image.from_array(pixels, value_range=(0, 255)).notes
    assert "0,255 clips 100% of the pixels" in note
    assert not Image.from_array(pixels, value_range=(1000, 1500)).notes
