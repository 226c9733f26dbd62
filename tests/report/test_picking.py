"""Picking on the page gives what the command gives."""

import base64
from pathlib import Path

import imageio.v3 as iio
import numpy as np
import pytest
from batch.harness import blocks, multiseg, run, save
from report.browsing import drag, obey, on_both, open_first, press, settle, show, touch

from multiseg_cli.files.read.dumps import read_pyramid
from multiseg_cli.regions.picking.division import Hints
from multiseg_cli.report import pictures

PHOTO = iio.imread(Path(__file__).parents[2] / "sample_images" / "coffee.jpg")[::2, ::2]


def saved(page, kind):
    with page.expect_download() as download:
        press(page, f"#save-{kind}")
    assert download.value.suggested_filename == f"a-{kind}.png"
    return iio.imread(download.value.path().read_bytes())


@on_both
def test_clicks_give_the_commands_mask_and_cutout(page, monkeypatch):
    monkeypatch.setattr(pictures, "TILE", 200)
    multiseg("run", save("a.png", PHOTO // 3), "--min-size", 50, "-o", "out")
    show(page)
    open_first(page)
    press(page, "[value=add]")
    settle(page)
    assert page.is_disabled("#save-mask") and page.inner_text("#command") == ""
    touch(page, 0.45, 0.35)
    touch(page, 0.3, 0.7)
    if page.is_phone:
        press(page, "[value=remove]")
    else:
        page.keyboard.down("Shift")
    touch(page, 0.7, 0.7)
    page.keyboard.up("Shift")
    touch(page, 0.1, 0.1)
    press(page, "#undo")
    press(page, "[value=box]")
    drag(page, [(0.1, 0.05), (0.8, 0.9)])
    page.wait_for_selector("#command:has-text('--box')")
    page.reload()
    settle(page)
    options = [word for word in page.inner_text("#command").split() if word.startswith("--")]
    assert options == ["--box", "--point", "--point", "--not"]
    folder = obey(page)
    for kind in "mask", "cutout":
        np.testing.assert_array_equal(saved(page, kind), iio.imread(folder / kind / "a.png"))
    area = np.count_nonzero(iio.imread(folder / "mask/a.png"))
    assert area > 1000 and f"{area:,} pixels" in page.inner_text("#region")

    show(page, folder)
    assert "picked" in page.text_content(".card")
    open_first(page)
    assert f"Region 1 · {area:,} pixels" in touch(page, 0.45, 0.35)


def test_the_keys_pick_too(page):
    run(save("a.png", blocks(cell=16)), "-o", "out")
    show(page)
    open_first(page)
    page.check("[value=add]")
    settle(page)
    for key in "ArrowUp", "Enter", "ArrowLeft", "ArrowLeft", "Shift+Enter":
        page.press("#stage", key)
    assert "--point 32,23 --not 30,23 -o" in page.inner_text("#command")


@pytest.mark.parametrize("kind", ["photo with a mask", "objects", "no colours", "one row"])
def test_any_hints_give_the_same_scores_and_classes_as_python(page, kind):
    if kind == "no colours":
        run(save("a.png", blocks(cell=9)), "-o", "out")
        with np.load("out/pyramid/a.npz") as dump:
            np.savez("out/pyramid/a.npz", **{k: v for k, v in dump.items() if k != "colours"})
    elif kind == "one row":
        run(save("a.png", blocks().reshape(1, -1)[:, :16]), "-o", "out")
    else:
        alpha = np.full(PHOTO.shape[:2], 255, np.uint8)
        alpha[:, 100:104] = 0
        preset = "swa-objects" if kind == "objects" else "swa"
        multiseg("run", save("a.png", np.dstack([PHOTO, alpha])), "--preset", preset, "-o", "out")
    segmentation = read_pyramid(Path("out/pyramid/a.npz")).segmentation
    leaves, rng = segmentation.hierarchy.leaves, np.random.default_rng(0)
    height, width = leaves.shape
    show(page)
    open_first(page)
    page.check("[value=add]")
    settle(page)
    for trial in range(12):
        box = [width // 8, height // 8, width - 2, height] if trial % 3 == 2 else None
        x0, y0, x1, y1 = box or (0, 0, width, height)
        seeds = np.full(leaves.shape, 2)
        seeds[y0:y1, x0:x1] = 0
        free = np.argwhere((seeds == 0) & (leaves > 0))
        places = free[rng.choice(len(free), min(1 + trial**2, len(free)), replace=False)]
        seeds[*places.T] = [1, *rng.integers(1, 3, len(places) - 1)]
        points = [{"x": x, "y": y, "side": int(seeds[y, x])} for y, x in places.tolist()]
        script = """([points, box]) => btoa(Array.from(
          shown.picker.pick(points, box), (value) => String.fromCharCode(value)).join(""))"""
        classes = np.frombuffer(base64.b64decode(page.evaluate(script, [points, box])), np.uint8)
        np.testing.assert_array_equal(classes, segmentation.pick(seeds).ravel())

        wanted, unwanted = rng.random((2, leaves.max() + 1)) < 0.003 * trial
        wanted[0] = unwanted[0] = False
        hints = Hints(wanted, unwanted, (x0, y0, x1, y1))
        script = """([wanted, unwanted, box]) => [...shown.picker.score(
          { wanted: Uint8Array.from(wanted), unwanted: Uint8Array.from(unwanted), box })].join()"""
        sent = ["".join(map(str, side * 1)) for side in (wanted, unwanted)]
        scores = np.array(page.evaluate(script, [*sent, hints.box]).split(","), float)
        np.testing.assert_array_equal(scores, segmentation.picker.score(hints))
