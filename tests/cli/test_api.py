import numpy as np
import pytest
from batch.harness import blocks

from multiseg_cli import segment
from multiseg_cli.errors import InputError, UsageError


def test_the_presets_cut_is_the_default_and_overrides_apply():
    assert segment(blocks(), "trial.yaml").cut().max() == 4
    assert segment(blocks(), "trial.yaml", overrides={"k": np.int64(7)}).cut().max() == 7


def test_every_way_to_leave_pixels_out_gives_the_same_labels():
    grey, hole = blocks(), np.zeros((12, 16), bool)
    hole[2:7, 3:9] = True
    expected = segment(grey, "trial.yaml", mask=~hole).cut()
    assert np.array_equal(expected == 0, hole)
    rgba = np.dstack([grey, grey, grey, np.uint8(255) * ~hole])
    for array in (np.where(hole, np.nan, grey), np.ma.array(grey, mask=hole), rgba):
        assert np.array_equal(segment(array, "trial.yaml").cut(), expected)


def test_a_fourth_band_that_is_no_alpha_masks_nothing():
    bands = np.dstack([blocks(seed) for seed in range(4)])
    assert segment(bands, "trial.yaml", is_colour=False).cut().min() == 1
    assert segment(bands.astype(np.uint16) * 3, "trial.yaml").cut().min() == 1
    assert segment(bands, "trial.yaml").cut().min() == 1


def test_edges_are_scaled_by_their_type():
    edges = blocks(3)
    expected = segment(edges, "trial.yaml").cut()
    for given in (edges, edges / 255):
        assert np.array_equal(segment(blocks(), "trial.yaml", edges=given).cut(), expected)


@pytest.mark.parametrize(
    ("array", "options", "error", "message"),
    [
        (np.zeros((3, 40, 50)), {}, InputError, "channels first"),
        (np.zeros(5), {}, InputError, "shape"),
        (blocks(), {"mask": np.ones((2, 2))}, InputError, "the mask is"),
        (blocks(), {"edges": blocks() * 2.0}, InputError, "must lie in"),
        (blocks(), {"value_range": (1, 1)}, UsageError, "low, high"),
        (blocks(), {"edges": blocks(), "overrides": {"takes_edges": False}}, UsageError, "cannot"),
    ],
)
def test_mistakes_are_named(array, options, error, message):
    with pytest.raises(error, match=message):
        segment(array, "trial.yaml", **options)
