import dataclasses
import json

import numpy as np
import PIL.Image
import pytest
import tifffile

from multiseg_cli.errors import InputError
from multiseg_cli.files.read.images import probe, read_source
from multiseg_cli.files.result import Result
from multiseg_cli.files.source import ReadOptions
from multiseg_cli.files.write.kinds import KINDS
from multiseg_cli.regions.segmentation import Segmentation

UTM = [
    (33550, "d", 3, (10.0, 20.0, 0.0), True),
    (33922, "d", 6, (0, 0, 0, 500000.0, 4100000.0, 0), True),
    (34735, "H", 16, (1, 1, 0, 3, 1024, 0, 1, 1, 1025, 0, 1, 1, 3072, 0, 1, 32610), True),
    (34737, "s", 0, "WGS 84 / Région|".encode(), True),
]


@pytest.fixture
def save(tmp_path):
    def write(pixels, **options):
        path = tmp_path / f"{len(list(tmp_path.iterdir()))}.tif"
        tifffile.imwrite(path, pixels, **options)
        return path

    return write


def nodata(value):
    return [(42113, "s", 0, value, True)]


def test_layouts_of_colour(save, rgb):
    for path in (
        save(rgb, compression="lzw", predictor=True, tile=(16, 16)),
        save(rgb.astype(">u2"), byteorder=">", bigtiff=True),
        save(np.moveaxis(rgb, 2, 0), photometric="rgb", planarconfig="separate"),
        save(rgb, photometric="minisblack", planarconfig="contig"),
        save(rgb.astype(np.float16), photometric="rgb"),
        save(rgb, imagej=True),
        save(rgb, ome=True),
    ):
        source = read_source(path)
        np.testing.assert_array_equal(source.pixels, rgb)
        assert source.image.is_colour


def test_other_colour_spaces_become_rgb(save, rgb, tmp_path):
    large = rgb.repeat(4, axis=0).repeat(4, axis=1)
    for mode in ("YCbCr", "LAB"):
        PIL.Image.fromarray(large).convert(mode).save(tmp_path / f"{mode}.tif")
    for path in (save(large, compression="jpeg"), tmp_path / "YCbCr.tif", tmp_path / "LAB.tif"):
        assert np.abs(read_source(path).pixels.astype(int) - large).mean() < 5, path.name


def test_layouts_of_grey(save, grey):
    reversed_greys = np.tile(np.arange(255, -1, -1, dtype=np.uint16), (3, 1))
    for path in (
        save(255 - grey, photometric="miniswhite"),
        save(255 - grey, colormap=reversed_greys * 257),
        save(255 - grey, colormap=reversed_greys),
        save(grey[..., np.newaxis]),
        save(grey[np.newaxis]),
    ):
        assert (read_source(path).pixels == grey[..., np.newaxis]).all()
    bits = read_source(save(grey > 99, photometric="miniswhite")).pixels
    np.testing.assert_array_equal(bits[..., 0], 255 * (grey <= 99))


def test_an_imagej_lookup_table_leaves_the_measurements(save, grey):
    fire = np.random.default_rng(0).integers(0, 65536, (3, 256), np.uint16)
    source = read_source(save(grey, imagej=True, colormap=fire))
    np.testing.assert_array_equal(source.pixels, grey[..., np.newaxis])


@pytest.mark.parametrize(
    "options",
    [
        {"imagej": True},
        {"imagej": True, "truncate": True},
        {"imagej": True, "byteorder": ">"},
        {"imagej": True, "compression": "zlib"},
        {"ome": True, "photometric": "minisblack"},
        {"ome": True, "photometric": "minisblack", "compression": "zlib"},
    ],
)
def test_hyperstacks_have_frames_and_channels(save, options):
    stack = np.random.default_rng(0).integers(0, 4096, (2, 4, 3, 20, 28), np.uint16)
    path = save(stack, metadata={"axes": "TZCYX"}, **options)
    assert probe(path)[:4] == (20, 28, 3, 8)
    for frame, planes in enumerate(stack.reshape(8, 3, 20, 28), 1):
        source = read_source(path, frame)
        np.testing.assert_array_equal(source.pixels, np.moveaxis(planes, 0, 2))
        assert not source.image.is_colour


def test_unnamed_axes(save):
    values = np.random.default_rng(0).random((20, 28, 5), np.float32)
    np.testing.assert_array_equal(read_source(save(values)).pixels, values)
    pages = np.moveaxis(values, 2, 0)
    for path in (save(pages), save(pages, metadata=None), save(pages, volumetric=True)):
        assert probe(path)[:4] == (20, 28, 1, 5)
        np.testing.assert_array_equal(read_source(path, 4).pixels[..., 0], pages[3])


def test_pages_of_other_sizes_are_frames_but_overviews_and_masks_are_not(tmp_path, rgb, grey):
    with tifffile.TiffWriter(tmp_path / "a.tif") as file:
        file.write(grey[:9], metadata=None)
        file.write(rgb, metadata=None)
    assert probe(tmp_path / "a.tif")[:4] == (20, 28, 3, 2)
    np.testing.assert_array_equal(read_source(tmp_path / "a.tif", 2).pixels, rgb)
    with tifffile.TiffWriter(tmp_path / "b.tif") as file:
        file.write(rgb, metadata=None)
        file.write(grey > 99, metadata=None, subfiletype=4, photometric="mask")
        file.write(rgb[::2, ::2], metadata=None, subfiletype=1)
    np.testing.assert_array_equal(read_source(tmp_path / "b.tif").image.valid, grey > 99)


def test_one_file_of_an_ome_set_gives_its_own_planes(save, grey):
    with tifffile.TiffFile(save(np.stack([grey, grey]), ome=True, metadata={"axes": "TYX"})) as one:
        head, _, tail = one.ome_metadata.partition('<TiffData IFD="0" PlaneCount="2"/>')
    own = '<TiffData IFD="0" PlaneCount="1"/>'
    other = (
        '<TiffData FirstT="1" PlaneCount="1"><UUID FileName="b.tif">urn:uuid:1</UUID></TiffData>'
    )
    assert tail
    path = save(grey, description=head + own + other + tail, metadata=None)
    np.testing.assert_array_equal(read_source(path).pixels[..., 0], grey)


def test_a_fourth_band_is_alpha_only_if_it_looks_like_alpha(save, rgb, grey):
    source = read_source(save(np.dstack([rgb, (grey > 99) * np.uint8(255)])))
    np.testing.assert_array_equal(source.image.valid, grey > 99)
    assert source.image.is_colour
    infrared = read_source(save(np.dstack([rgb, grey[::-1]])))
    assert len(infrared.image.channels) == 4 and infrared.image.valid.all()


def test_nodata(save, rgb, grey):
    hole = grey > 180
    for value, dtype in (("-9999", "i2"), ("-3.4028234663852886e+38", "f4"), ("nan", "f4")):
        bands = np.dstack([grey, np.where(hole, float(value), grey)]).astype(dtype)
        image = read_source(save(bands, planarconfig="contig", extratags=nodata(value))).image
        np.testing.assert_array_equal(image.valid, ~hole)
    rgb[hole], rgb[~hole, 1] = 0, 0
    np.testing.assert_array_equal(read_source(save(rgb, extratags=nodata("0"))).image.valid, ~hole)
    deep = rgb.astype(np.uint16) + 7
    deep[hole, 0] = 65535
    path = save(deep[..., :2], planarconfig="contig", extratags=nodata("65535"))
    np.testing.assert_array_equal(read_source(path).image.valid, ~hole)
    assert read_source(path, options=ReadOptions(channels=(2,))).image.valid.all()


@pytest.mark.parametrize(
    "options",
    [{}, {"imagej": True}, {"ome": True}, {"compression": "jpeg"}, {"metadata": None}],
)
def test_a_stack_cut_short_never_passes_for_a_shorter_one(save, grey, options, capfd):
    path = save(np.stack([grey + i for i in range(5)]), **{"metadata": {"axes": "TYX"}} | options)
    whole = [read_source(path, frame).pixels for frame in range(1, 6)]
    content = path.read_bytes()
    for length in range(8, len(content), 23):
        path.write_bytes(content[:length])
        try:
            frames = [read_source(path, i + 1).pixels for i in range(probe(path).frames)]
        except InputError:
            continue
        np.testing.assert_array_equal(frames, whole, err_msg=str(length))
    assert capfd.readouterr().err == ""


@pytest.mark.parametrize(
    ("options", "size", "unit"),
    [
        ({"extratags": UTM}, (10, 20), "m"),
        ({"imagej": True, "resolution": (4, 2), "metadata": {"unit": "micron"}}, (0.25, 0.5), "um"),
        ({"ome": True, "metadata": {"PhysicalSizeX": 0.25, "PhysicalSizeY": 2}}, (0.25, 2), "um"),
        ({"resolution": (1200, 600), "resolutionunit": "inch"}, (1 / 1200, 1 / 600), "in"),
        ({"resolution": (72, 72), "resolutionunit": "inch"}, None, None),
        ({}, None, None),
    ],
)
def test_placement_carries_over_to_labels(save, tmp_path, grey, make_result, options, size, unit):
    metadata = read_source(save(grey, **options)).metadata
    assert (metadata.pixel_size, metadata.unit) == (size, unit)
    (path,) = KINDS["labels"].write(tmp_path / "labels", make_result(grey, metadata=metadata))
    assert path.suffix == ".tif"
    assert read_source(path).metadata == metadata
    np.testing.assert_array_equal(tifffile.imread(path), grey)


def test_outlines_are_in_map_coordinates(save, tmp_path, grey, make_result):
    metadata = read_source(save(grey, extratags=UTM)).metadata

    def shell(metadata):
        result = make_result(np.ones((2, 3)), metadata=metadata)
        collection = json.loads(KINDS["outlines"].write(tmp_path / "a", result)[0].read_text())
        assert collection["crs"]["properties"]["name"].endswith("EPSG::32610")
        ring = collection["features"][0]["geometry"]["coordinates"][0]
        return (np.array(ring) - (500000, 4100000)).tolist()

    assert shell(metadata) == [[0, 0], [0, -40], [30, -40], [30, 0], [0, 0]]
    keys = [1, 1, 0, 2, 1025, 0, 1, 2, 3072, 0, 1, 32610]
    centred = metadata.geo_tags | {"GeoKeyDirectoryTag": keys}
    assert shell(dataclasses.replace(metadata, geo_tags=centred))[0] == [-5, 10]
    matrix = [0, 2, 0, 500000, 3, 0, 0, 4100000, 0, 0, 0, 0, 0, 0, 0, 1]
    rotated = metadata.geo_tags | {"ModelTransformationTag": matrix}
    del rotated["ModelPixelScaleTag"], rotated["ModelTiepointTag"]
    assert shell(dataclasses.replace(metadata, geo_tags=rotated))[1:3] == [[4, 0], [4, 9]]


def test_named_channels_win_over_a_guess_at_alpha(save, rgb, grey):
    stains = np.dstack([rgb, grey > 200]).astype(np.uint16) * 16
    path = save(stains)
    for channels in ((1, 2, 3), (4,), (1, 2, 3, 4)):
        source = read_source(path, options=ReadOptions(channels=channels))
        np.testing.assert_array_equal(source.pixels, stains[..., np.subtract(channels, 1)])
        assert source.image.valid.all() and not source.notes
    source = read_source(path)
    [note] = Result.of(source, Segmentation(), name="a", provenance={}).segmentation.notes
    assert f"masked the {np.sum(grey <= 200)} pixels" in note and "--channels 1,2,3,4" in note


@pytest.mark.parametrize("fourth", [0, -1, np.nan])
def test_a_guess_never_masks_the_whole_picture(save, rgb, fourth):
    band = np.full(rgb.shape[:2], fourth)
    source = read_source(save(np.dstack([rgb, band]).astype(np.float32), photometric="rgb"))
    assert source.pixels.shape[2] == 4 and not source.notes
    assert source.image.valid.all() or np.isnan(fourth)


@pytest.mark.parametrize("shape", [(60, 80, 20), (122, 68, 24), (29, 29, 40)])
def test_a_cube_without_named_axes_is_refused_with_the_remedy(save, shape):
    cube = np.random.default_rng(0).integers(0, 99, shape, np.uint8)
    with pytest.raises(InputError, match=f"frames of .* from {shape[2]} channels.*'YXC'"):
        probe(save(cube))
    np.testing.assert_array_equal(read_source(save(cube, metadata={"axes": "YXC"})).pixels, cube)
    assert probe(save(cube, metadata={"axes": "ZYX"})).frames == shape[0]


@pytest.mark.parametrize("shape", [(31, 61, 57), (40, 48, 64), (300, 64, 32), (32, 32, 32)])
def test_an_ordinary_stack_needs_no_named_axes(save, shape):
    assert probe(save(np.zeros(shape, np.uint8)))[:4] == (*shape[1:], 1, shape[0])


@pytest.mark.parametrize("layout", ["in each file", "in a companion", "renamed"])
def test_one_time_point_of_an_ome_set_keeps_its_channels_and_size(tmp_path, layout):
    planes = np.random.default_rng(0).integers(0, 4096, (2, 2, 3, 20, 28), np.uint16)  # TZCYX
    links = "".join(
        f'<TiffData FirstT="{t}" PlaneCount="6"><UUID FileName="{t}.tif">urn:uuid:{t}</UUID>'
        "</TiffData>"
        for t in range(2)
    )
    image = (
        '<Image ID="Image:0"><Pixels ID="Pixels:0" DimensionOrder="XYCZT" Type="uint16" SizeX="28" '
        f'SizeY="20" SizeC="3" SizeZ="2" SizeT="2" PhysicalSizeX="0.5">{links}</Pixels></Image>'
    )
    ome = (
        '<OME xmlns="http://www.openmicroscopy.org/Schemas/OME/2016-06" UUID="urn:uuid:{}">{}</OME>'
    )
    if layout == "in a companion":
        (tmp_path / "set.companion.ome").write_text(ome.format(9, image))
        image = '<BinaryOnly MetadataFile="set.companion.ome" UUID="urn:uuid:9"/>'
    paths = [tmp_path / f"{t}{'-copy' * (layout == 'renamed')}.tif" for t in range(2)]
    for t, path in enumerate(paths):
        options = {"description": ome.format(t, image), "metadata": None}
        tifffile.imwrite(path, planes[t], photometric="minisblack", **options)
    for t, path in enumerate(paths):
        assert probe(path)[:4] == (20, 28, 3, 2)
        source = read_source(path, 2)
        np.testing.assert_array_equal(source.pixels, np.moveaxis(planes[t, 1], 0, 2))
        assert source.metadata.pixel_size == (0.5, 0.5) and not source.image.is_colour


@pytest.mark.parametrize("channels", [1, 2, 3])
def test_an_inverted_imagej_table_leaves_the_measurements(save, rgb, channels):
    planes = np.moveaxis(rgb[..., :channels], 2, 0).astype(np.uint16)
    note = f"ImageJ=1.54f\nimages={channels}\nchannels={channels}\nmode=grayscale\n"
    path = save(planes, photometric="miniswhite", description=note, metadata=None)
    np.testing.assert_array_equal(read_source(path).pixels, rgb[..., :channels])


@pytest.mark.parametrize(("size", "unit", "metres"), [(2e-10, "m", 1), (3e10, "nm", 1e-9)])
def test_labels_keep_a_pixel_size_that_tiff_cannot_hold(
    save, tmp_path, grey, make_result, size, unit, metres
):
    sizes = {"PhysicalSizeX": size, "PhysicalSizeXUnit": unit, "PhysicalSizeYUnit": unit}
    metadata = read_source(save(grey, ome=True, metadata=sizes)).metadata
    (path,) = KINDS["labels"].write(tmp_path / "labels", make_result(grey, metadata=metadata))
    kept = read_source(path).metadata
    factor = {"pm": 1e-12, "um": 1e-6}[kept.unit]
    np.testing.assert_allclose(np.multiply(kept.pixel_size, factor), size * metres, rtol=1e-6)


@pytest.mark.parametrize(
    "options",
    [{}, {"tile": (16, 16)}, {"rowsperstrip": 3}, {"tile": (16, 16), "compression": "packbits"}],
)
def test_a_picture_cut_short_is_not_filled_in(save, rgb, options):
    path = save(rgb, metadata=None, **options)
    content = path.read_bytes()
    for length in range(len(content) // 2, len(content), 101):
        path.write_bytes(content[:length])
        with pytest.raises(InputError, match="cut short"):
            read_source(path)
