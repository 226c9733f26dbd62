"""A TIFF that is kept on disk is the very picture that it is in memory."""

import imageio.v3 as iio
import numpy as np
import pytest
import rasterio
import tifffile
from scenes import patchwork

from multiseg_cli.errors import InputError
from multiseg_cli.files.read import layers
from multiseg_cli.files.read.formats import tiff_pages
from multiseg_cli.files.read.images import probe, read_source
from multiseg_cli.files.source import ReadOptions
from multiseg_cli.image import rasters

RGB = patchwork(0, (150, 203))[0]
GREY = RGB[..., 0]
BANDS = patchwork(1, (150, 203), channels=5)[0] * np.uint16([3, 40, 7, 250, 1])
INSIDE = np.hypot(*np.mgrid[-70:80, -110:93]) < 75
TILED = {"tile": (32, 48)}


def with_outliers(values):
    values = values.astype(np.int16)
    values[140:, :90], values[3:9, 50:80] = -9999, 30000
    return values


def by_tifffile(values, **options):
    return lambda path: tifffile.imwrite(path, values, **options)


def by_gdal(values, mask=None, overviews=(), **options):
    def write(path):
        planes = np.moveaxis(np.atleast_3d(values), 2, 0)
        place = {"crs": "EPSG:32633", "transform": rasterio.Affine(2, 0, 5e5, 0, -2, 6e6)}
        tiles = {"tiled": True, "blockxsize": 32, "blockysize": 32}
        with rasterio.open(
            path, "w", "GTiff", 203, 150, len(planes), dtype=values.dtype, **place | tiles | options
        ) as raster:
            raster.write(planes)
            if mask is not None:
                raster.write_mask(mask)
            if overviews:
                raster.build_overviews(overviews)

    return write


def pyramid(path):
    with tifffile.TiffWriter(path, bigtiff=True, ome=True) as file:
        planes, size = np.moveaxis(BANDS, 2, 0), {"PhysicalSizeX": 0.25, "PhysicalSizeY": 0.25}
        file.write(planes, subifds=1, metadata={"axes": "CYX"} | size, compression="zlib", **TILED)
        file.write(planes[:, ::2, ::2], subfiletype=1, **TILED)


FILES = {
    "deflate": by_tifffile(RGB, compression="zlib", predictor=True, **TILED),
    "jpeg": by_tifffile(RGB, compression="jpeg", bigtiff=True, **TILED),
    "plain": by_tifffile(BANDS, planarconfig="contig", byteorder=">"),
    "plain tiles": by_tifffile(GREY, **TILED),
    "plain planes": by_tifffile(np.moveaxis(RGB, 2, 0), photometric="rgb"),
    "strips": by_tifffile(RGB, compression="lzw", rowsperstrip=7),
    "grey as rgb": by_tifffile(np.dstack([GREY] * 3), **TILED),
    "one bit": by_tifffile(GREY > 128, **TILED),
    "white is zero": by_tifffile(GREY, photometric="miniswhite", **TILED),
    "palette": by_tifffile(GREY, colormap=np.uint16(np.outer([257, 9, 99], range(256))), **TILED),
    "alpha": by_tifffile(np.dstack([RGB, INSIDE * np.uint8(255)]), **TILED),
    "infrared": by_tifffile(BANDS[..., :4], **TILED),
    "doubles": by_tifffile(np.where(INSIDE, 1e9 + GREY / 7, np.nan), **TILED),
    "far values": by_tifffile(with_outliers(GREY), **TILED),
    "pyramid": pyramid,
    "nodata": by_gdal(RGB * INSIDE[..., None], nodata=0, overviews=[2], sparse_ok=True),
    "sparse": by_gdal(np.where(INSIDE, GREY, np.float32(-1)), nodata=-1, sparse_ok=True),
    "mask band": by_gdal(RGB, INSIDE, [2], compress="jpeg", photometric="ycbcr"),
    "planes": by_gdal(BANDS, compress="zstd", interleave="band"),
    "planar jpeg": by_gdal(RGB, compress="jpeg", interleave="band"),
    "lerc": by_gdal(np.where(INSIDE, GREY, np.float32("nan")), compress="lerc"),
}


@pytest.fixture
def compare(tmp_path, monkeypatch):
    def both_ways(path, frame=None, **options):
        whole = read_source(path, frame, ReadOptions(**options), for_measuring=True)
        monkeypatch.setattr(rasters, "STRIP_VALUES", 4000)
        monkeypatch.setattr(rasters, "BAND_WIDTH", 50)
        monkeypatch.setattr(tiff_pages, "STRIP_VALUES", 4000)
        source = read_source(
            path, frame, ReadOptions(**options), for_measuring=True, scratch=tmp_path / "scratch"
        )
        assert (source.metadata, source.notes) == (whole.metadata, whole.notes)
        np.testing.assert_array_equal(source.measured.values[:], whole.measured.values, strict=True)
        for window in np.s_[0:150, 0:203], np.s_[31:99, 47:160]:
            found, image = source.stored.window(*window), whole.image
            np.testing.assert_array_equal(found.valid, image.valid[window])
            np.testing.assert_array_equal(found.channels, image.channels[:, *window])
            assert (found.is_colour, found.notes) == (image.is_colour, image.notes)
            np.testing.assert_allclose(found.ranges, image.ranges)
        return whole

    return both_ways


@pytest.mark.parametrize("name", FILES)
def test_each_sort_of_tiff(tmp_path, compare, name):
    FILES[name](tmp_path / "a.tif")
    is_masked = name in ("alpha", "doubles", "nodata", "sparse", "mask band", "lerc")
    assert compare(tmp_path / "a.tif").image.valid.all() != is_masked
    assert not any((tmp_path / "scratch").iterdir())


@pytest.mark.parametrize(
    "options", [{"channels": (4, 1)}, {"channels": (3, 2, 1)}, {"value_range": (6e4, 7e4)}]
)
def test_options(tmp_path, compare, options):
    FILES["planes"](tmp_path / "a.tif")
    compare(tmp_path / "a.tif", **options)


@pytest.mark.parametrize("mask", ["mask.png", "mask.tif", "lossy.tif"])
def test_masks(tmp_path, compare, mask):
    FILES["nodata"](tmp_path / "a.tif")
    kept = np.uint8(255) * (np.indices(GREY.shape)[1] > 77)
    options = {"mask.tif": TILED, "lossy.tif": TILED | {"compression": "jpeg"}}.get(mask, {})
    (tifffile.imwrite if options else iio.imwrite)(tmp_path / mask, kept, **options)
    valid = compare(tmp_path / "a.tif", mask=tmp_path / mask).image.valid
    np.testing.assert_array_equal(valid, INSIDE & (kept > 0))


def test_a_mask_of_another_size_is_refused_from_its_header(tmp_path, monkeypatch):
    FILES["deflate"](tmp_path / "a.tif")
    tifffile.imwrite(tmp_path / "mask.tif", GREY[:100], **TILED)
    monkeypatch.delattr(layers, "read_frame")
    options = ReadOptions(mask=tmp_path / "mask.tif")
    with pytest.raises(InputError, match="is 203×100, the image 203×150"):
        read_source(tmp_path / "a.tif", None, options, scratch=tmp_path)


def test_a_slide_has_its_full_size_and_its_scanners_pixel_size(tmp_path, compare):
    note = "Aperio Image Library v12\r\n203x150 JPEG/RGB Q=70|AppMag = 20|MPP = 0.4990"
    with tifffile.TiffWriter(tmp_path / "a.svs") as file:
        file.write(RGB, description=note, compression="jpeg", metadata=None, **TILED)
        file.write(RGB[::8, ::8], description=note, metadata=None)
    metadata = compare(tmp_path / "a.svs").metadata
    assert (metadata.pixel_size, metadata.unit) == ((0.499, 0.499), "um")


def test_a_frame_of_a_stack(tmp_path, compare):
    frames = np.moveaxis(BANDS[..., :4], 2, 0).reshape(2, 2, 150, 203)
    tifffile.imwrite(tmp_path / "a.tif", frames, imagej=True, metadata={"axes": "TCYX"})
    np.testing.assert_array_equal(compare(tmp_path / "a.tif", 2).pixels, BANDS[..., 2:4])


def test_what_has_no_windows(tmp_path, monkeypatch):
    tifffile.imwrite(tmp_path / "turned.tif", RGB, extratags=[(274, "H", 1, 6, True)], **TILED)
    tifffile.imwrite(tmp_path / "rows.tif", BANDS)
    tifffile.imwrite(tmp_path / "one strip.tif", RGB, compression="zlib", rowsperstrip=150)
    monkeypatch.setattr(tiff_pages, "MOST_SEGMENT_BYTES", RGB.size - 1)
    assert not any(probe(path).has_windows for path in tmp_path.iterdir())


def test_damage_is_refused(tmp_path):
    FILES["deflate"](path := tmp_path / "a.tif")
    content = path.read_bytes()
    for damaged in content[:-500], content[:-900] + bytes(900):
        path.write_bytes(damaged)
        with pytest.raises(InputError, match="damaged or cut short"):
            read_source(path, scratch=tmp_path)
