import hashlib
import os
import struct
import subprocess
import sys
import zlib
from concurrent.futures import ThreadPoolExecutor
from pathlib import PurePath

import imagecodecs
import numpy as np
import PIL.Image
import PIL.ImageOps
import pytest
import tifffile

from multiseg_cli.errors import InputError
from multiseg_cli.files.read.folders import find_companion
from multiseg_cli.files.read.formats import pillow
from multiseg_cli.files.read.images import probe, read_source, reread_source
from multiseg_cli.files.read.labels import read_labels
from multiseg_cli.files.source import ReadOptions


def save(path, pixels, **options):
    PIL.Image.fromarray(pixels).save(path, **options)
    return path


def turned(orientation):
    exif = PIL.Image.Exif()
    exif[0x0112] = orientation
    return exif


@pytest.mark.parametrize("suffix", ["png", "bmp", "ppm", "webp", "gif", "jp2", "qoi", "tga", "tif"])
def test_lossless_formats_are_exact_whatever_their_name(tmp_path, rgb, suffix):
    path = save(tmp_path / f"a.{suffix}", rgb, lossless=True).rename(tmp_path / "wrong.jpg")
    source = read_source(path)
    np.testing.assert_array_equal(source.pixels, rgb)
    assert source.image.is_colour
    assert probe(path)[:4] == (20, 28, 3, 1)
    assert source.origin.digest == hashlib.sha256(path.read_bytes()).hexdigest()


@pytest.mark.parametrize("channels", [1, 3])
@pytest.mark.parametrize(
    "encode",
    [
        imagecodecs.png_encode,
        lambda a: imagecodecs.jpeg2k_encode(a, reversible=True),
        lambda a: b"P%d 28 20 1023\n" % (3 + a.ndim) + a.astype(">u2").tobytes(),
        lambda a: b"P%d 28 20 65535\n" % (3 + a.ndim) + a.astype(">u2").tobytes(),
    ],
)
def test_deep_values_keep_every_bit(tmp_path, rgb, encode, channels):
    deep = rgb[..., :channels].astype(np.uint16) * 4 + 1
    (tmp_path / "a").write_bytes(encode(deep.squeeze()))
    for frame in (None, 1, 1):
        np.testing.assert_array_equal(read_source(tmp_path / "a", frame).pixels, deep)


def test_large_pictures_are_copied_in_strips(tmp_path, rgb, monkeypatch):
    monkeypatch.setattr(pillow, "STRIP_PIXELS", 90)
    for name in ("a.png", "a.gif"):
        np.testing.assert_array_equal(read_source(save(tmp_path / name, rgb)).pixels, rgb)


@pytest.mark.parametrize("orientation", range(10))
@pytest.mark.parametrize("suffix", ["png", "tif", "webp"])
def test_exif_turn_agrees_with_pillow_and_can_be_switched_off(tmp_path, rgb, orientation, suffix):
    rgba = np.dstack([rgb, 255 * (rgb[..., 0] > 80).astype(np.uint8)])
    options = {"exif": turned(orientation), "lossless": True, "exact": True}
    path = save(tmp_path / f"a.{suffix}", rgba, **options)
    with PIL.Image.open(save(tmp_path / "b.png", rgba, **options)) as picture:
        expected = np.asarray(PIL.ImageOps.exif_transpose(picture))
    source = read_source(path)
    np.testing.assert_array_equal(source.pixels, expected[..., :3])
    np.testing.assert_array_equal(source.image.valid, expected[..., 3] > 0)
    unturned = read_source(path, options=ReadOptions(exif=False))
    np.testing.assert_array_equal(unturned.pixels, rgb)
    assert unturned.metadata.orientation == 1


@pytest.mark.filterwarnings("ignore:Corrupt EXIF")
def test_damaged_exif_does_not_cost_the_picture(tmp_path, rgb):
    for name in ("a.jpg", "a.png"):
        path = save(tmp_path / name, rgb, exif=b"Exif\0\0MM\0*garbage")
        assert read_source(path).image.shape == (20, 28)


def test_cmyk_is_colour_not_alpha(tmp_path, rgb):
    for name in ("a.jpg", "a.tif"):
        PIL.Image.fromarray(rgb).convert("CMYK").save(
            tmp_path / name, **({"quality": 100} if name == "a.jpg" else {})
        )
        source = read_source(tmp_path / name)
        assert source.image.valid.all()
        np.testing.assert_allclose(source.pixels.astype(int), rgb, atol=3)


def test_a_transparent_value_is_masked(tmp_path, rgb, grey):
    for pixels, key in ((grey, int(grey[0, 0])), (rgb, tuple(rgb[0, 0].tolist()))):
        valid = read_source(save(tmp_path / "a.png", pixels, transparency=key)).image.valid
        np.testing.assert_array_equal(valid, np.atleast_3d(pixels != key).any(axis=2))


@pytest.mark.parametrize("suffix", ["gif", "png", "webp", "tif"])
def test_frames_are_read_in_any_order_and_never_dropped(tmp_path, rgb, suffix):
    frames = [np.roll(rgb, 4 * i, axis=1) for i in range(4)]
    rest = [PIL.Image.fromarray(frame) for frame in frames[1:]]
    path = tmp_path / f"a.{suffix}"
    save(path, frames[0], save_all=True, append_images=rest, lossless=True)
    assert probe(path).frames == 4
    order = [3, 1, 4, 4, 2, 1, 3]
    with ThreadPoolExecutor(2) as pool:
        for frame, source in zip(order, pool.map(read_source, [path] * 7, order), strict=True):
            np.testing.assert_array_equal(source.pixels, frames[frame - 1])
    with pytest.raises(InputError, match="4 frames"):
        read_source(path)
    with pytest.raises(InputError, match="no frame 5"):
        read_source(path, 5)


def test_the_preview_in_a_phone_jpeg_is_not_a_frame(tmp_path, rgb):
    preview = [PIL.Image.fromarray(rgb[:8, :8])]
    path = save(tmp_path / "a.jpg", rgb, format="MPO", save_all=True, append_images=preview)
    assert probe(path).frames == 1
    assert read_source(path).image.shape == (20, 28)


@pytest.mark.parametrize(
    ("shape", "header"),
    [
        ((20, 30), (20, 30, 1, 1)),
        ((20, 30, 6), (20, 30, 6, 1)),
        ((4, 20, 30, 1), (20, 30, 1, 4)),
        ((1, 20, 30, 100), (20, 30, 100, 1)),
        ((3, 20, 30), None),
        ((100, 40, 30), None),
        ((2, 3, 20, 30), None),
        ((20,), None),
        ((0, 20), None),
    ],
)
def test_arrays_are_read_only_where_their_axes_are_plain(tmp_path, shape, header):
    array = np.asfortranarray(np.random.default_rng(0).random(shape).astype(">f8"))
    np.save(tmp_path / "a.npy", array)
    if header is None:
        with pytest.raises(InputError, match=r"frames from channels|no pixels"):
            probe(tmp_path / "a.npy")
    else:
        assert probe(tmp_path / "a.npy")[:4] == header
        last = read_source(tmp_path / "a.npy", header[3]).pixels
        np.testing.assert_array_equal(last, array.reshape(-1, *header[:3])[-1])


def test_channels_and_range_can_be_chosen(tmp_path, rgb):
    path = save(tmp_path / "a.png", rgb)
    source = read_source(path, options=ReadOptions(channels=(3, 1), value_range=(0, 510)))
    assert not source.image.is_colour
    np.testing.assert_allclose(source.image.channels[0], rgb[..., 2] / 510, atol=2e-4)
    np.testing.assert_array_equal(source.pixels, rgb[..., [2, 0]])
    with pytest.raises(InputError, match="no channel 4"):
        read_source(path, options=ReadOptions(channels=(4,)))


def test_masks_as_people_save_them(tmp_path, rgb):
    kept = np.zeros((20, 28), bool)
    kept[3:15, 5:21] = True
    ones, black = kept.astype(np.uint8), np.zeros_like(rgb)
    masks = [
        save(tmp_path / "bits.png", kept),
        save(tmp_path / "ones.tif", ones),
        save(tmp_path / "lossy.jpg", ones * 255),
        save(tmp_path / "red.png", np.dstack([ones * 255, black[..., :2]])),
        save(tmp_path / "layer.png", np.dstack([black, ones * 255])),
    ]
    path = save(tmp_path / "a.png", rgb)
    for mask in masks:
        valid = read_source(path, options=ReadOptions(mask=mask)).image.valid
        np.testing.assert_array_equal(valid, kept, err_msg=mask.name)
    with pytest.raises(InputError, match=r"small.png is 28×10, the image 28×20"):
        read_source(path, options=ReadOptions(mask=save(tmp_path / "small.png", kept[:10])))
    with pytest.raises(InputError, match=r"the mask .*gone.png: no such file"):
        read_source(path, options=ReadOptions(mask=tmp_path / "gone.png"))


def test_a_stack_takes_one_mask_or_one_for_each_frame(tmp_path, grey):
    masks = np.stack([grey > 100, grey > 150])[..., np.newaxis]
    np.save(tmp_path / "a.npy", np.stack([grey, grey])[..., np.newaxis])
    for stored, expected in ((masks, masks[1]), (masks[0], masks[0])):
        np.save(mask := tmp_path / f"mask{stored.ndim}.npy", stored)
        valid = read_source(tmp_path / "a.npy", 2, ReadOptions(mask=mask)).image.valid
        np.testing.assert_array_equal(valid, expected[..., 0])


def test_boundary_maps_of_any_depth_agree(tmp_path, rgb):
    strength = np.zeros((20, 28))
    strength[:, 8], strength[4] = 1.0, 0.2
    path = save(tmp_path / "a.png", rgb)

    def read(stored):
        np.save(tmp_path / "edges.npy", stored)
        return read_source(path, options=ReadOptions(edges=tmp_path / "edges.npy")).image.edges

    for top, dtype in ((255, "u1"), (65535, "u2"), (255, "u2"), (1, "f4"), (255, "f8")):
        np.testing.assert_allclose(read((strength * top).astype(dtype)), strength, atol=1e-6)
    with pytest.raises(InputError, match="mostly bright"):
        read(1 - strength)
    with pytest.raises(InputError, match="negative"):
        read(strength - 0.5)


def test_companions_are_found_by_stem(tmp_path):
    (tmp_path / "x").mkdir()
    for name in ("a [1].v2.png", "x/a [1].v2.TIF", "a [1].v2.json", "b.png", "b.tif", "c.d.png"):
        (tmp_path / name).touch()
    assert find_companion(tmp_path, PurePath("x/a [1].v2.jpg")) == tmp_path / "x/a [1].v2.TIF"
    assert find_companion(tmp_path, PurePath("y/a [1].v2.jpg")) == tmp_path / "a [1].v2.png"
    assert find_companion(tmp_path / "b.png", PurePath("c.jpg")) == tmp_path / "b.png"
    with pytest.raises(InputError, match="both"):
        find_companion(tmp_path, PurePath("b.jpg"))
    with pytest.raises(InputError, match="no image named c"):
        find_companion(tmp_path, PurePath("c.jpg"))


def test_the_size_limit_is_applied_to_the_header(tmp_path, grey):
    path = save(tmp_path / "a.png", grey)
    assert probe(path, max_pixels=560).pixels == 560
    with pytest.raises(InputError, match="past the limit"):
        read_source(path, options=ReadOptions(max_pixels=559))
    content = bytearray(path.read_bytes())
    for side in (14_500, 100_000):
        content[16:24] = struct.pack(">II", side, side)
        content[29:33] = struct.pack(">I", zlib.crc32(content[12:29]))
        path.write_bytes(content)
        if side == 14_500:
            assert probe(path).pixels > 200e6
    with pytest.raises(InputError, match="10,000 megapixels, past the limit of 250"):
        read_source(path)


@pytest.mark.parametrize("suffix", ["png", "jpg", "bmp", "ppm", "webp", "jp2", "tif", "gif"])
def test_a_file_cut_short_is_refused_or_still_whole(tmp_path, rgb, suffix, capfd):
    path = save(tmp_path / f"a.{suffix}", rgb)
    content, whole = path.read_bytes(), read_source(path).pixels
    for length in range(0, len(content), len(content) // 40):
        path.write_bytes(content[:length])
        try:
            np.testing.assert_array_equal(read_source(path).pixels, whole)
        except InputError as error:
            assert "\n" not in str(error)
    assert capfd.readouterr().err == ""


def test_things_that_are_not_images_name_their_cause(tmp_path):
    (tmp_path / "a.heic").write_bytes(b"\0\0\0\x18ftypheic" + bytes(20))
    (tmp_path / "a.jpg").write_text("<html>Not found</html>")
    np.save(tmp_path / "a.npy", np.zeros((4, 4), complex))
    os.mkfifo(tmp_path / "pipe.png")
    causes = {"a.heic": "HEIF", "a.jpg": "not an image", "a.npy": "complex", "b.png": "no such"}
    for name, cause in (causes | {"pipe.png": "regular"}).items():
        for read in (probe, read_source):
            with pytest.raises(InputError, match=cause):
                read(tmp_path / name)


def test_label_images(tmp_path):
    labels = np.array([[0, 1, 1], [2, 2, 3]], np.uint8)
    colours = np.array([[0, 0, 0], [0, 0, 9], [0, 9, 0], [9, 0, 0]], np.uint8)
    picture = PIL.Image.fromarray(labels)
    picture.putpalette(colours[::-1].tobytes())
    picture.save(tmp_path / "palette.png")
    picture.save(tmp_path / "palette.tif")
    save(tmp_path / "colour.png", colours[labels])
    save(tmp_path / "float.tif", labels.astype(np.float32))
    save(tmp_path / "deep.png", labels.astype(np.uint16))
    for path in tmp_path.iterdir():
        np.testing.assert_array_equal(read_labels(path), labels, err_msg=path.name)
    with pytest.raises(InputError, match="JPEG"):
        read_labels(save(tmp_path / "a.jpg", labels))
    with pytest.raises(InputError, match="whole numbers"):
        read_labels(save(tmp_path / "a.tif", labels / np.float32(2)))


def test_rereading_needs_the_same_source_but_not_the_mask_file(tmp_path, rgb, grey):
    path, mask = save(tmp_path / "a.bmp", rgb), save(tmp_path / "mask.png", grey > 100)
    first = read_source(path, options=ReadOptions(channels=(2,), mask=mask))
    mask.unlink()
    again = reread_source(first.origin, first.image.valid)
    np.testing.assert_array_equal(again.image.channels, first.image.channels)
    save(path, rgb[::-1])
    with pytest.raises(InputError, match="has changed"):
        reread_source(first.origin, first.image.valid)
    path.unlink()
    with pytest.raises(InputError, match="no such file"):
        reread_source(first.origin, first.image.valid)


@pytest.mark.parametrize("channels", [1, 3])
@pytest.mark.parametrize("white", [100, 4095])
def test_netpbm_as_text_gives_what_the_binary_form_does(tmp_path, rgb, channels, white):
    values = (rgb[..., :channels].astype(int) * white // 255).ravel()
    text = f"P{2 + channels // 3}\n# 5 5\n28 20\n{white}\n# rows\n{' '.join(map(str, values))}\n"
    (path := tmp_path / "a.pnm").write_text(text)
    np.testing.assert_array_equal(read_source(path).pixels.ravel(), values)
    for damaged in (text[:-40], text.replace("rows\n", "rows\n9999 "), text[:-40] + "x" * 40):
        path.write_text(damaged)
        with pytest.raises(InputError, match="damaged"):
            read_source(path)


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("a.webp", {"quality": 60}),
        ("a.avif", {"quality": 60}),
        ("a.jp2", {"irreversible": True, "quality_layers": [12]}),
        ("a.tif", {"compression": "webp", "compressionargs": {"level": 60, "lossless": False}}),
    ],
)
def test_a_mask_in_any_lossy_format_keeps_its_shape(tmp_path, name, options):
    y, x = np.ogrid[:64, :80]
    disc = np.hypot(x - 37, y - 30) < 21
    paint = np.random.default_rng(0).integers(235, 256, (64, 80, 3), np.uint8)
    painted, mask = disc[..., np.newaxis] * paint, tmp_path / name
    (tifffile.imwrite if name == "a.tif" else save)(mask, painted, **options)
    assert (read_source(mask).pixels.any(axis=2) != disc).sum() > 50
    valid = read_source(save(tmp_path / "a.png", painted), None, ReadOptions(mask=mask)).image.valid
    assert (valid != disc).sum() <= 3
    with pytest.raises(InputError, match="lossy"):
        read_labels(mask)


@pytest.mark.parametrize("suffix", ["webp", "jp2"])
def test_a_lossless_mask_keeps_its_dark_greys(tmp_path, grey, suffix):
    mask = save(tmp_path / f"a.{suffix}", grey * (grey > 40), lossless=True)
    valid = read_source(mask, options=ReadOptions(mask=mask)).image.valid
    np.testing.assert_array_equal(valid, grey > 40)


@pytest.mark.parametrize("mode", ["L", "RGB", "CMYK"])
@pytest.mark.parametrize("options", [{}, {"progressive": True}, {"restart_marker_rows": 1}])
def test_a_jpeg_that_stops_early_is_refused_though_it_seems_to_end(tmp_path, mode, options, capfd):
    noise = np.random.default_rng(0).integers(0, 256, (96, 96, 3), np.uint8)
    noise[-32:, -32:] = 128  # As the filler is, which is no reason to refuse it.
    path = tmp_path / "a.jpg"
    PIL.Image.fromarray(noise).convert(mode).save(path, quality=90, **options)
    content = path.read_bytes()
    path.write_bytes(content + b"a phone's notes" + bytes(100))
    assert read_source(path).image.shape == (96, 96)
    for share in (0.3, 0.5, 0.65):
        kept = content[: int(share * len(content))]
        for damaged in (kept + b"\xff\xd9", kept.ljust(4 * len(content), b"\0")):
            path.write_bytes(damaged)
            with pytest.raises(InputError, match="cut short"):
                read_source(path)
    assert capfd.readouterr().err == ""


@pytest.mark.parametrize("suffix", ["png", "jp2"])
def test_alpha_masks_unless_it_is_chosen_as_a_channel(tmp_path, rgb, grey, suffix):
    alpha = (grey > 99) * np.uint8(255)
    path = save(tmp_path / f"a.{suffix}", np.dstack([rgb, alpha]))
    np.testing.assert_array_equal(read_source(path).image.valid, grey > 99)
    chosen = read_source(path, options=ReadOptions(channels=(4,)))
    np.testing.assert_array_equal(chosen.pixels[..., 0], alpha)
    assert chosen.image.valid.all()


def test_pillows_size_guard_is_never_touched(tmp_path, rgb):
    script = """
import pathlib, sys, types
import PIL.Image

class Watched(types.ModuleType):
    def __setattr__(self, name, value):
        assert name != "MAX_IMAGE_PIXELS"  # Even for a moment, as other threads would see it.
        super().__setattr__(name, value)

PIL.Image.MAX_IMAGE_PIXELS = 10
PIL.Image.__class__ = Watched
from multiseg_cli.files.read.images import read_source
for path in sys.argv[1:]:
    assert read_source(pathlib.Path(path)).image.shape == (20, 28)
assert PIL.Image.MAX_IMAGE_PIXELS == 10
"""
    paths = [save(tmp_path / f"a.{suffix}", rgb) for suffix in ("png", "jpg", "bmp")]
    subprocess.run([sys.executable, "-c", script, *paths], check=True)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("guard", [10, 400])  # Past twice the guard, and past it once
@pytest.mark.parametrize("mode", ["L", "RGB", "CMYK"])
@pytest.mark.parametrize("progressive", [False, True])
def test_a_jpeg_past_pillows_guard_reads_the_same(
    tmp_path, rgb, monkeypatch, guard, mode, progressive
):
    exif = PIL.Image.Exif()
    exif[0x0112] = 6
    path = tmp_path / "a.jpg"
    PIL.Image.fromarray(rgb).convert(mode).save(path, exif=exif, progressive=progressive)
    content, expected = path.read_bytes(), read_source(path).pixels
    monkeypatch.setattr(PIL.Image, "MAX_IMAGE_PIXELS", guard)
    np.testing.assert_array_equal(read_source(path).pixels, expected)
    assert expected.shape[:2] == (28, 20) and path.read_bytes() == content


def test_a_stack_left_open_at_exit_says_nothing(tmp_path):
    np.save(tmp_path / "a.npy", np.zeros((2, 8, 8, 1)))
    script = """
import pathlib, sys, numpy
from multiseg_cli.files.read import formats, images
path = pathlib.Path(sys.argv[1])
images.read_source(path, 1)
numpy.left_open = formats.open_decoder(path)  # It outlives numpy's own names.
sys.kept = numpy, sys.modules[type(numpy.left_open).__module__]
"""
    command = [sys.executable, "-c", script, tmp_path / "a.npy"]
    assert subprocess.run(command, capture_output=True, text=True, check=True).stderr == ""
