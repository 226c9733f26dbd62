"""The gallery, and one image's cuts."""

import dataclasses
import json
import os
import subprocess
import sys
from pathlib import Path

import imageio.v3 as iio
import numpy as np
import pytest
from batch.harness import blocks, multiseg, run, save
from report.browsing import (
    at_block_centres,
    canvas,
    obey,
    on_both,
    open_first,
    point_at,
    press,
    settle,
    show,
    touch,
)

from multiseg_cli.files.read.dumps import read_pyramid
from multiseg_cli.files.records import read_records, record_path
from multiseg_cli.report import pictures

HOSTILE = """<img src=x onerror=alert(1)> <!--<script> 'a' "b" $HOME `id` #%20é&k=+"""


def test_the_gallery_shows_results_failures_and_timings(page):
    for name in ("cat10", "cat9", "sub/dog"):
        save(f"in/{name}.png")
    Path("in/broken.png").write_bytes(b"")
    run("in", "-o", "out", status=1)
    show(page)
    assert page.inner_text("#overview") == "3 images · 1 failed · preset trial"
    assert "segment" in page.inner_text("#timings")
    assert "broken.png" in page.inner_text("#failures dt")
    assert "empty" in page.inner_text("#failures dd")
    names = page.locator(".card p:first-of-type")
    # A card has no visible text until the browser has drawn it, so these wait for that.
    shown = pytest.importorskip("playwright.sync_api").expect(names)
    shown.to_have_text(["cat9", "cat10", "sub/dog"], use_inner_text=True)
    page.wait_for_function("[...document.images].every(image => image.naturalWidth > 0)")
    page.fill("#filter", "CAT")
    shown.to_have_text(["cat9", "cat10"], use_inner_text=True)

    open_first(page)
    page.keyboard.press("PageDown")
    page.wait_for_selector("#name:text-is('cat10')")
    assert page.get_attribute("#next", "aria-disabled") == "true"
    page.keyboard.press("Escape")
    page.wait_for_selector("#gallery:visible")


def test_the_slider_runs_from_two_regions_to_the_finest_and_shows_the_real_cuts(page):
    picture = blocks(cell=16)
    run(save("a.png", picture), "-o", "out")
    segmentation = read_pyramid(Path("out/pyramid/a.npz")).segmentation
    show(page)
    open_first(page)
    assert page.input_value("#count") == "4"
    for keys, k in ((["Home"], 2), (["ArrowRight"] * 3, 5), (["End"], 12)):
        for key in keys:
            page.press("#slider", key)
        assert page.input_value("#count") == str(k)
        labels = segmentation.cut(k)
        for (row, column), label in np.ndenumerate(at_block_centres(labels)):
            expected = f"Region {label} · {np.sum(labels == label):,} pixels"
            assert point_at(page, row, column).startswith(expected)

        page.mouse.move(0, 0)
        shown = at_block_centres(labels)
        means = [[picture[labels == label].mean() for label in row] for row in shown]
        np.testing.assert_allclose(at_block_centres(canvas(page, "mean"))[..., 0], means, atol=3)
        plain = canvas(page, "picture")
        np.testing.assert_allclose(at_block_centres(plain)[..., 0], picture[::16, ::16], atol=3)
        assert np.any(at_block_centres(canvas(page, "overlay") != plain), axis=2).all()
        outlined = np.any(canvas(page, "outline") != plain, axis=2)
        assert outlined[len(outlined) // 2].sum() == np.count_nonzero(np.diff(shown[1]))


def test_names_stay_text_and_the_command_gives_the_cut_on_screen(page):
    save(f"in/{HOSTILE}.png", blocks(cell=16))
    Path("in/<", "script><b>bad.png").parent.mkdir()
    Path("in/<", "script><b>bad.png").write_bytes(b"")
    run("in", "-o", HOSTILE, status=1)
    show(page, HOSTILE)
    assert page.inner_text("#title") == HOSTILE
    assert page.inner_text("#failures dt").endswith("</script><b>bad.png")
    open_first(page)
    assert page.inner_text("#name") == HOSTILE
    page.fill("#count", "7")
    labels = at_block_centres(iio.imread((obey(page) / f"labels/{HOSTILE}.png").read_bytes()))
    assert labels.max() == 7
    for (row, column), label in np.ndenumerate(labels):
        assert point_at(page, row, column).startswith(f"Region {label} ")
    page.check("[value=add]")
    touch(page, 0.1, 0.1)
    page.reload()
    settle(page)
    assert (obey(page) / f"mask/{HOSTILE}.png").exists()


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such names")
def test_the_command_holds_a_name_that_cannot_be_shown(page):
    name = os.fsdecode(b"caf\xe9\n")
    run(save("a.png").rename(f"{name}.png"), "-o", "out")
    show(page)
    open_first(page)
    script = 'multiseg() { printf %s "$2"; }; ' + page.inner_text("#command")
    dump = Path("out/pyramid", f"{name}.npz").resolve()
    assert subprocess.check_output(["bash", "-c", script]) == bytes(dump)


def test_without_a_hierarchy_the_slider_steps_through_the_saved_cuts(page):
    run(save("a.png"), "-o", "out", "--set", "output=classes", "-k", "3,10")
    show(page)
    open_first(page)
    page.press("#slider", "ArrowRight")
    assert page.input_value("#count") == "10"
    assert page.inner_text("#command").endswith("out/labels-k10/a.png")


def test_a_mask_is_clear_and_a_tiled_picture_keeps_its_true_areas(page, monkeypatch):
    monkeypatch.setattr(pictures, "TILE", 32)
    picture = blocks(cell=16)
    alpha = np.full_like(picture, 255)
    alpha[:, 16:32] = 0
    run(save("a.png", np.dstack([picture, alpha])), "-o", "out", "-k", "9")
    show(page)
    open_first(page)
    assert at_block_centres(canvas(page, "overlay"))[0, :, 3].tolist() == [255, 0, 255, 255]
    assert point_at(page, 0, 1).startswith("Masked · 768 pixels (25%)")
    assert point_at(page, 0, 0).startswith("Region 1 · 256 pixels")


def test_a_blank_image_and_a_run_without_labels_can_be_opened(page):
    run(save("a.png", np.zeros((1, 300), np.uint8)), "-o", "out")
    run(save("b.png"), "-o", "out", "--save", "ucm2")
    show(page)
    open_first(page)
    assert page.input_value("#count") == "1"
    page.click("#next")
    settle(page, "b")
    assert "No output shows the regions" in page.inner_text("#notes")
    assert page.is_hidden("#controls")


def test_a_picture_that_is_all_masked_can_be_opened(page):
    run(save("a.png"), "--mask", save("mask.png", 0 * blocks()), "-o", "out")
    show(page)
    open_first(page)
    assert touch(page, 0.5, 0.5).startswith("Masked · 192 pixels (100%)")
    page.check("[value=add]")
    settle(page)
    assert touch(page, 0.5, 0.5) == "That pixel is masked."


def test_a_lost_source_or_a_damaged_dump_is_named_and_the_rest_is_shown(page):
    run(save("a.png"), save("b.png"), "-o", "out")
    Path("a.png").rename("away.png")
    Path("out/pyramid/b.npz").write_bytes(b"PK")
    errors = show(page, status=1).stderr
    assert "a.png" in errors and "pyramid/b.npz" in errors
    assert "pyramid/b.npz" in page.inner_text("#failures")
    open_first(page)
    assert "cannot reread" in page.inner_text("#notes")
    assert point_at(page, 0, 0).startswith("Region 1")
    Path("away.png").rename("a.png")
    assert "a.png" not in multiseg("report", "out", status=1).stderr


def test_two_thousand_images_load_only_what_is_in_view(page):
    run(save("a.png"), "-o", "out")
    [record] = read_records(Path("out"))
    for i in range(1999):
        copy = dataclasses.replace(record, stem=f"copy{i}")
        record_path(Path("out"), copy.stem).write_text(json.dumps(dataclasses.asdict(copy)))
    loaded = []
    page.on("request", lambda sent: loaded.append(sent.url))
    show(page)
    assert page.locator(".card").count() == 2000
    page.locator(".card").last.click()
    settle(page)
    assert page.inner_text("#name") == "copy1998"
    assert len(loaded) < 400
    page.go_back()
    page.wait_for_function("scrollY > 50000")


@on_both
def test_a_volume_has_a_slider_for_its_slices_and_is_counted_in_voxels(page):
    volume = np.stack([blocks(cell=12)] * 20 + [blocks(1, cell=12)] * 20)
    np.save("a.npy", volume[..., None])
    multiseg("run", "a.npy", "--volume", "-k", 12, "-o", "out")
    labels = iio.imread("out/labels/a.tif")
    show(page)
    open_first(page)
    assert page.inner_text("#facts").startswith("48×36×40") and page.is_hidden("#tools")
    touch(page, 0.9, 0.85)
    for key, z in ("End", 39), ("Home", 0), (".", 1):
        page.press("#slice", key)
        settle(page)
        assert page.inner_text("#slice-name") == f"Slice {z + 1} of 40"
        label = labels[z, 30, 43]
        reading = f"Region {label} · {np.sum(labels == label):,} voxels"
        assert page.inner_text("#region").startswith(reading)
        shown = at_block_centres(canvas(page, "picture"))[..., 0]
        is_held = at_block_centres(labels[z]) == label  # It is lit, and has the mark on it.
        np.testing.assert_allclose(shown[~is_held], at_block_centres(volume[z])[~is_held], atol=3)
        assert np.count_nonzero(~is_held) >= 9
    page.reload()
    settle(page)
    assert page.input_value("#slice") == "2"


@on_both
def test_the_gallery_counts_objects_and_flags_the_odd_images(page):
    rows, columns = np.indices((96, 96))
    discs = ((rows % 32 - 16) ** 2 + (columns % 32 - 16) ** 2 < 64).astype(np.uint8) * 200
    for name in "abcd":
        save(f"in/{name}.png", discs)
    save("in/few.png", discs * ((rows < 32) & (columns < 64)))
    save("in/none.png", 0 * discs)
    multiseg("run", "in", "--preset", "swa-objects", "--diameter", 16, "-o", "out")
    show(page)
    assert page.inner_text("figcaption") == "38 objects · median 9 an image, from 0 to 9"
    sizes = [np.bincount(iio.imread(path).ravel())[1:] for path in Path("out/labels").iterdir()]
    sizes, total = np.concatenate(sizes), 0
    for bar in page.locator(".bar").all():
        count, _, _, least, _, most, _ = bar.get_attribute("aria-label").split()
        assert int(count) == np.sum((sizes >= int(least)) & (sizes <= int(most)))
        total += int(count)
    assert total == 38
    press(page, "#odd")
    assert page.locator(".card .name").all_text_contents()[:3] == ["few", "none", "a"]
    assert page.locator(".odd").all_text_contents() == ["few objects", "no objects"]

    # One image's count means nothing for the next.
    open_first(page)
    page.fill("#count", "2")
    for name, count in ("none", "0"), ("a", "9"):
        press(page, "#next")
        settle(page, name)
        assert page.input_value("#count") == count
        assert iio.imread(obey(page) / f"labels/{name}.png").max() == int(count)
