import imageio.v3 as iio
import numpy as np
import pytest
from batch.harness import blocks, run, save

from multiseg_cli import segment
from multiseg_cli.errors import InputError, UsageError
from multiseg_cli.presets import Preset
from multiseg_cli.regions.segmentation import Segmentation


def test_the_presets_cut_is_the_default_and_overrides_apply():
    assert segment(blocks(), "trial.yaml").cut().max() == 4
    assert segment(blocks(), "trial.yaml", overrides={"k": np.int64(7)}).cut().max() == 7


def test_every_way_to_leave_pixels_out_gives_the_same_labels():
    grey, hole = blocks(), np.zeros((12, 16), bool)
    hole[2:7, 3:9] = True
    expected = segment(grey, "trial.yaml", mask=~hole).cut()
    assert np.array_equal(expected == 0, hole)
    rgba = np.dstack([grey, grey, grey, np.uint8(255) * ~hole])
    for array in (np.where(hole, np.nan, grey), np.ma.array(grey, mask=hole)):
        assert np.array_equal(segment(array, "trial.yaml").cut(), expected)
    with pytest.warns(UserWarning, match="masked the 30 pixels .* is_colour=False"):
        assert np.array_equal(segment(rgba, "trial.yaml").cut(), expected)


def test_a_fourth_band_that_is_no_alpha_masks_nothing():
    bands = np.dstack([blocks(seed) for seed in range(4)])
    assert segment(bands, "trial.yaml", is_colour=False).cut().min() == 1
    assert segment(bands.astype(np.uint16) * 3, "trial.yaml").cut().min() == 1
    assert segment(bands, "trial.yaml").cut().min() == 1
    bands[:8, :, 3] = 0  # A sparse stain, of which a little is saturated.
    bands[8, 0, 3] = 255
    assert segment(bands, "trial.yaml").cut().min() == 1


def test_edges_are_scaled_by_their_type():
    edges = blocks(3)
    expected = segment(edges, "trial.yaml").cut()
    for given in (edges, edges / 255):
        assert np.array_equal(segment(blocks(), "trial.yaml", edges=given).cut(), expected)


@pytest.mark.parametrize(("white", "dtype"), [(1, "u1"), (1, "?"), (255, "u2"), (255, "f4")])
def test_edges_are_scaled_as_the_command_scales_them(white, dtype):
    edges = np.zeros((12, 16), dtype)
    edges[:, 5] = edges[6] = white
    np.save("edges.npy", edges)
    run(save("a.png"), "--edges", "edges.npy", "--threshold", "0.3", "-o", "out")
    labels = segment(blocks(), "trial.yaml", edges=edges).cut(threshold=0.3)
    assert labels.max() > 1
    assert np.array_equal(labels, iio.imread("out/labels/a.png"))


@pytest.mark.parametrize("shape", [(31, 61, 57), (3, 40, 50), (8, 12, 10), (2, 3, 20, 30)])
def test_ambiguous_axes_get_the_message_that_a_file_would(shape):
    np.save("a.npy", np.zeros(shape))
    with pytest.raises(InputError, match="frames from channels") as refusal:
        segment(np.zeros(shape), "trial.yaml")
    assert f"a.npy: {refusal.value}" in run("a.npy", status=1).stderr.splitlines()


def test_many_channels_are_bands_if_they_are_said_or_seen_to_be():
    cube = np.dstack([blocks(seed, cell=8) for seed in range(20)])
    expected = segment(cube[np.newaxis], "trial.yaml").cut()
    assert expected.shape == (24, 32)
    assert np.array_equal(segment(cube, "trial.yaml", is_colour=False).cut(), expected)
    wide = cube.repeat(2, 0).repeat(2, 1)
    assert np.array_equal(segment(wide, "trial.yaml").cut()[::2, ::2], expected)
    with pytest.raises(InputError, match="channels first"):
        segment(np.zeros((3, 40, 50)), "trial.yaml", is_colour=False)


def test_each_note_is_a_warning_at_the_callers_line(monkeypatch):
    monkeypatch.setattr(Preset, "segment", lambda *_: Segmentation(notes=("one", "two")))
    with pytest.warns(UserWarning) as caught:
        segment(blocks(), "trial.yaml")
    assert [(str(w.message), w.filename) for w in caught] == [("one", __file__), ("two", __file__)]


@pytest.mark.parametrize(
    ("array", "options", "error", "message"),
    [
        (np.zeros((3, 40, 50)), {}, InputError, "channels first"),
        (np.zeros(5), {}, InputError, "shape"),
        (blocks(), {"mask": np.ones((2, 2))}, InputError, "the mask is"),
        (blocks(), {"edges": blocks() - 1.0}, InputError, "negative"),
        (np.zeros((2, 8, 9, 1)), {}, InputError, "2 frames"),
        (blocks(), {"value_range": (1, 1)}, UsageError, "low, high"),
        (blocks(), {"edges": blocks(), "overrides": {"takes_edges": False}}, UsageError, "cannot"),
    ],
)
def test_mistakes_are_named(array, options, error, message):
    with pytest.raises(error, match=message):
        segment(array, "trial.yaml", **options)
