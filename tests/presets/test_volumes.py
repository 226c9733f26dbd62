"""``segment_volume``, with the shipped presets as they are."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import ndimage
from skimage import measure
from volume_scenes import balls, nuclei

from multiseg_cli import segment, segment_volume
from multiseg_cli.engines import Engine
from multiseg_cli.errors import InputError, UsageError
from multiseg_cli.evaluate.objects import score_objects
from multiseg_cli.presets import load_preset
from multiseg_cli.regions.hierarchy import Hierarchy
from multiseg_cli.regions.pieces import label_pieces
from multiseg_cli.regions.segmentation import Segmentation

# The first two touch along z.
TRUTH = balls(
    (24, 96, 96), [(14, 28, 28), (34, 30, 30), (24, 68, 60), (20, 24, 72)], [11, 11, 18, 9], 2
)
TONES = np.array([0.2, 0.9, 0.55, 0.7, 0.5])


def noisy(values, seed=0):
    return values + 0.03 * np.random.default_rng(seed).normal(size=values.shape)


def assert_keeps_the_contract(labels):
    """Numbered in raster order, and each in one piece."""
    np.testing.assert_array_equal(labels, measure.label(labels, connectivity=1))


@pytest.mark.parametrize("preset", ["swa", "swa-classic", "average-cuts"])
def test_bodies_are_whole_and_apart(preset):
    labels = segment_volume(noisy(TONES[TRUTH]), preset, voxel_size=(2, 1, 1)).cut(k=5)
    assert_keeps_the_contract(labels)
    assert score_objects(labels, TRUTH + 1).mean_precision > 0.8


@pytest.mark.parametrize("seed", range(1, 4))
def test_a_glow_joins_before_two_bodies_do(seed):
    volume = noisy(ndimage.gaussian_filter(TONES[TRUTH], (1, 0.8, 0.8)), seed)
    labels = segment_volume(volume, voxel_size=(2, 1, 1)).cut(k=5)
    assert score_objects(labels, TRUTH + 1).precision == 1


def test_a_blurred_border_does_not_come_off_in_slices():
    volume = noisy(ndimage.gaussian_filter(TONES[TRUTH], (1, 0.8, 0.8)))
    segmentation = segment_volume(volume, voxel_size=(2, 1, 1))
    assert score_objects(segmentation.cut(k=5), TRUTH + 1).mean_precision > 0.8
    assert segmentation.cut().max() <= 10


def test_the_same_slice_throughout_gives_that_slice_s_regions():
    plane = noisy(TONES[TRUTH[10]])
    flat, deep = (
        function(array, value_range=(0, 1))
        for function, array in ((segment, plane), (segment_volume, np.stack([plane] * 5)))
    )
    for cut in (
        {},
        {"k": 3},
        {"threshold": float(np.unique(flat.hierarchy.heights)[-11:-9].mean())},
    ):
        np.testing.assert_array_equal(deep.cut(**cut), np.stack([flat.cut(**cut)] * 5))


def test_the_stack_has_one_range_so_a_change_along_z_is_a_border():
    layers = np.broadcast_to(np.repeat([0, 1], 4)[:, None, None], (8, 40, 40))
    for volume in (0.2 + 0.6 * layers, noisy(0.2 + 0.6 * layers)):
        np.testing.assert_array_equal(segment_volume(volume).cut(), layers + 1)


@pytest.mark.parametrize("unit", [1, 0.25])
def test_the_voxel_size_weighs_the_faces(unit):
    """A tile's sides are a stronger border than its floor, and the last merge has their mean."""
    volume = np.stack([np.full((64, 64), 0.2), np.full((64, 64), 0.3)])
    volume[0, 24:40, 24:40] = 0.8
    gaps = np.array([0.5, 2, 8])
    results = (segment_volume(volume, voxel_size=unit * np.array([gap, 1, 1])) for gap in gaps)
    heights = np.array([result.hierarchy.heights[-1] for result in results])
    share_of_sides = 64 * gaps / (64 * gaps + 256)
    slopes = np.diff(heights) / np.diff(share_of_sides)
    assert slopes[0] > 0.005 and slopes[1] == pytest.approx(slopes[0], rel=0.05)


@pytest.mark.parametrize("preset", ["swa", "swa-objects"])
@pytest.mark.parametrize("seed", range(4))
def test_masks_and_odd_shapes_keep_the_contract(preset, seed):
    rng = np.random.default_rng(seed)
    volume = nuclei(seed, shape=(10, 48, 48), count=3, radius=6)[0]
    volume = volume[: [10, 2, 7, 10][seed], : [48, 48, 1, 48][seed]].astype(np.float32)
    if seed == 3:
        volume = np.stack([volume, volume[::-1]], axis=-1)
    mask = ndimage.gaussian_filter(rng.normal(size=volume.shape[:3]), 3) > -0.02
    mask[1] = False
    volume[0, 0, 0] = np.nan
    mask[0, 0, 0] = False
    segmentation = segment_volume(volume, preset, voxel_size=(2, 1, 1), mask=mask)
    np.testing.assert_array_equal(segmentation.hierarchy.leaves > 0, mask)
    assert np.all(np.diff(segmentation.hierarchy.heights, prepend=0, append=1) >= 0)
    for cut in ({}, {"k": 7}, {"min_size": 20}):
        assert_keeps_the_contract(segmentation.cut(**cut))


@pytest.mark.parametrize("preset", ["swa", "swa-objects"])
def test_blank_and_wholly_masked_stacks(preset):
    noise = np.random.default_rng(0).normal(100, 5, (8, 64, 64))
    for volume in (noise, 0 * noise):
        assert segment_volume(volume, preset).cut().max() == (preset == "swa")
    assert not segment_volume(noise, preset, mask=noise < 0).cut().any()


@pytest.mark.parametrize("preset", ["swa", "swa-objects"])
def test_one_slice_is_the_picture(preset):
    plane = nuclei(0)[0][16]
    labels = segment_volume(plane, preset).cut(exclude_edges=True)
    assert labels.any()
    np.testing.assert_array_equal(labels, segment(plane, preset).cut(exclude_edges=True)[None])


@pytest.mark.parametrize(
    "scene",
    [
        {},
        {"noise": 0.35, "radius": 6, "count": 30},
        {"noise": 0.25, "haze": 0.2, "count": 2},
        {"noise": 0.1, "haze": 0.2, "count": 2},
        {"radius": 18, "count": 4, "gap": 3.0, "shape": (30, 112, 112)},
        {"flare": 8, "count": 24},
        {"gap": 4.0, "shape": (16, 96, 96)},
    ],
    ids=["plain", "noisy", "hazy", "clear haze", "large", "some far brighter", "far apart"],
)
def test_nuclei_are_counted(scene):
    volume, truth = nuclei(5, **scene)
    labels = segment_volume(volume, "swa-objects", voxel_size=(scene.get("gap", 2), 1, 1)).cut()
    assert_keeps_the_contract(labels)
    assert score_objects(labels, truth).precision >= 0.7


def test_dark_objects_are_counted_too():
    volume, truth = nuclei(6, radius=12, count=6)
    labels = segment_volume(2000 - volume, "swa-objects", voxel_size=(2, 1, 1)).cut()
    assert score_objects(labels, truth).precision >= 0.7


def test_the_dark_inside_of_a_stained_shell_is_not_trimmed_away():
    truth = nuclei(6, radius=12, count=6)[1]
    shells = ndimage.maximum_filter(truth, 3) != ndimage.minimum_filter(truth, 3)
    volume = noisy(ndimage.gaussian_filter(0.3 * shells, 0.7))
    labels = segment_volume(volume, "swa-objects", voxel_size=(2, 1, 1)).cut()
    assert np.mean(labels[(truth > 0) & (volume < 0.03)] > 0) > 0.7


def test_an_engine_s_own_ground_stays_the_ground():
    def bright_patches(image, _):
        leaves = label_pieces((image.channels[0] > 0.5).astype(np.int32) + 1)[0]
        no_merges = np.empty((0, 2), np.int32), np.empty(0, np.float32)
        return Segmentation(Hierarchy(leaves, *no_merges, leaves.max(), 1), has_objects=True)

    preset = replace(load_preset("swa"), engine=Engine(object, bright_patches))
    segmentation = segment_volume(np.isin(TRUTH, (1, 3, 4)), preset)
    assert segmentation.has_objects
    np.testing.assert_array_equal(segmentation.cut(), measure.label(np.isin(TRUTH, (1, 3, 4))))


def test_a_key_that_a_volume_does_not_read_gets_a_note():
    volume = nuclei(0, shape=(8, 48, 48), count=1, radius=6)[0]
    with pytest.warns(match="changing fitted.blur has no effect on objects in a volume"):
        segment_volume(volume, "swa-objects", overrides={"fitted.blur": 2})


@pytest.mark.parametrize(
    ("shape", "keywords", "error", "message"),
    [
        ((4, 9, 9), {"preset": "average-cuts-paper"}, UsageError, "K-way cut"),
        ((4, 9, 9), {"voxel_size": (1, 1)}, UsageError, "voxel_size must be"),
        ((4, 9, 9), {"voxel_size": (0, 1, 1)}, UsageError, "voxel_size must be"),
        ((4, 9, 9), {"voxel_size": "2um"}, UsageError, "voxel_size must be"),
        ((4, 9, 9), {"mask": np.ones((3, 9, 9))}, InputError, "the mask is"),
        ((4, 9, 9), {"edges": np.zeros((9, 8))}, InputError, "the boundary map is"),
        ((40, 40, 3), {}, InputError, "cannot tell the axes"),
        ((4, 2, 40, 40), {}, InputError, "cannot tell the axes"),
        ((0, 9, 9), {}, InputError, "expected numbers"),
    ],
)
def test_refusals(shape, keywords, error, message):
    with pytest.raises(error, match=message):
        segment_volume(np.zeros(shape), **keywords)
