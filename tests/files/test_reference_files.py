import numpy as np
import PIL.Image
import pytest

from multiseg_cli.errors import InputError
from multiseg_cli.files.read.images import probe, read_source
from multiseg_cli.files.read.labels import read_labels


@pytest.mark.parametrize("folder", ["same-colour", "same-grey"])
def test_one_picture_saved_many_ways_gives_the_same_channels(reference_data, folder):
    expected = read_source(reference_data / "inputs" / folder / "reference.png").image
    for path in (reference_data / "inputs" / folder).iterdir():
        image = read_source(path).image
        np.testing.assert_array_equal(image.channels, expected.channels, err_msg=path.name)
        assert image.valid.all() and image.is_colour == expected.is_colour


def test_close_files_are_upright_and_keep_their_contrast(reference_data):
    truth = read_labels(reference_data / "inputs" / "truth.png")
    for path in (reference_data / "inputs" / "close").iterdir():
        channels = read_source(path).image.channels
        within = sum(channels[:, truth == label].var(axis=1).sum() for label in np.unique(truth))
        assert within / len(np.unique(truth)) < 0.2 * channels.var(axis=(1, 2)).sum(), path.name
        assert np.ptp(np.percentile(channels, [1, 99])) > 0.8, path.name


def test_holes_are_masked_exactly(reference_data):
    hole = read_labels(reference_data / "inputs" / "hole.png") > 0
    for path in (reference_data / "inputs" / "holes").iterdir():
        np.testing.assert_array_equal(read_source(path).image.valid, ~hole)


def test_broken_files_get_one_line(reference_data):
    for path in (reference_data / "inputs" / "broken").iterdir():
        with pytest.raises(InputError, match=r"^[^\n]*(limit|cut short|empty|not an image)[^\n]*$"):
            read_source(path)


def test_every_png_layout_agrees_with_pillow_to_eight_bits(reference_data):
    for path in (reference_data / "pngsuite").glob("*.png"):
        pixels = read_source(path).pixels
        assert pixels.shape[:2] == probe(path)[:2]
        with PIL.Image.open(path) as picture:
            if picture.mode != "I;16":
                expected = np.asarray(picture.convert("RGBA"))[..., :3]
                assert (pixels >> 8 * (pixels.itemsize - 1) == expected).all(), path.name


def test_all_orientations_come_out_upright(reference_data):
    upright = read_source(reference_data / "exif" / "Landscape_1.jpg").image.channels
    for turn in range(2, 9):
        source = read_source(reference_data / "exif" / f"Landscape_{turn}.jpg")
        assert source.metadata.orientation == turn
        # Each file shows its own number, so they are near but not equal.
        flips = (np.flip(upright, axes) for axes in ((), 1, 2, (1, 2)))
        errors = [np.abs(source.image.channels - flip)[:, ::9, ::9].mean() for flip in flips]
        assert errors[0] < min(errors[1:]) / 5
