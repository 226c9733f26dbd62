import numpy as np
import PIL.Image
import pytest
import scipy.io
from skimage.measure import label as connected

from multiseg_cli.files import atomic
from multiseg_cli.files.read.images import read_source
from multiseg_cli.files.read.labels import read_labels
from multiseg_cli.files.write.kinds import KINDS
from multiseg_cli.files.write.painting import paint_overlay, tints
from multiseg_cli.regions.segmentation import Levels, SalientSegment


@pytest.mark.parametrize("channels", [1, 3, 5])
@pytest.mark.parametrize(
    ("shape", "masked"), [((18, 23), 0), ((18, 23), 0.4), ((5, 4), 1), ((1, 1), 0), ((1, 30), 0)]
)
def test_every_kind_writes_any_image(
    tmp_path, make_result, random_hierarchy, shape, masked, channels
):
    hierarchy = random_hierarchy(0, shape, masked)
    labels = hierarchy.cut(k=4)
    pixels = np.random.default_rng(0).random((*shape, channels))
    pictures = {"leaves": hierarchy.leaves, "edges": pixels[::2, ::2, 0], "flat": np.zeros(shape)}
    segments = [SalientSegment(labels == 1, 0.5, 3)] if labels.any() else []
    result = make_result(
        labels,
        pixels,
        hierarchy=hierarchy,
        levels=lambda: Levels({"1/volume": np.arange(3.0)}, pictures),
        salient=lambda: segments,
    )
    for kind in KINDS.values():
        paths = kind.write(tmp_path / kind.name / "a [1].v2", result)
        assert sorted(paths) == sorted((tmp_path / kind.name).iterdir())
        assert all(path.stem == "a [1].v2" and path.suffix in kind.extensions for path in paths)
    np.testing.assert_array_equal(read_labels(tmp_path / "labels/a [1].v2.png"), labels)
    for name in ("overlay/a [1].v2.jpg", "mean/a [1].v2.png", "boundaries/a [1].v2.png"):
        assert read_source(tmp_path / name).image.shape == shape
    with np.load(tmp_path / "levels/a [1].v2.npz") as levels:
        assert levels["1/volume"].tolist() == [0, 1, 2]
    with np.load(tmp_path / "salient/a [1].v2.npz") as salient:
        assert salient["masks"].shape == (len(segments), *shape)
        assert (salient["masks"] == (labels == 1)).all()


@pytest.mark.parametrize(("count", "suffix"), [(65_535, ".png"), (65_536, ".tif")])
def test_labels_never_wrap(tmp_path, make_result, count, suffix):
    labels = np.minimum(np.arange(1, 65_537), count).reshape(256, 256)
    (path,) = KINDS["labels"].write(tmp_path / "a", make_result(labels))
    assert path.suffix == suffix
    np.testing.assert_array_equal(read_labels(path), labels)


def test_strips_too_long_for_jpeg_and_libpng(tmp_path, make_result):
    labels = np.arange(1_000_001)[np.newaxis] // 1000 + 1
    result = make_result(labels)
    np.testing.assert_array_equal(
        read_labels(*KINDS["labels"].write(tmp_path / "a", result)), labels
    )
    assert read_source(*KINDS["overlay"].write(tmp_path / "b", result)).image.shape == labels.shape


def test_mean_colours(tmp_path, make_result, rgb):
    labels = (rgb[..., 0] // 80).astype(np.int32)
    (path,) = KINDS["mean"].write(tmp_path / "a", make_result(labels, rgb))
    with PIL.Image.open(path) as picture:
        painted = np.asarray(picture)
    assert not painted[labels == 0].any()
    for label in (1, 2):
        assert (painted[labels == label] == np.rint(rgb[labels == label].mean(axis=0))).all()


@pytest.mark.parametrize("masked", [0, 0.3])
def test_ucm2_thresholds_to_the_cuts(tmp_path, make_result, random_hierarchy, masked):
    hierarchy = random_hierarchy(1, masked=masked)
    result = make_result(hierarchy.leaves, hierarchy=hierarchy)
    ucm2 = scipy.io.loadmat(*KINDS["ucm2"].write(tmp_path / "a", result))["ucm2"]
    assert ucm2.shape == (37, 47) and ucm2.dtype == np.float64
    for threshold in (0, 0.3, 0.6, 0.9, 0.995):
        regions = connected(ucm2 <= threshold, connectivity=2)[1::2, 1::2] * result.valid
        expected = hierarchy.cut(threshold=threshold)
        np.testing.assert_array_equal(connected(regions, connectivity=1), expected)
    strength = read_labels(*KINDS["boundaries"].write(tmp_path / "a", result))
    np.testing.assert_allclose(strength, 255 * ucm2[2::2, 2::2], atol=0.501)


@pytest.mark.parametrize(("side", "thickness"), [(100, 1), (2100, 3)])
def test_outlines_grow_with_the_picture(side, thickness):
    labels = np.ones((side, side), np.int32)
    labels[:, side // 2 :] = 2
    for turn in (np.asarray, np.transpose):
        picture = paint_overlay(np.full((1, side, side), 0.5), np.ascontiguousarray(turn(labels)))
        white = turn((picture == 255).all(axis=2))
        assert (white.sum(axis=1) == thickness).all() and white[:, side // 2 - 1].all()


def test_nearby_labels_have_distinct_tints():
    for step in range(1, 13):
        assert np.linalg.norm(tints()[step:] - tints()[:-step], axis=1).min() > 30


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path):
    path = tmp_path / "new" / ("long" * 62 + ".png")
    atomic.write_bytes(path, b"old")
    with pytest.raises(KeyboardInterrupt), atomic.writing(path) as file:
        file.write(b"half")
        raise KeyboardInterrupt
    assert path.read_bytes() == b"old" and list(path.parent.iterdir()) == [path]
