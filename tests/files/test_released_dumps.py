"""Dumps that 0.1.0 saved, beside their sources and the labels that it gave."""

import csv
import json
from pathlib import Path

import numpy as np
import pytest
import rasterio
from batch.harness import multiseg

from multiseg_cli.files.read.dumps import read_pyramid
from multiseg_cli.files.read.images import read_source
from multiseg_cli.files.read.labels import read_labels

RELEASED = Path(__file__).parent / "released"


def recut(folder, source, k):
    """Cut a copy of the dump in which only the source's path has changed."""
    with np.load(RELEASED / f"{Path(source).stem}.npz") as stored:
        arrays = dict(stored)
    header = json.loads(arrays["header"].item())
    assert header["version"] == "0.1.0"
    header["origin"]["path"] = str(RELEASED / source)
    np.savez(folder / "a.npz", **arrays | {"header": json.dumps(header).encode()})
    multiseg("cut", folder / "a.npz", "-k", k, "--save", "labels,regions,outlines", "-o", folder)
    with (folder / "regions/a.csv").open() as table:
        return folder / "labels" / f"a{Path(source).suffix}", list(csv.DictReader(table))


@pytest.mark.parametrize("name", ["plain", "map", "microns", "k-way"])
def test_a_dump_opens_whole(name):
    result = read_pyramid(RELEASED / f"{name}.npz")
    with np.load(RELEASED / f"{name}.npz") as stored:
        header = json.loads(stored["header"].item())
        summary = {key[8:]: stored[key] for key in stored if key.startswith("summary/")}
    assert summary and result.valid.shape == (24, 36)
    np.testing.assert_equal(result.segmentation.summary(), summary)
    assert result.provenance == header["provenance"]
    assert result.segmentation.facts == header["facts"]
    assert result.metadata.geo_tags == header["metadata"]["geo_tags"]


@pytest.mark.parametrize(
    ("source", "k", "pixel_area", "unit"),
    [
        ("plain.png", 6, 0, None),
        ("k-way.png", 3, 0, None),
        ("microns.tif", 6, 0.125, "um^2"),
        ("map.tif", 6, 200 * (1200 / 3937) ** 2, "m^2"),  # The dump calls these feet metres.
    ],
)
def test_a_dump_gives_the_same_labels_and_true_areas(tmp_path, source, k, pixel_area, unit):
    labels, rows = recut(tmp_path, source, k)
    expected = RELEASED / source.replace(".", "-labels.")
    np.testing.assert_array_equal(read_labels(labels), read_labels(expected))
    assert read_source(labels).metadata == read_source(RELEASED / source).metadata
    assert [row.get("area_unit") for row in rows] == [unit] * k
    for row in rows:
        assert float(row.get("area_physical", 0)) == pytest.approx(int(row["area"]) * pixel_area)


def test_a_dump_with_geo_tags_places_its_outputs(tmp_path):
    labels, _ = recut(tmp_path, "map.tif", 1)
    with rasterio.open(labels) as raster:
        assert raster.crs.to_epsg() == 2263
        assert raster.bounds == (980000, 199520, 980360, 200000)
    outlines = json.loads((tmp_path / "outlines/a.geojson").read_text())
    assert outlines["crs"]["properties"]["name"] == "urn:ogc:def:crs:EPSG::2263"
    assert [980360, 199520] in outlines["features"][0]["geometry"]["coordinates"][0]
