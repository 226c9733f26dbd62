"""A large TIFF goes by windows, and gives what it would in memory."""

import gc
import os
import shutil
from pathlib import Path

import imageio.v3 as iio
import numpy as np
import pytest
import rasterio
import tifffile
from batch.harness import blocks, files, multiseg, record, run, save
from scenes import discs, patchwork, to_bytes

from multiseg_cli.batch import windowing
from multiseg_cli.files.write import windowed
from multiseg_cli.image import rasters

KINDS = "labels,regions,outlines,rois,pyramid,overlay-png"
MERCATOR = {"crs": "EPSG:3857", "transform": rasterio.Affine(900, 0, 0, 0, -900, 8e6)}


def save_map(pixels):
    """With a hole, and large enough for a preset to work on it in tiles even in memory."""
    pixels = np.maximum(pixels, 1)
    pixels[300:420, 100:400] = 0
    with rasterio.open(
        "a.tif",
        "w",
        "GTiff",
        *pixels.shape[::-1],
        1,
        dtype="uint8",
        nodata=0,
        tiled=True,
        **MERCATOR,
    ) as raster:
        raster.write(pixels, 1)


@pytest.fixture
def by_windows(monkeypatch):
    def begin():
        monkeypatch.setattr(windowing, "MOST_WHOLE_VALUES", 1000)
        monkeypatch.setattr(rasters, "STRIP_VALUES", 50_000)

    return begin


def same_files(one, other):
    one, other = (
        {
            name: content
            for name, content in files(folder).items()
            if name[:7] not in "records pyramid"
        }
        for folder in (one, other)
    )
    assert one.keys() == other.keys() and len(one) > 4
    assert [name for name in one if one[name] != other[name]] == []


def open_scratch_files():
    links = (os.path.realpath(path) for path in Path("/proc/self/fd").glob("*"))
    return [link for link in links if ".multiseg" in link]


@pytest.mark.parametrize(
    ("preset", "limits"),
    [
        ("swa", ("-k", 40, "--min-size", 300, "--exclude-edges", "--simplify", 1)),
        ("swa-objects", ("--min-size", 1250, "--max-size", 1260, "--exclude-edges")),
    ],
)
def test_both_ways_give_the_same_files_and_so_does_cut(by_windows, preset, limits):
    is_objects = preset == "swa-objects"
    scene = to_bytes(0.2 + 0.5 * discs(0, 20, (17, 17))[0]) if is_objects else None
    save_map(scene if is_objects else patchwork(0, (700, 900), 1, cells=30)[0][..., 0])
    arguments = "run", "a.tif", "--preset", preset, "--save", KINDS, *limits
    multiseg(*arguments, "-j", 1, "-o", "whole")
    by_windows()
    gc.disable()  # Scratch files must not wait for the collector.
    try:
        multiseg(*arguments, "-j", 3, "-o", "tiled")
        assert open_scratch_files() == []
    finally:
        gc.enable()
    same_files("whole", "tiled")
    assert 5 < record("tiled", "a")["cuts"][0]["regions"] < 250
    with np.load("whole/pyramid/a.npz") as whole, np.load("tiled/pyramid/a.npz") as tiled:
        assert b'"by_windows": true' in tiled["header"].item()
        for name in "leaves", "merges", "heights":
            np.testing.assert_array_equal(tiled[name], whole[name], strict=True)
    with rasterio.open("tiled/labels/a.tif") as labels:
        assert (labels.crs, labels.transform, labels.nodata) == (*MERCATOR.values(), 0)
        assert labels.block_shapes == [(512, 512)] and not labels.read(1)[300:420, 100:400].any()
    assert "1 already done" in multiseg(*arguments, "-o", "tiled").stderr
    multiseg("cut", "tiled", "--save", KINDS, *limits, "-o", "again")
    same_files("whole", "again")


def save_slide():
    pixels = patchwork(0, (150, 200))[0]
    tifffile.imwrite("a.tif", pixels, tile=(64, 64), resolution=(4e4, 4e4), resolutionunit=3)
    return pixels


def test_a_plain_run_has_a_reduced_overlay_and_keeps_the_pixel_size(by_windows, monkeypatch):
    save_slide()
    by_windows()
    monkeypatch.setattr(windowed, "MOST_SHOWN_PIXELS", 4000)
    multiseg("run", "a.tif", "-o", "out")
    assert iio.imread("out/overlay/a.jpg").shape == (50, 67, 3)
    with tifffile.TiffFile("out/labels/a.tif") as file:
        assert file.pages[0].is_tiled and file.pages[0].resolution == pytest.approx((4e4, 4e4))


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (("a.tif", "--save", "labels,ucm2,mean"), "not with --save ucm2,mean"),
        (("a.tif", "--preset", "swa-paper"), "not with preset swa-paper"),
        (("a.tif", "--edges", "a.png"), "not with --edges"),
        (("a.png",), "only as an upright TIFF"),
        (("a.tif", "--mask", "a.png"), "save it as a tiled TIFF"),
    ],
)
def test_what_needs_the_whole_picture_is_refused_past_the_limit(monkeypatch, arguments, cause):
    iio.imwrite("a.png", save_slide())
    monkeypatch.setattr("multiseg_cli.batch.machine.pixel_limit", lambda: 10_000)
    assert cause in multiseg("run", *arguments, "-o", "out", status=1).stderr
    assert not Path("out/labels").exists() and open_scratch_files() == []


def test_a_refusal_keeps_the_earlier_result_and_under_the_limit_there_is_none(
    monkeypatch, by_windows
):
    save_slide()
    by_windows()
    multiseg("run", "a.tif", "--save", "labels,boundaries", "-o", "out")
    monkeypatch.setattr("multiseg_cli.batch.machine.pixel_limit", lambda: 10_000)
    multiseg("run", "a.tif", "--save", "mean", "-k", 3, "-o", "out", status=1)
    assert Path("out/labels/a.tif").exists() and Path("out/boundaries/a.png").exists()


def test_limits_of_memory_disk_and_the_user(by_windows, monkeypatch):
    save_slide()
    by_windows()
    command = "run", "a.tif", "-o", "out"
    assert "past the limit of 0.02" in multiseg(*command, "--max-megapixels", 0.02, status=1).stderr
    usage = shutil.disk_usage(".")._replace(free=100_000)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: usage)
    assert "for scratch files" in multiseg(*command, status=1).stderr
    monkeypatch.setattr("multiseg_cli.batch.machine.allowed_memory", lambda: 50_000)
    assert "past the limit of 0.025" in multiseg(*command, "--dry-run").stdout


def test_a_large_pictures_outputs_are_the_same_when_written_side_by_side():
    save("a.tif", blocks(cell=300))
    for threads in 1, 3:
        run("a.tif", "-k", "2,5", "-j", threads, "-o", threads)
    for name in record("1", "a")["outputs"]:
        assert Path("1", name).read_bytes() == Path("3", name).read_bytes() or "pyramid" in name
    multiseg("cut", "3", "-k", 5, "-o", "again")
    labels = tifffile.imread("again/labels/a.tif")
    assert labels.max() == 5 and np.array_equal(labels, tifffile.imread("1/labels-k5/a.tif"))
