import numpy as np
import pytest
from scipy import ndimage
from skimage import color, data, transform

from multiseg_cli.cues.colour import lab
from multiseg_cli.cues.gradients import gradient_magnitude
from multiseg_cli.image import Image
from multiseg_cli.image.resample import blur, fill_holes, shrink
from multiseg_cli.image.scale import Scale, capped_shape, working_shape

seeded = pytest.mark.parametrize("seed", range(5))
SCALE = Scale(pixels=160_000, object_size=24)


def random_planes(seed):
    rng = np.random.default_rng(seed)
    return rng.random((3, *rng.integers(3, 30, 2)), np.float32)


@seeded
def test_lab_matches_scikit_image(seed):
    planes = random_planes(seed)
    found = lab(Image(planes, np.ones(planes.shape[1:], bool), is_colour=True))
    np.testing.assert_allclose(100 * found, color.rgb2lab(planes, channel_axis=0), atol=0.06)


@seeded
def test_blur_matches_scipy(seed):
    planes, sigma = random_planes(seed), 0.5 + seed
    expected = ndimage.gaussian_filter(planes, (0, sigma, sigma), mode="nearest", truncate=2.5)
    np.testing.assert_allclose(blur(planes, sigma), expected, atol=1e-5)


@seeded
def test_gradient_matches_numpy(seed):
    planes = random_planes(seed)
    expected = np.linalg.norm(np.concatenate(np.gradient(planes, axis=(1, 2))), axis=0)
    np.testing.assert_allclose(gradient_magnitude(planes)[1:-1, 1:-1], expected[1:-1, 1:-1], 1e-5)


@seeded
def test_shrinking_averages_the_valid_area(seed):
    planes = random_planes(seed)
    valid = planes[0] > 0.3 * (seed % 2)
    height, width = valid.shape
    shape = (height * 2 // 5, width // 2)

    def areas(values):
        fine = np.kron(values, np.ones(shape))
        return fine.reshape(-1, shape[0], height, shape[1], width).sum((2, 4))

    found, kept = shrink(planes, valid, shape)
    np.testing.assert_array_equal(kept, areas(valid)[0] > 0)
    np.testing.assert_allclose(found, areas(planes * valid) / areas(valid).clip(1e-9), atol=1e-5)


@pytest.mark.parametrize("photo", [data.coffee, data.chelsea, data.rocket, data.camera])
def test_a_big_photo_is_shrunk(photo):
    big = transform.rescale(np.atleast_3d(photo()), 3, channel_axis=2, order=1)
    assert np.prod(working_shape(Image.from_array(big), SCALE)) == pytest.approx(160_000, rel=0.01)


@pytest.mark.parametrize("count", [20, 400])
@pytest.mark.parametrize("vignette", [0, 1])
def test_a_big_micrograph_is_not(count, vignette):
    rng = np.random.default_rng(count)
    empty = np.ones((1200, 1200), bool)
    empty.flat[rng.choice(empty.size, count)] = False
    lighting = vignette * np.hypot(*np.mgrid[-0.5:0.5:1200j, -0.5:0.5:1200j])
    picture = rng.normal((ndimage.distance_transform_edt(empty) < 8) - lighting, 0.2)
    assert working_shape(Image.from_array(picture), SCALE) == (1200, 1200)


def test_a_long_strip_keeps_its_height():
    strip = np.tile(data.coffee()[100:250], (1, 20, 1))
    assert working_shape(Image.from_array(strip), SCALE) == strip.shape[:2]


@seeded
def test_a_hole_takes_the_values_of_a_nearest_valid_pixel(seed):
    planes = random_planes(seed)
    valid = planes[0] > 0.6
    filled, sources = fill_holes(planes, valid), np.argwhere(valid)
    for place in np.ndindex(valid.shape):
        distances = np.square(sources - place).sum(1)
        assert filled[1][place] in planes[1][valid][distances == distances.min()]
    assert fill_holes(planes, np.zeros_like(valid)) is planes


def test_a_capped_shape_keeps_its_proportions():
    assert capped_shape((300, 400), 120_000) == (300, 400)
    assert capped_shape((300, 400), 30_000) == (150, 200)
    assert capped_shape((1, 9000), 1000) == (1, 3000)


def test_grey_has_no_colour_and_grows_lighter():
    ramp = np.linspace(0, 1, 4097, dtype=np.float32).reshape(1, 1, -1)
    found = lab(Image(ramp, np.ones(ramp.shape[1:], bool), is_colour=False))
    assert not found[1:].any() and np.all(np.diff(found[0]) > 0)
    np.testing.assert_allclose(found[0, 0, [0, -1]], [0, 1], atol=2e-4)
