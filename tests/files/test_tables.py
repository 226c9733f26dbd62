import csv
import json

import numpy as np
import pytest
from skimage.measure import label as connected
from skimage.measure import points_in_poly, regionprops

from multiseg_cli.files.source import Metadata
from multiseg_cli.files.write.kinds import KINDS
from multiseg_cli.files.write.tables import combine_tables
from multiseg_cli.image import rasters


def rows_of(path):
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def ragged_labels(seed):
    rng = np.random.default_rng(seed)
    classes = rng.choice(4, (13, 17), p=[0.1, 0.65, 0.15, 0.1])
    classes = classes.repeat(1 + seed % 3, axis=0).repeat(1 + seed % 3, axis=1)
    return classes if seed % 2 else connected(classes, connectivity=1)


@pytest.mark.parametrize("seed", range(6))
def test_the_table_agrees_with_regionprops(tmp_path, make_result, seed, monkeypatch):
    monkeypatch.setattr(rasters, "STRIP_VALUES", 100)
    labels = ragged_labels(seed)
    pixels = 1e9 + np.random.default_rng(seed).normal(size=(*labels.shape, 2))
    pixels[labels == 0] = np.nan
    result = make_result(labels, pixels, metadata=Metadata(pixel_size=(0.5, 3.0), unit="um"))
    rows = rows_of(*KINDS["regions"].write(tmp_path / "a", result))
    frame = {*labels[0], *labels[-1], *labels[:, 0], *labels[:, -1]}
    for row, region in zip(rows, regionprops(labels, pixels), strict=True):
        expected = {"label": region.label, "area": region.area, "perimeter": region.perimeter}
        expected |= zip(("centroid_y", "centroid_x"), region.centroid, strict=True)
        expected |= zip(("y_min", "x_min", "y_max", "x_max"), region.bbox, strict=True)
        expected |= zip(("mean_1", "mean_2"), region.intensity_mean, strict=True)
        expected |= zip(("std_1", "std_2"), region.intensity_std, strict=True)
        expected |= zip(("min_1", "min_2"), region.intensity_min, strict=True)
        expected |= zip(("max_1", "max_2"), region.intensity_max, strict=True)
        expected["area_physical"] = 1.5 * region.area
        sums = [float(row["sum_1"]), float(row["sum_2"])]
        assert sums == pytest.approx(pixels[labels == region.label].sum(axis=0), rel=1e-13)
        assert {name: float(row[name]) for name in expected} == pytest.approx(expected, abs=1e-4)
        assert row["touches_frame"] == str(region.label in frame)
        assert row["area_unit"] == "um^2"


def test_names_stay_text_and_tables_of_unlike_images_combine(tmp_path, make_result):
    labels, name = np.array([[1, 2]]), '=1+1,"é"\n.png'
    results = [
        make_result(labels, np.array([[5, 7]]), name=name),
        make_result(labels * 0),
        make_result(labels, metadata=Metadata(pixel_size=(2, 2), unit="m")),
    ]
    tables = [KINDS["regions"].write(tmp_path / str(i), r)[0] for i, r in enumerate(results)]
    combine_tables(tables, tmp_path / "all.csv")
    rows = rows_of(tmp_path / "all.csv")
    assert [row["image"] for row in rows] == ["'" + name] * 2 + ["a.png"] * 2
    assert [row["area_physical"] for row in rows] == ["", "", "4", "4"]
    assert (rows[1]["mean_1"], rows[1]["mean_3"]) == ("7.0", "")
    assert rows[2:] == rows_of(tables[2])


@pytest.mark.parametrize("seed", range(6))
def test_outlines_are_simple_rings_that_give_the_labels_back(tmp_path, make_result, seed):
    labels = ragged_labels(seed)
    (path,) = KINDS["outlines"].write(tmp_path / "a", make_result(labels))
    centres = np.argwhere(np.ones_like(labels))[:, ::-1] + 0.5
    painted, pieces = np.zeros(labels.size, int), 0
    features = json.loads(path.read_text())["features"]
    assert [feature["properties"]["label"] for feature in features] == [*range(1, labels.max() + 1)]
    for label, feature in enumerate(features, 1):
        shape = feature["geometry"]
        for rings in [shape["coordinates"]] if shape["type"] == "Polygon" else shape["coordinates"]:
            pieces += 1
            for i, ring in enumerate(rings):
                assert ring[0] == ring[-1] and len(set(map(tuple, ring))) == len(ring) - 1
                x, y = np.transpose(ring)
                sign = np.sign(x[:-1] @ y[1:] - x[1:] @ y[:-1])
                assert sign == (-1 if i else 1)
                painted += sign * label * points_in_poly(centres, ring)
    np.testing.assert_array_equal(painted.reshape(labels.shape), labels)
    assert pieces == connected(labels, connectivity=1).max()
