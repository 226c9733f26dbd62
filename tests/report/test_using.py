"""Finding one's way about the page, with a mouse and keys, and by touch on a narrow phone."""

import re
import unicodedata
from pathlib import Path

import imageio.v3 as iio
import numpy as np
import pytest
from batch.harness import blocks, multiseg, run, save
from report.browsing import (
    at_block_centres,
    canvas,
    drag,
    obey,
    on_a_phone,
    on_both,
    open_first,
    point_at,
    press,
    settle,
    show,
    touch,
)

from multiseg_cli.report import pictures


def names(page):
    return page.locator(".card .name").all_text_contents()


def focused(page):
    return page.evaluate("document.activeElement.id || document.activeElement.title")


def position(reading):
    return np.array(re.search(r"x (\d+), y (\d+)", reading).groups(), int)


@on_both
def test_the_address_keeps_the_cut_the_view_the_filter_and_the_order(page):
    run(
        save("cat1.png"), save("cat2.png", np.zeros((4, 4), np.uint8)), save("dog.png"), "-o", "out"
    )
    run(save("cat3.png", seed=1), "-o", "out")
    show(page)
    page.fill("#filter", "cat")
    page.select_option("#order", "most")
    open_first(page)
    page.fill("#count", "7")
    press(page, "[value=mean]")
    for move, name, count in [
        (lambda: press(page, "#next"), "cat3", "7"),
        (page.reload, "cat3", "7"),
        (lambda: press(page, "#next"), "cat2", "1"),
        (lambda: press(page, "#previous"), "cat3", "7"),
        (lambda: page.go_back() or page.go_back() or page.go_back(), "cat1", "7"),
    ]:
        move()
        settle(page, name)
        assert page.input_value("#count") == count and page.is_checked("[value=mean]")
        assert f"{name}.npz -k {count} " in page.inner_text("#command")
    page.go_back()
    page.wait_for_selector("#gallery:visible")
    for move in (lambda: None), page.reload, lambda: (page.goto("about:blank"), page.go_back()):
        move()
        assert (page.input_value("#filter"), page.input_value("#order")) == ("cat", "most")
        assert names(page) == ["cat1", "cat3", "cat2"]
    open_first(page)
    assert page.input_value("#count") == "7"
    press(page, "#saved")
    assert page.input_value("#count") == "4"


def test_a_garbled_address_opens_the_saved_cut(page):
    run(save("a.png"), "-o", "out")
    show(page)
    junk = "k=x&view=%22&order=constructor&look=1_x&held=99_1&z=9&tool=1&hints=p99_99&box=1_2"
    page.goto(f"{page.url}#image=a&{junk}")
    settle(page)
    assert page.input_value("#count") == "4" and page.is_checked("[value=overlay]")


@on_both
def test_a_large_picture_can_be_seen_pixel_for_pixel_and_moved_about(page, monkeypatch):
    monkeypatch.setattr(pictures, "TILE", 700)
    grain = np.random.default_rng(0).integers(4, size=(1200, 1600), dtype=np.uint8)
    picture = (blocks(cell=400) // 17 * 17) ^ grain  # Within the trial engine's bands
    run(save("a.png", picture), "-o", "out")
    show(page)
    loaded = []
    page.on("request", lambda sent: loaded.append(sent.url))
    open_first(page)
    assert not any(Path(url).name.startswith(("0-0-", "tree")) for url in loaded)
    press(page, "[value=picture]")
    press(page, "#pixels")
    drag(page, [(0.7, 0.7), (0.5, 0.6)])
    page.reload()
    settle(page)
    seen = canvas(page)[..., 0]
    left, top = page.evaluate("[shown.camera.left, shown.camera.top].map(Math.round)")
    height, width = seen.shape
    assert left == pytest.approx(800 - 0.3 * width, abs=2)
    np.testing.assert_allclose(seen, picture[top:, left:][:height, :width], atol=1)

    before = position(touch(page, 0.3, 0.3))
    np.testing.assert_allclose(before, (left + 0.3 * width, top + 0.3 * height), atol=2)
    if page.is_phone:
        drag(page, [(0.25, 0.3), (0.1, 0.3)], [(0.35, 0.3), (0.5, 0.3)])
    else:
        page.mouse.wheel(0, -100)
    page.wait_for_function("parseInt(zoom.textContent) >= 150")
    touch(page, 0.3, 0.3)  # This lets the region go.
    np.testing.assert_allclose(position(touch(page, 0.3, 0.3)), before, atol=2)
    press(page, "#fit")
    assert int(page.inner_text("#zoom").rstrip("%")) < 50


@on_both
def test_a_tap_or_click_holds_a_region_and_the_keys_go_on_working(page):
    run(save("a.png", blocks(cell=16)), "-k", 12, "-o", "out")
    show(page)
    open_first(page)
    unlit = canvas(page)
    assert touch(page, 0.4, 0.5).startswith("Region 6 · 256 pixels")
    assert point_at(page, 0, 0).startswith("Region 6 ")
    assert np.argwhere(at_block_centres(canvas(page) != unlit).any(axis=2)).tolist() == [[1, 1]]
    for key, label in ("ArrowDown", 7), ("ArrowUp", 6), ("ArrowUp", 5):
        page.keyboard.press(key)
        assert page.inner_text("#region").startswith(f"Region {label} ")
    before = position(page.inner_text("#region"))
    page.keyboard.press("Shift+ArrowRight")
    assert position(page.inner_text("#region"))[0] > before[0]
    for count, selector in (11, "canvas"), (10, "[value=outline]"), (9, "#fit"), (8, "#facts"):
        press(page, selector)
        page.keyboard.press("ArrowLeft")
        assert page.input_value("#count") == str(count)
    assert page.is_checked("[value=outline]")


def test_the_focus_stays_on_next_and_returns_to_the_card(page):
    run(save("a.png"), save("b.png"), save("c.png"), "-o", "out")
    show(page)
    page.locator(".card").first.press("Enter")
    settle(page, "a")
    assert focused(page) == "stage"
    page.focus("#next")
    for name in "bcc":
        page.keyboard.press("Enter")
        settle(page, name)
        assert focused(page) == "next"
    page.keyboard.press("Escape")
    page.wait_for_selector("#gallery:visible")
    assert focused(page) == "c"


@on_a_phone
def test_long_names_leave_room_and_show_their_ends(page):
    start = "W" + "a_very_long_name_of_an_experiment_" * 6
    run(*(save(f"{start}{end}.png", blocks(cell=100)) for end in ("017", "018")), "-o", "out")
    show(page)
    first, second = (name.screenshot() for name in page.locator(".card .name").all())
    assert first != second
    open_first(page)
    touch(page, 0.9, 0.9)
    assert page.locator("canvas").bounding_box()["width"] >= 290
    assert page.text_content("#name") == f"{start}017"
    assert page.evaluate("document.documentElement.scrollWidth") == 320
    assert page.evaluate("region.scrollWidth <= region.clientWidth")
    for selector in "#name .end", "#region", "canvas":
        box = page.locator(selector).bounding_box()
        assert box["x"] + box["width"] <= 320 and box["y"] + box["height"] <= 640


@on_both
def test_the_filter_finds_names_as_people_type_them(page):
    decomposed = unicodedata.normalize("NFD", "café")
    run(*(save(f"{name}.png") for name in ("coins", "ends ", decomposed, "über")), "-o", "out")
    show(page)
    for typed, found in [
        ("coins.png", "coins"),
        ("Coins ", "coins"),
        ("ends .png", "ends "),
        ("CAFÉ", decomposed),
        (unicodedata.normalize("NFD", "über"), "über"),
    ]:
        page.fill("#filter", typed)
        assert names(page) == [found]


@on_both
def test_the_commands_of_two_batches_do_not_clash(page):
    for seed, batch in enumerate(["one", "two"]):
        run(save(f"{batch}/a.png", seed=seed), "-o", f"{batch}-out")
        show(page, f"{batch}-out")
        open_first(page)
        saved = iio.imread(f"{batch}-out/labels/a.png")
        np.testing.assert_array_equal(iio.imread(obey(page) / "labels/a.png"), saved)
    multiseg("cut", "one-out")
    said = multiseg("cut", "two-out", status=1).stderr
    assert "its own -o" in said and "--root" not in said


@on_both
@pytest.mark.parametrize(
    "limits", [("--min-size", 300, "-k", 3), ("--exclude-edges", "--max-size", 256, "-k", 11)]
)
def test_the_card_the_page_and_the_command_show_the_saved_cut(page, limits):
    run(save("a.png", blocks(cell=16)), *limits, "-o", "out")
    saved = iio.imread("out/labels/a.png")
    show(page)
    assert f"{saved.max()} region" in page.locator(".card").first.text_content()
    [card] = (at_block_centres(iio.imread(path)) for path in Path("out").rglob("card.jpg"))
    np.testing.assert_array_equal(np.ptp(card, axis=2) > 8, at_block_centres(saved) > 0)
    open_first(page)
    is_dropping = "--exclude-edges" in limits
    assert (f"{saved.max()} left by" in page.inner_text("#finest")) == is_dropping
    for count in limits[-1], 2, 12:
        page.fill("#count", str(count))
        labels = iio.imread(obey(page) / "labels/a.png")
        assert count != limits[-1] or np.array_equal(labels, saved)
        read = page.evaluate("[...Array(3072).keys()].map(i => shown.cut.layer.leaves.at(i))")
        table = np.array(page.evaluate("[...shown.cut.labelOfLeaf]"))
        np.testing.assert_array_equal(table[read], labels.ravel())


@on_both
def test_a_run_with_only_overlays_shows_them(page):
    run(save("a.png", blocks(cell=64)), "--save", "overlay", "-o", "out")
    show(page)
    open_first(page)
    saved = at_block_centres(iio.imread("out/overlay/a.jpg"))
    assert np.ptp(saved, axis=2).min() > 20 and "saved overlay" in page.inner_text("#notes")
    np.testing.assert_allclose(at_block_centres(canvas(page))[..., :3], saved, atol=8)


@on_both
def test_the_number_box_never_passes_off_another_count(page):
    run(save("a.png"), "-o", "out")
    show(page)
    open_first(page)
    page.fill("#count", "500")
    assert page.input_value("#count") == "12"
    for typed, count in ("", 12), ("0", 1), ("-3", 1), ("4.6", 5):
        page.fill("#count", typed)
        assert f"showing {count} " in page.inner_text("#finest")
        page.press("#count", "Enter")
        assert page.input_value("#count") == str(count)
        assert f" -k {count} " in page.inner_text("#command")
