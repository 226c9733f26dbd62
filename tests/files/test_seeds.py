"""Seeds, saved in the ways that people save them."""

import imagecodecs
import numpy as np
import PIL.Image
import pytest
from scipy import ndimage

from multiseg_cli.errors import InputError
from multiseg_cli.files.read.seeds import read_seeds
from multiseg_cli.files.source import ReadOptions

SEEDS = np.zeros((90, 120), np.uint8)
SEEDS[40:46, 45:75], SEEDS[5:11, 10:110], SEEDS[78:84, 20:100] = 1, 2, 2
BLACK, WHITE, RED, GREEN, BLUE = (0, 0, 0), (255,) * 3, (255, 0, 0), (0, 200, 0), (0, 0, 255)
CLEAR = (9, 9, 9, 0)


def painted(*colours, dtype=np.uint8):
    return np.array(colours, dtype)[SEEDS]


def paletted(order, colours, **info):
    picture = PIL.Image.fromarray(painted(*order))
    picture.putpalette([value for colour in colours for value in colour])
    picture.info.update(info)
    return picture


def soft(pixels):
    return ndimage.gaussian_filter(pixels, (0.8, 0.8, 0)[: pixels.ndim])


def read(folder, pixels, suffix=".png", **options):
    path = folder / f"seeds{suffix}"
    if isinstance(pixels, np.ndarray) and pixels.dtype == np.uint16:
        path.write_bytes(imagecodecs.png_encode(pixels))
    else:
        (PIL.Image.fromarray(pixels) if isinstance(pixels, np.ndarray) else pixels).save(path)
    return read_seeds(path, None, ReadOptions(), SEEDS.shape, **options)[0]


CRISP = {
    "grey": SEEDS,
    "16-bit": SEEDS.astype(np.uint16),
    "8 bits stretched to 16": SEEDS.astype(np.uint16) * 257,
    "grey as RGB": np.dstack([SEEDS] * 3),
    "grey on a clear layer": np.dstack([SEEDS, painted(0, 255, 255)]),
    "visible greys": painted(0, 255, 128),
    "255 for no hint, 0 for the rest": painted(255, 1, 0),
    "red in blue": painted(BLACK, RED, BLUE),
    "green in red": painted(BLACK, GREEN, RED),
    "on white": painted(WHITE, BLUE, RED),
    "16-bit colour": painted(BLACK, RED, BLUE, dtype=np.uint16) * 257,
    "opaque RGBA": painted((*BLACK, 255), (*RED, 255), (*BLUE, 255)),
    "clear layer": painted(CLEAR, (*GREEN, 255), (*RED, 128)),
    "white in black on a clear layer": painted(CLEAR, (*WHITE, 255), (*BLACK, 255)),
    "palette": paletted((0, 1, 2), (BLACK, (128, 0, 0), (0, 128, 0))),
    "palette with a clear entry": paletted((0, 1, 2), (WHITE, BLUE, RED), transparency=0),
    "palette in an editor's order": paletted((2, 0, 1), (RED, BLUE, BLACK)),
    "palette of greys": paletted((1, 2, 0), ((2, 2, 2), BLACK, (1, 1, 1))),
}


@pytest.mark.parametrize("name", CRISP)
def test_crisp_strokes_are_read_exactly(tmp_path, name):
    np.testing.assert_array_equal(read(tmp_path, CRISP[name]), SEEDS)


@pytest.mark.parametrize(
    ("pixels", "suffix"),
    [
        (soft(painted(BLACK, RED, BLUE)), ".png"),
        (soft(painted(WHITE, GREEN, RED)), ".png"),
        (soft(painted((0, 0, 0, 0), (*GREEN, 255), (*RED, 255))), ".png"),
        (painted(BLACK, RED, BLUE), ".jpg"),
        (painted(WHITE, GREEN, RED), ".jpg"),
    ],
)
def test_soft_and_compressed_strokes_keep_their_cores(tmp_path, pixels, suffix):
    seeds = read(tmp_path, pixels, suffix)
    for value in 1, 2:
        drawn, found = value == SEEDS, value == seeds
        assert not np.any(found & ~ndimage.binary_dilation(drawn, iterations=2))
        assert np.sum(found & drawn) > 0.4 * drawn.sum()
    assert seeds.max() == 2


def test_one_paint_is_the_object(tmp_path):
    for pixels in painted(0, 255, 0), painted(255, 0, 255), painted(BLACK, BLUE, BLACK), SEEDS == 1:
        np.testing.assert_array_equal(read(tmp_path, pixels), SEEDS == 1)


def test_many_classes_keep_their_numbers(tmp_path):
    seeds = np.kron(np.arange(108, dtype=np.uint16).reshape(9, 12), np.ones((10, 10), np.uint16))
    np.testing.assert_array_equal(read(tmp_path, seeds), seeds)
    np.testing.assert_array_equal(read(tmp_path, 5 * seeds, needs_subject=False), 5 * seeds)


def test_a_doubt_is_named_and_can_be_settled(tmp_path):
    pixels = painted(BLACK, BLACK, BLUE)
    pixels[:20][SEEDS[:20] == 2] = RED
    with pytest.raises(InputError, match=r"#ff0000, #0000ff; say which .* --object"):
        read(tmp_path, pixels)
    assert read(tmp_path, pixels, subject=(0, 0, 200))[[7, 80], 50].tolist() == [2, 1]
    with pytest.raises(InputError, match="no strokes of #00c800"):
        read(tmp_path, pixels, subject=GREEN)


@pytest.mark.parametrize(
    ("pixels", "suffix", "message"),
    [
        (SEEDS, ".jpg", "too faint"),
        (soft(painted(0, 255, 128)), ".png", "two shades"),
        (
            np.random.default_rng(0).integers(256, size=(90, 120, 3), dtype=np.uint8),
            ".png",
            "blank",
        ),
        (SEEDS / np.float32(4), ".tif", "whole numbers"),
    ],
)
def test_what_cannot_be_trusted_is_refused(tmp_path, pixels, suffix, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, pixels, suffix)
