"""Where each frame lies in z and t, and how large its voxels are."""

import imageio.v3 as iio
import numpy as np
import pytest
import tifffile

from multiseg_cli.files.read.images import probe, read_source
from multiseg_cli.files.source import ReadOptions
from multiseg_cli.files.units import parse_pixel_size


def coded(axes, **sizes):
    """Each plane holds 10 t + z, both from 1."""
    along = dict(zip(axes, np.indices([sizes.get(axis, 20) for axis in axes]), strict=True))
    return (10 * along.get("T", 0) + along.get("Z", 0) + 11).astype(np.uint8)


def check_positions(path, slices, time_points, stacks):
    header = probe(path)
    assert (header.slices, header.time_points) == (slices, time_points)
    assert len(header.z_stacks) == stacks
    listed = [frame for stack in header.z_stacks for frame in stack.frames]
    assert sorted(listed) == [*range(1, header.frames + 1)]
    for t, frames in header.z_stacks:
        for z, frame in enumerate(frames, 1):
            source = read_source(path, frame)
            assert (source.metadata.z, source.metadata.t) == (z, t)
            assert source.pixels[0, 0, 0] == 10 * t + z


@pytest.mark.parametrize(
    ("axes", "dialect"),
    [
        *[(axes, "imagej") for axes in ("TZCYX", "ZYX", "TYX", "TCYX")],
        *[(axes, "ome") for axes in ("TZYX", "ZTYX", "ZCTYX", "TYX")],
        ("ZRTYX", "shaped"),
    ],
)
def test_named_axes(tmp_path, axes, dialect):
    sizes = {"Z": 5, "T": 2, "C": 2, "R": 3}
    options = {} if dialect == "shaped" else {dialect: True}
    tifffile.imwrite(tmp_path / "a.tif", coded(axes, **sizes), metadata={"axes": axes}, **options)
    z, t, places = (sizes[axis] if axis in axes else 1 for axis in "ZTR")
    check_positions(tmp_path / "a.tif", z, t, t * places)


def test_unnamed_frames_are_slices_and_an_animation_is_time(tmp_path):
    slices = coded("ZYX", Z=5)
    np.save(tmp_path / "a.npy", slices[..., np.newaxis])
    tifffile.imwrite(tmp_path / "whole.tif", slices)
    for plane in slices:
        tifffile.imwrite(tmp_path / "appended.tif", plane, append=True)
    for name in ("a.npy", "whole.tif", "appended.tif"):
        check_positions(tmp_path / name, 5, 1, 1)
    tifffile.imwrite(tmp_path / "four.tif", coded("TZYX", T=2, Z=5))
    check_positions(tmp_path / "four.tif", 5, 2, 2)
    iio.imwrite(tmp_path / "a.png", coded("TYX", T=5), is_batch=True)
    check_positions(tmp_path / "a.png", 1, 5, 5)
    tifffile.imwrite(tmp_path / "one.tif", slices[0])
    assert probe(tmp_path / "one.tif").z_stacks == ()
    assert read_source(tmp_path / "one.tif").metadata.z is None


@pytest.mark.parametrize(
    ("dialect", "metadata", "spacing"),
    [
        ("imagej", {"unit": "micron", "spacing": 1.75}, 1.75),
        ("imagej", {"unit": "um", "spacing": -300, "zunit": "nm"}, 0.3),
        ("imagej", {"unit": "um"}, 1),
        ("ome", {"PhysicalSizeX": 0.5, "PhysicalSizeZ": 300, "PhysicalSizeZUnit": "nm"}, 0.3),
        ("ome", {"PhysicalSizeX": 0.5}, None),
    ],
)
def test_the_z_spacing(tmp_path, dialect, metadata, spacing):
    path, metadata = tmp_path / "a.tif", metadata | {"axes": "ZYX"}
    tifffile.imwrite(
        path, coded("ZYX", Z=5), resolution=(2, 2), metadata=metadata, **{dialect: True}
    )
    own = read_source(path, 2).metadata
    assert (own.pixel_size, own.unit, own.z_spacing) == ((0.5, 0.5), "um", pytest.approx(spacing))
    given = read_source(path, 2, ReadOptions(pixel_size=parse_pixel_size("80nm"))).metadata
    assert (given.pixel_size, given.unit) == ((80, 80), "nm")
    assert given.z_spacing == pytest.approx(spacing and 1000 * spacing)


@pytest.mark.parametrize(
    ("text", "size"),
    [
        *[(f"0.5{unit}", (0.5, 0.5, None, "um")) for unit in ("um", "µm", "μm", " Microns")],
        ("2,3 mm/px", (2, 3, None, "mm")),
        ("0.8,0.8,1.75um", (0.8, 0.8, 1.75, "um")),
        ("1e-9m", (1e-9, 1e-9, None, "m")),
        ("10 metres", (10, 10, None, "m")),
        ("1.1Å", (1.1, 1.1, None, "Å")),
    ],
)
def test_pixel_sizes(text, size):
    assert parse_pixel_size(text) == size


@pytest.mark.parametrize(
    "text", ["", "0.5", "um", "0um", "-1um", "0,5um", "1,2,3,4um", "1um,2nm", "1e200m", "2 cats"]
)
def test_bad_pixel_sizes(text):
    with pytest.raises(ValueError):
        parse_pixel_size(text)
