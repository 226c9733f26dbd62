"""GDAL writes these inputs, and reads the outputs back."""

import csv
import json
import subprocess
import sys

import numpy as np
import PIL.Image
import pytest
import rasterio
import tifffile
from rasterio.control import GroundControlPoint
from rasterio.crs import CRS
from rasterio.transform import Affine
from skimage.measure import find_contours

from multiseg_cli.files.read.dumps import read_pyramid
from multiseg_cli.files.read.images import read_source
from multiseg_cli.files.source import ReadOptions
from multiseg_cli.files.units import PixelSize
from multiseg_cli.files.write.kinds import KINDS

GRID = Affine(10, 0, 500_000, 0, -20, 4_100_000)
RADIUS, SQUARED_ECCENTRICITY = 6_378_137, 0.00669437999014
SINUSOIDAL = "+proj=sinu +R=6371007.181 +units=m"
LOSSLESS = {"driver": "JP2OpenJPEG", "reversible": True, "quality": 100}


@pytest.fixture
def save(tmp_path):
    def write(pixels, name="a.tif", crs="EPSG:32610", transform=GRID, **options):
        bands = np.moveaxis(np.atleast_3d(pixels), 2, 0)
        shape = dict(zip(("count", "height", "width"), bands.shape, strict=True))
        position = {"crs": crs, "transform": transform}
        path = tmp_path / name
        with rasterio.open(path, "w", dtype=bands.dtype, **shape, **position, **options) as raster:
            raster.write(bands)
        return path

    return write


@pytest.fixture
def output(tmp_path, make_result):
    def write(kind, path, labels=None):
        source = read_source(path)
        labels = np.ones(source.image.shape) if labels is None else labels
        result = make_result(labels, metadata=source.metadata)
        return KINDS[kind].write(tmp_path / "out" / kind, result)[0]

    return write


def areas(table):
    with table.open() as file:
        rows = list(csv.DictReader(file))
    assert {row["area_unit"] for row in rows} == {"m^2"}
    return [float(row["area_physical"]) for row in rows]


@pytest.mark.parametrize(
    ("crs", "corner", "metres"),
    [
        ("EPSG:32610", (500_000, 4_100_000), 1),
        ("EPSG:2227", (6_000_000, 2_100_000), 1200 / 3937),
        ("EPSG:2222", (700_000, 500_000), 0.3048),
        ("+proj=utm +zone=10 +datum=WGS84 +units=km", (500, 4100), 1000),
        (SINUSOIDAL, (9_000_000, 5_000_000), 1),
        ("+proj=eqc +R=3396190 +units=m", (0, 0), 1),  # Mars
    ],
)
def test_areas_are_in_square_metres_whatever_the_unit(save, output, grey, crs, corner, metres):
    grid = Affine(0.5, 0, corner[0], 0, -2, corner[1])
    path = save(grey, crs=crs, transform=grid, geotiff_version="1.1")
    assert areas(output("regions", path)) == pytest.approx([grey.size * metres**2])


@pytest.mark.parametrize("pixel", [1, 300_000])
def test_mercator_areas_are_those_on_the_ground(save, output, grey, pixel):
    top = 9_000_000
    path = save(grey, crs="EPSG:3857", transform=Affine(pixel, 0, 0, 0, -pixel, top))
    halves = np.repeat([[1], [2]], 10, axis=0) * np.ones_like(grey)
    # The ellipsoid's area from the equator to a parallel, for one radian of longitude.
    sine, e = np.tanh((top - pixel * np.array([0, 10, 20])) / RADIUS), SQUARED_ECCENTRICITY**0.5
    zone = RADIUS**2 * (1 - e**2) / 2 * (sine / (1 - (e * sine) ** 2) + np.arctanh(e * sine) / e)
    expected = -np.diff(zone) * 28 * pixel / RADIUS
    assert areas(output("regions", path, halves)) == pytest.approx(expected, rel=1e-3)


def test_degrees_are_no_measure_of_size(save, grey):
    path = save(grey, crs="EPSG:4326", transform=Affine(0.1, 0, 10, 0, -0.1, 50))
    assert read_source(path).metadata.pixel_size is None


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("a.tif", {"crs": SINUSOIDAL}),
        ("a.tif", {"crs": "ESRI:54009"}),
        ("a.tif", {"transform": Affine(8, 6, 500_000, 6, -8, 4_100_000)}),
        ("a.tif", {"profile": "BASELINE"}),  # The position goes into a.tif.aux.xml.
        ("a.jp2", LOSSLESS | {"gmljp2": False}),
        ("a.jp2", LOSSLESS | {"geojp2": False}),
        ("a.png", {}),
        ("a.jpg", {"crs": SINUSOIDAL}),
    ],
)
def test_labels_and_outlines_lie_where_the_source_does(save, output, grey, name, options):
    path = save(grey, name, **options)
    crs, grid = CRS.from_user_input(options.get("crs", 32610)), options.get("transform", GRID)
    with rasterio.open(output("labels", path)) as labels:
        assert labels.crs == crs and labels.transform.almost_equals(grid)
    outlines = json.loads(output("outlines", path).read_text())
    assert CRS.from_user_input(outlines["crs"]["properties"]["name"]) == crs
    [ring] = outlines["features"][0]["geometry"]["coordinates"]
    corners = np.array([[0, 0, 1], [28, 0, 1], [28, 20, 1], [0, 20, 1]])
    expected = corners @ np.reshape(tuple(grid)[:6], (2, 3)).T
    assert set(map(tuple, ring)) == set(map(tuple, expected))


@pytest.mark.parametrize(
    ("name", "world"),
    [("a.png", "a.pgw"), ("a.JPG", "a.JGW"), ("a.tif", "a.tfw"), ("a.b.bmp", "a.b.wld")],
)
def test_a_world_file_places_the_pixels_as_stored(tmp_path, output, grey, name, world):
    exif = PIL.Image.Exif()
    exif[0x0112] = 6
    PIL.Image.fromarray(grey).save(tmp_path / name, exif=exif)
    (tmp_path / world).write_text("10\n0\n0\n-20\n500005\n4099990\n")
    with rasterio.open(output("labels", tmp_path / name)) as labels:
        assert (labels.transform, labels.crs, labels.shape) == (GRID, None, grey.shape)
    assert "[500280.0,4099600.0]" in output("outlines", tmp_path / name).read_text()
    assert read_source(tmp_path / name).metadata.pixel_size is None  # The unit is not known.


@pytest.mark.parametrize("name", ["a.tif", "a.png"])
def test_control_points_carry_over(save, output, grey, name):
    points = [GroundControlPoint(y, x, 7 * x, y * y) for x, y in ((0, 0), (28, 0), (9, 20))]
    with rasterio.open(output("labels", save(grey, name, transform=None, gcps=points))) as labels:
        assert [(point.col, point.y) for point in labels.gcps[0]] == [(0, 0), (28, 0), (9, 400)]


@pytest.mark.parametrize("compress", ["lerc", "lerc_zstd"])
@pytest.mark.parametrize(("bands", "interleave"), [(1, "band"), (2, "pixel"), (2, "band")])
def test_lerc_keeps_its_holes(save, rgb, grey, compress, bands, interleave):
    values = np.where(grey[..., np.newaxis] > 150, np.nan, rgb[..., :bands]).astype(np.float32)
    source = read_source(save(values, compress=compress, interleave=interleave))
    np.testing.assert_array_equal(source.pixels, values)
    np.testing.assert_array_equal(source.image.valid, grey <= 150)


@pytest.mark.parametrize("layout", [{}, {"tiled": True, "blockxsize": 16, "blockysize": 16}])
def test_planar_jpeg(save, rgb, layout):
    source = read_source(save(rgb, compress="jpeg", jpeg_quality=100, interleave="band", **layout))
    np.testing.assert_allclose(source.pixels.astype(int), rgb, atol=2)
    assert source.image.is_colour


@pytest.mark.parametrize(("bands", "bits"), [(1, 9), (1, 12), (2, 8), (4, 8), (4, 11), (6, 16)])
def test_jpeg_2000_keeps_every_band_and_bit(save, grey, bands, bits):
    values = np.random.default_rng(0).integers(0, 2**bits, (*grey.shape, bands), np.uint16)
    values[grey > 150, -1] = 0
    values = values.astype(np.uint8) if bits == 8 else values
    source = read_source(save(values, "a.jp2", nbits=bits, **LOSSLESS))
    np.testing.assert_array_equal(source.pixels, values)
    assert source.image.valid.all()


def test_only_a_map_loads_gdal(tmp_path, rgb):
    paths = [tmp_path / f"a.{suffix}" for suffix in ("png", "jpg", "jp2", "webp", "ppm", "tif")]
    for path in paths:
        PIL.Image.fromarray(rgb).save(path)
    PIL.Image.fromarray(rgb).save(tmp_path / "b.jpg", progressive=True)
    tifffile.imwrite(tmp_path / "b.tif", rgb, ome=True, metadata={"PhysicalSizeX": 2})
    script = """
import pathlib, sys
from multiseg_cli.files.read.images import read_source
from multiseg_cli.files.write import geojson, labels, tables
for path in pathlib.Path(sys.argv[1]).iterdir():
    read_source(path)
assert "tifffile" in sys.modules and "rasterio" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", script, tmp_path], check=True)


@pytest.mark.parametrize(
    ("crs", "grid"),
    [
        ("EPSG:32610", Affine(8, 12, 500_000, 6, -16, 4_100_000)),
        ("EPSG:2227", Affine(1, 0, 6_000_000, 0, -3, 2_100_000)),
        ("EPSG:3857", Affine(1000, 0, 0, 0, -1000, 9_000_000)),
        ("ESRI:54008", Affine(100, 0, 9_000_000, 0, -100, 5_000_000)),  # True to area, but sheared.
    ],
)
def test_lengths_are_those_on_the_ground(save, output, grey, crs, grid):
    pyproj = pytest.importorskip("pyproj")
    labels = np.zeros_like(grey)
    labels[1, 2:12], labels[8:18, 25] = 1, 2
    with output("regions", save(grey, crs=crs, transform=grid), labels).open() as file:
        lengths = [float(row["feret_max_physical"]) for row in csv.DictReader(file)]
    to_degrees = pyproj.Transformer.from_crs(crs, 4326, always_xy=True)
    for label, length in zip((1, 2), lengths, strict=True):
        [rim] = find_contours(labels == label, 0.5)
        points = np.reshape(tuple(grid)[:6], (2, 3)) @ [*(rim[:, ::-1].T + 0.5), np.ones(len(rim))]
        east, north = (np.meshgrid(along, along) for along in to_degrees.transform(*points))
        distances = pyproj.Geod(ellps="WGS84").inv(east[0], north[0], east[1], north[1])[2]
        assert length == pytest.approx(distances.max(), rel=1e-3)


def test_a_given_pixel_size_wins_over_the_map(tmp_path, save, make_result, grey):
    options = ReadOptions(pixel_size=PixelSize(2, 2, None, "m"))
    metadata = read_source(save(grey), None, options).metadata
    result = make_result(np.ones_like(grey), metadata=metadata)
    assert areas(*KINDS["regions"].write(tmp_path / "a", result)) == [4 * grey.size]
    assert read_pyramid(*KINDS["pyramid"].write(tmp_path / "a", result)).metadata == metadata
