"""Bands that are neither grey nor RGB, through the fitted cues."""

from dataclasses import replace

import numpy as np
import pytest
from scenes import best_iou, covering, patchwork
from scipy import ndimage
from skimage import data

from multiseg_cli import segment
from multiseg_cli.engines.swa.learned.sight import as_seen, colour_planes, pictures_of
from multiseg_cli.image import Image

SHAPE = 128, 160
DISC = np.hypot(*np.mgrid[-70:58, -60:100]) < 22


def busy(rng, blur):
    fields = ndimage.gaussian_filter(rng.normal(0, 1, (*SHAPE, 8)), (blur, blur, 0))
    return fields / fields.std()


@pytest.mark.parametrize("count", [2, 3, 4, 6, 13, 200])
def test_any_number_of_bands_gets_the_fitted_cues(count):
    picture, truth = patchwork(count, (100, 130), channels=count)
    gains = 10 ** np.random.default_rng(count).uniform(-3, 3, count)
    result = segment(picture * gains, is_colour=False)
    assert result.facts["cues"] == "fitted"
    assert covering(result.cut(6), truth) > 0.95


@pytest.mark.parametrize("band", range(8))
@pytest.mark.parametrize("others", ["blank", "noise", "clouds", "photo"])
def test_an_object_in_one_band_of_eight_is_found(others, band):
    rng = np.random.default_rng(band)
    photo = data.coffee()[::3, ::3][: SHAPE[0], : SHAPE[1]] / 50
    bands = {
        "blank": np.zeros((*SHAPE, 8)),
        "noise": busy(rng, 0),
        "clouds": busy(rng, 3),
        "photo": photo @ rng.random((3, 8)),
    }[others]
    bands[..., band] = rng.normal(5 * DISC, 1)
    result = segment(bands)
    assert max(best_iou(result.cut(k), DISC) for k in range(2, 13)) > 0.9


def test_bands_of_mere_noise_are_one_region():
    assert segment(busy(np.random.default_rng(0), 0)).cut().max() == 1


def test_grey_and_rgb_are_seen_as_they_are():
    for picture in data.coffee()[:50, :50], data.camera()[:50, :50]:
        image = Image.from_array(picture)
        assert as_seen(image) is image


def test_a_piece_of_what_is_seen_keeps_the_colours_of_the_whole():
    seen = as_seen(Image.from_array(busy(np.random.default_rng(0), 3)))
    piece = replace(seen, channels=seen.channels[:, :40].copy(), valid=seen.valid[:40])
    assert len(pictures_of(piece)) == len(pictures_of(seen)) > 1
    np.testing.assert_array_equal(colour_planes(piece), colour_planes(seen)[:, :40])
