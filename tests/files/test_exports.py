"""Each export, read back by the library that its users have."""

import csv
import dataclasses
import json

import numpy as np
import PIL.Image
import pytest
import roifile
import shapely
from scipy import ndimage
from skimage.measure import label as connected
from skimage.measure import points_in_poly

from multiseg_cli.files.read.images import read_source
from multiseg_cli.files.source import Metadata
from multiseg_cli.files.write.coco import combine_coco
from multiseg_cli.files.write.kinds import KINDS
from multiseg_cli.files.write.painting import band_colours, shown_planes

# pycocotools' own use of numpy.
pytestmark = pytest.mark.filterwarnings("ignore:__array__ implementation")


def holed_labels(seed):
    """With holes, touching corners and gaps. For odd seeds, regions are in many pieces."""
    rng = np.random.default_rng(seed)
    classes = rng.choice(4, (13, 17), p=[0.15, 0.6, 0.15, 0.1])
    classes = np.kron(classes, np.ones((1 + seed % 3, 1 + seed % 3), int))
    return classes if seed % 2 else connected(classes, connectivity=1)


def rounded_labels(seed):
    noise = np.random.default_rng(seed).normal(size=(4, 70, 90))
    return connected(ndimage.gaussian_filter(noise, (0, 5, 5)).argmax(axis=0), connectivity=1)


def centres_of(labels):
    return np.argwhere(np.ones_like(labels))[:, ::-1] + 0.5


@pytest.fixture
def export(tmp_path, make_result):
    def write(kind, labels, pixels=None, stem="a", **changes):
        result = dataclasses.replace(make_result(labels, pixels), **changes)
        return KINDS[kind].write(tmp_path / stem, result)[0]

    return write


def check_rois(path, labels):
    rois = roifile.roiread(path)
    assert [roi.name for roi in rois] == [str(label) for label in range(1, labels.max() + 1)]
    for roi in rois:
        rings = [points_in_poly(centres_of(labels), ring) for ring in roi.coordinates(multi=True)]
        np.testing.assert_array_equal(np.sum(rings, axis=0) % 2, labels.ravel() == int(roi.name))
    return rois


@pytest.mark.parametrize("seed", range(6))
def test_rois_are_the_regions(export, seed):
    labels = holed_labels(seed)
    rois = check_rois(export("rois", labels, metadata=Metadata(z=3, t=2)), labels)
    assert any(roi.composite for roi in rois)
    assert {(roi.z_position, roi.t_position) for roi in rois} == {(3, 2)}


def test_rois_past_16_bits_and_none_at_all(export):
    labels = np.arange(70_000)[np.newaxis] // 20_000 + 1
    check_rois(export("rois", labels), labels)
    check_rois(export("rois", np.zeros((2, 2))), np.zeros((2, 2), int))


def test_coco_masks_are_the_regions(export, tmp_path):
    coco, masks = pytest.importorskip("pycocotools.coco"), pytest.importorskip("pycocotools.mask")
    batch = [*map(holed_labels, range(6)), np.zeros((2, 3), int), np.ones((900, 700), int)]
    files = [export("coco", x, stem=str(i), name=f"in/{i}") for i, x in enumerate(batch)]
    combine_coco(files, tmp_path / "coco.json")
    data = coco.COCO(tmp_path / "coco.json")
    assert sorted(data.anns) == [*range(1, sum(labels.max() for labels in batch) + 1)]
    for number, labels in enumerate(batch, 1):
        assert data.imgs[number]["file_name"] == "in/a.png"
        for label, entry in enumerate(data.imgToAnns[number], 1):
            np.testing.assert_array_equal(data.annToMask(entry), labels == label)
            own = masks.encode(np.asfortranarray(labels == label, np.uint8))
            assert entry["segmentation"]["counts"] == own["counts"].decode()
            assert (entry["area"], entry["bbox"]) == (masks.area(own), list(masks.toBbox(own)))


@pytest.mark.parametrize("seed", range(6))
def test_outlines_are_the_regions_with_their_rows(export, seed):
    geopandas, pandas = pytest.importorskip("geopandas"), pytest.importorskip("pandas")
    labels, metadata = holed_labels(seed), Metadata(pixel_size=(2, 3), unit="nm", z=3, t=2)
    frame = geopandas.read_file(export("outlines", labels, metadata=metadata))
    for label, shape in zip(frame["label"], frame.geometry, strict=True):
        inside = shapely.contains_xy(shape, centres_of(labels))
        np.testing.assert_array_equal(inside, labels.ravel() == label)
        assert shape.is_valid and shape.area == inside.sum()
    table = pandas.read_csv(export("regions", labels, metadata=metadata))
    pandas.testing.assert_frame_equal(frame.drop(columns="geometry"), table, check_dtype=False)


def test_outlines_are_strict_json_and_need_no_source(export):
    labels = np.array([[1, 2]])
    features = json.loads(export("outlines", labels, source=None).read_text())["features"]
    assert features[1]["properties"]["area"] == 1 and "mean_1" not in features[1]["properties"]
    text = export("outlines", labels, np.array([[1, np.nan]])).read_text()
    assert json.loads(text)["features"][1]["properties"]["mean_1"] is None


def shapes_in(path):
    return shapely.get_parts(shapely.from_geojson(path.read_text()))


@pytest.mark.parametrize("tolerance", [0.5, 1, 2, 50])
@pytest.mark.parametrize("make", [holed_labels, rounded_labels])
@pytest.mark.parametrize("seed", range(8))
def test_simplified_outlines_stay_valid_and_share_borders(export, seed, make, tolerance):
    labels = make(seed) + (seed >= 4)
    exact = shapes_in(export("outlines", labels))
    simple = shapes_in(export("outlines", labels, simplify=tolerance))
    assert shapely.is_valid(simple).all() and shapely.coverage_is_valid(simple)
    pieces = shapely.get_parts(simple)
    assert len(pieces) == len(shapely.get_parts(exact))
    assert shapely.is_ccw(shapely.get_exterior_ring(pieces)).all()
    assert shapely.area(simple).sum() == pytest.approx(shapely.union_all(simple).area)
    if labels.all():
        assert shapely.area(simple).sum() == labels.size
    if make is rounded_labels and tolerance >= 1:
        corners = [shapely.get_num_coordinates(shapes).sum() for shapes in (simple, exact)]
        assert corners[0] < 0.6 * corners[1]
        assert shapely.hausdorff_distance(simple, exact).max() < 2 * tolerance


@pytest.mark.parametrize("slope", [0.02, 0.11, 0.37, 1, 7])
def test_a_straight_border_loses_its_stairs_at_any_slope(export, slope):
    y, x = np.ogrid[-100:100, -100:100]
    exact, simple = (shapes_in(export("outlines", 1 + (y > slope * x), simplify=s)) for s in (0, 2))
    assert (
        shapely.get_num_coordinates(simple) <= 7 + shapely.get_num_coordinates(exact) / 12
    ).all()
    assert shapely.hausdorff_distance(simple, exact).max() <= 1


def test_rois_are_simplified_as_outlines_are(export):
    y, x = np.ogrid[-30:31, -30:31]
    disc = x**2 + y**2 < 25**2
    [roi] = roifile.roiread(export("rois", disc, simplify=1.5))
    [shape] = shapes_in(export("outlines", disc, simplify=1.5))
    assert shape.equals(shapely.Polygon(roi.coordinates())) and roi.n_coordinates < 40
    assert shape.area == pytest.approx(disc.sum(), rel=0.03)


def picture_in(path):
    with PIL.Image.open(path) as picture:
        return np.asarray(picture)


@pytest.mark.parametrize("has_classes", [False, True])
@pytest.mark.parametrize("channels", [1, 3])
def test_masks_and_cutouts(export, rgb, channels, has_classes):
    labels, pixels = rgb[..., 0] // 80, rgb[..., :channels] // 2
    inside = labels == 1 if has_classes else labels > 0
    mask = picture_in(export("mask", labels, has_classes=has_classes))
    assert mask.dtype == np.uint8 and (mask == 255 * inside).all()
    cutout = picture_in(export("cutout", labels, pixels, has_classes=has_classes))
    assert (cutout[..., 3] == mask).all()
    assert (cutout[..., :3] == pixels * inside[..., np.newaxis]).all()


def test_a_cutout_keeps_16_bits(export, rgb):
    deep = rgb.astype(np.uint16) * 200 + 7
    source = read_source(export("cutout", rgb[..., 0] // 80, deep))
    np.testing.assert_array_equal(source.image.valid, rgb[..., 0] >= 80)
    np.testing.assert_array_equal(source.pixels[source.image.valid], deep[source.image.valid])


@pytest.mark.parametrize("bands", [2, 4, 7])
def test_each_band_has_its_own_colour_everywhere(export, make_result, bands):
    labels = np.arange(1, bands + 1).repeat(20)[np.newaxis].repeat(20, axis=0)
    pixels = np.eye(bands)[labels - 1]  # As a mean of the bands, this is one flat grey.
    colours = band_colours(bands).T
    assert len(np.unique(np.rint(20 * colours), axis=0)) == bands and colours.any(axis=1).all()
    shown = shown_planes(make_result(labels, pixels).source.image)
    np.testing.assert_allclose(shown[:, 10, 10::20].T, colours, atol=0.02)
    for kind in ("mean", "cutout"):
        picture = picture_in(export(kind, labels, pixels))
        np.testing.assert_allclose(picture[10, 10::20, :3], 255 * colours, atol=5)


def summary_in(path):
    with path.open(newline="") as file:
        [row] = csv.DictReader(file)
    return row


def test_the_summary(export):
    labels = np.repeat([0, 1, 2, 3, 0], [5, 1, 2, 12, 20]).reshape(4, 10)
    valid, metadata = np.arange(40).reshape(4, 10) < 30, Metadata(pixel_size=(2, 2), unit="um")
    row = summary_in(export("summary", labels, valid=valid, metadata=metadata))
    assert list(row)[:2] == ["image", "count"] and row["area_unit"] == "um^2"
    expected = {"count": 3, "share_covered": 0.5, "area_median": 2, "area_q1": 1.5, "area_q3": 7}
    expected |= {"area_mean": 5, "area_std": 37**0.5, "area_physical_median": 8}
    expected["equivalent_diameter_physical_median"] = (32 / np.pi) ** 0.5
    assert {name: float(row[name]) for name in expected} == pytest.approx(expected)

    empty = summary_in(export("summary", 0 * labels, valid=valid, metadata=metadata))
    assert list(empty) == list(row)
    assert (empty["count"], empty["share_covered"], empty["area_median"]) == ("0", "0.0", "")


def test_the_summary_of_a_volume(tmp_path, make_result):
    cube, metadata = (
        np.ones((2, 3, 4), np.int32),
        Metadata(pixel_size=(2, 2), unit="um", z_spacing=5),
    )
    result = dataclasses.replace(
        make_result(cube[0], metadata=metadata), labels=cube, valid=cube > 0
    )
    row = summary_in(*KINDS["summary"].write(tmp_path / "a", result))
    assert (row["volume_median"], row["volume_physical_median"]) == ("24.0", "480.0")
    assert row["volume_unit"] == "um^3"
