"""The table's sizes and shapes, in pixels and in units."""

import numpy as np
import pytest
from scipy import ndimage
from skimage.measure import find_contours, regionprops
from skimage.measure import label as connected

from multiseg_cli.files.source import Channels, Metadata
from multiseg_cli.files.write.columns import measure_regions

LENGTHS = {
    "equivalent_diameter": "equivalent_diameter_area",
    "axis_major": "axis_major_length",
    "axis_minor": "axis_minor_length",
    "feret_max": "feret_diameter_max",
}


def varied_labels(seed):
    """Specks, blobs, or labels that are scattered and do not all occur."""
    rng = np.random.default_rng(seed)
    if seed % 3 == 0:
        return connected(rng.integers(0, 3, (14, 17)), connectivity=1 + seed % 2)
    if seed % 3 == 1:
        return connected(ndimage.gaussian_filter(rng.normal(size=(90, 120)), (2, 4)) > 0.01)
    return rng.integers(1, 40, (30, 40)) * (rng.random((30, 40)) < 0.08)


def measured(labels, size=None, channels=None):
    metadata = Metadata(pixel_size=size, unit=size and "um")
    return measure_regions(np.ascontiguousarray(labels, np.int32), channels, metadata)


def narrowest(region, spacing):
    points = np.vstack(find_contours(np.pad(region.image_convex, 1), 0.5)) * spacing
    angles = np.linspace(0, np.pi, 20_001)
    return np.ptp(points @ [np.cos(angles), np.sin(angles)], axis=0).min()


@pytest.mark.parametrize("seed", range(9))
@pytest.mark.parametrize(("spacing", "ending"), [((1, 1), ""), ((3.0, 0.5), "_physical")])
def test_shapes_agree_with_regionprops(seed, spacing, ending):
    labels = varied_labels(seed)
    table, regions = measured(labels, (0.5, 3.0)), regionprops(labels, spacing=spacing)
    assert table["label"].tolist() == [region.label for region in regions]
    for ours, theirs in LENGTHS.items():
        expected = [region[theirs] for region in regions]
        np.testing.assert_allclose(table[ours + ending], expected, atol=1e-6, err_msg=ours)
    np.testing.assert_allclose(table["solidity"], [region.solidity for region in regions])
    widths = [narrowest(region, spacing) for region in regions]
    np.testing.assert_allclose(table["feret_min" + ending], widths, atol=0.01)
    # An axis has no direction, and a round region has no axis.
    turn = table["orientation" + ending] - [region.orientation for region in regions]
    is_long = table["axis_major" + ending] > table["axis_minor" + ending] + 1e-6
    assert is_long.any() and np.abs(np.sin(turn[is_long])).max() < 1e-6


@pytest.mark.parametrize("shape", [(1, 1), (4, 4), (1, 6), (6, 1), (3, 8), (8, 3)])
def test_rectangles_have_the_very_angle_of_regionprops(shape):
    labels = np.pad(np.ones(shape, int), 3)
    table = measured(labels)
    assert table["orientation"][0] == regionprops(labels)[0].orientation
    assert table["solidity"][0] == 1 and 0 < table["circularity"][0] <= 1


def test_perimeters_follow_the_shape_of_a_pixel():
    table = measured(np.pad(np.ones((11, 31)), 2), (0.5, 3.0))
    assert table["perimeter_physical"][0] == pytest.approx(2 * (30 * 0.5 + 10 * 3))
    assert table["circularity"][0] == pytest.approx(4 * np.pi * 11 * 31 / 80**2)
    assert (table["feret_min"][0], table["feret_min_physical"][0]) == (11, 15.5)

    y, x = np.ogrid[-60:61, -120:121]
    disc = measured((2 * y) ** 2 + x**2 < 100**2, (1, 2))
    assert disc["perimeter_physical"][0] == pytest.approx(200 * np.pi, rel=0.08)
    assert disc["circularity"][0] < 0.8 < 0.85 < disc["circularity_physical"][0]

    square = measured(varied_labels(1), (0.25, 0.25))
    np.testing.assert_allclose(square["perimeter_physical"], square["perimeter"] / 4)
    assert "circularity_physical" not in square and square["length_unit"][0] == "um"


@pytest.mark.parametrize(("gap", "nodata"), [(np.nan, None), (-3.4e38, None), (-9999, -9999.0)])
def test_gaps_in_one_channel_are_not_values(gap, nodata):
    values = np.array([[[1, 10], [2, gap], [3, 20], [4, gap]]])
    table = measured([[1, 1, 1, 2]], channels=Channels(values, nodata))
    assert table["sum_1"].tolist() == [6, 4]
    first = [table[f"{name}_2"][0] for name in ("mean", "std", "min", "max", "sum")]
    assert first == [15, 5, 10, 20, 30] and np.isnan(table["sum_2"][1])
