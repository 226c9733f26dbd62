"""The report, opened from disk in headless Chromium."""

import base64
import dataclasses
import json
import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import imageio.v3 as iio
import numpy as np
import pytest
from batch.harness import blocks, multiseg, run, save

from multiseg_cli.files.read.dumps import read_pyramid
from multiseg_cli.files.records import read_records, record_path
from multiseg_cli.report import scenes

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
HOSTILE = """<img src=x onerror=alert(1)> <!--<script> 'a' "b" $HOME `id` #%20é"""

pytestmark = pytest.mark.skipif(CHROMIUM is None, reason="needs chromium on PATH")


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api")
    is_root = hasattr(os, "geteuid") and os.geteuid() == 0
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(
            executable_path=CHROMIUM, chromium_sandbox=not is_root, args=["--disable-quic"]
        )


@pytest.fixture
def page(browser):
    """A page that must raise no error, show no dialog and ask nothing of a network."""
    page = browser.new_page(viewport={"width": 1000, "height": 800}, offline=True)
    faults = []
    page.on("pageerror", faults.append)
    page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
    page.on("request", lambda sent: sent.url.startswith(("file:", "data:")) or faults.append(sent))
    yield page
    page.close()
    assert not faults


def show(page, folder="out", status=0):
    result = multiseg("report", folder, status=status)
    page.goto(Path(result.stdout.strip()).absolute().as_uri())
    return result


def open_first(page):
    page.locator(".card").first.click()
    page.wait_for_selector("#command:visible")


def canvas(page, view):
    page.check(f"[name=view][value={view}]")
    url = page.evaluate("document.querySelector('canvas').toDataURL()")
    return iio.imread(base64.b64decode(url.partition(",")[2]))


def at_block_centres(pixels):
    height, width = pixels.shape[:2]
    return pixels[height // 6 :: height // 3, width // 8 :: width // 4]


def point_at(page, row, column):
    box = page.locator("canvas").bounding_box()
    x, y = (column + 0.5) / 4 * box["width"], (row + 0.5) / 3 * box["height"]
    page.mouse.move(box["x"] + x, box["y"] + y)
    return page.inner_text("#region")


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
    assert page.get_attribute("#next", "href") is None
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
    program, *arguments = shlex.split(page.inner_text("#command"))
    assert program == "multiseg"
    multiseg(*arguments, "-o", "recut")
    labels = at_block_centres(iio.imread(Path("recut/labels", f"{HOSTILE}.png").read_bytes()))
    assert labels.max() == 7
    for (row, column), label in np.ndenumerate(labels):
        assert point_at(page, row, column).startswith(f"Region {label} ")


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


def test_a_mask_is_clear_and_a_reduced_picture_keeps_its_true_areas(page, monkeypatch):
    monkeypatch.setattr(scenes, "MOST_PIXELS", 800)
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
    page.wait_for_selector("#name:text-is('b')")
    page.wait_for_selector("canvas:visible")
    assert page.is_hidden("#controls")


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
    page.wait_for_selector("#command:visible")
    assert page.inner_text("#name") == "copy1998"
    assert len(loaded) < 400
    page.go_back()
    page.wait_for_function("scrollY > 50000")


def test_a_volume_is_recut_on_its_sheet_and_counted_in_voxels(page):
    np.save("a.npy", np.stack([blocks(cell=12)] * 4)[..., None])
    multiseg("run", "a.npy", "--volume", "-k", 12, "-o", "out")
    show(page)
    open_first(page)
    assert page.inner_text("#facts").startswith("48×36×4")
    box = page.locator("#canvas").bounding_box()
    page.mouse.move(box["x"] + 0.05 * box["width"], box["y"] + 0.2 * box["height"])
    assert page.inner_text("#region") == "Region 1 · 576 voxels (8.33%)"
    page.fill("#count", "1")
    page.mouse.move(box["x"] + 0.55 * box["width"], box["y"] + 0.7 * box["height"])
    assert page.inner_text("#region") == "Region 1 · 6,912 voxels (100%)"


def test_a_cut_that_dropped_regions_opens_as_that_cut_and_its_card_shows_what_was_kept(page):
    picture = blocks(cell=16)
    run(save("a.png", picture), "-k", 12, "--exclude-edges", "-o", "out")
    show(page)
    assert "2 regions" in page.locator(".card").first.text_content()
    [thumbnail] = Path("out/report").glob("*.jpg")
    is_tinted = np.ptp(at_block_centres(iio.imread(thumbnail)), axis=2) > 8
    np.testing.assert_array_equal(is_tinted, at_block_centres(iio.imread("out/labels/a.png")) > 0)
    open_first(page)
    assert page.input_value("#count") == "12"
