"""The manual's pages for whole jobs, run as they are printed."""

import csv
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import rasterio
import roifile
import shapely
from rasterio.transform import Affine

ROOT = Path(__file__).parents[2]


def follow(page, languages="sh|python"):
    """Run a page's blocks in order, and return what the last one printed."""
    shutil.copytree(ROOT / "sample_images", "sample_images")
    text = (ROOT / "docs" / page).read_text()
    environment = os.environ | {"PYTHON": sys.executable}
    for language, code in re.findall(rf"```({languages})\n(.*?)```", text, re.S):
        if "np.load" in code:  # It reads what another page's command wrote.
            continue
        command = [sys.executable, "-c", code]
        if language == "sh":
            command = ["sh", "-ec", 'multiseg() { "$PYTHON" -m multiseg_cli "$@"; }\n' + code]
        done = subprocess.run(command, env=environment, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
    for named in re.findall(r"^\| `(\w+/[\w/]+\.\w+)` \|", text, re.M):
        assert Path(named.replace("STEM", "farm")).is_file()
    return done.stdout


def rows(path):
    with Path(path).open(newline="") as file:
        return list(csv.DictReader(file))


def test_counting_nuclei():
    follow("count-nuclei.md")
    [everything], [whole] = rows("counted/summary.csv"), rows("measured/summary.csv")
    assert 70 < int(whole["count"]) < int(everything["count"]) < 150
    table, rois = rows("measured/regions.csv"), roifile.roiread("measured/rois/nuclei.zip")
    assert len(table) == len(rois) == int(whole["count"])
    assert {(row["touches_frame"], row["length_unit"]) for row in table} == {("False", "um")}


def test_sizing_particles():
    sizes, unit = follow("size-particles.md").strip("[\n").split("] ")
    assert rows("sized/summary.csv")[0]["count"] == "24"
    assert unit == "mm" and all(17 < float(size) < 32 for size in sizes.split())


def test_fields_to_polygons():
    geopandas = pytest.importorskip("geopandas")
    rng, (y, x) = np.random.default_rng(0), np.indices((150, 210))
    fields = 3 * (y > 60 + 0.15 * x) + np.digitize(x + 0.2 * y, [80, 155])
    bands = rng.normal(rng.uniform(500, 4000, (4, 6))[:, fields], 30).astype(np.uint16)
    position = {"crs": "EPSG:32633", "transform": Affine(10, 0, 500_000, 0, -10, 5_300_000)}
    Path("scenes").mkdir()
    with rasterio.open(
        "scenes/farm.tif", "w", "GTiff", 210, 150, 4, dtype="uint16", **position
    ) as f:
        f.write(bands)
    follow("fields-to-polygons.md")
    layer = geopandas.read_file("fields/outlines/farm.geojson")
    assert layer.crs == "EPSG:32633" and shapely.coverage_is_valid(layer.geometry)
    assert layer.total_bounds.tolist() == [500_000, 5_298_500, 502_100, 5_300_000]
    assert sorted(layer.area) == pytest.approx(sorted(100 * np.bincount(fields.ravel())), rel=0.02)
    assert list(layer["area_physical"]) == pytest.approx(list(layer.area), rel=0.01)
    assert layer.count_coordinates().max() < 40 and layer["mean_4"].min() > 400


def test_the_python_calls():
    assert 28 < float(follow("outputs.md", "python")) < 36
    assert Path("coins-overlay.png").is_file()
