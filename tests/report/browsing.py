"""The report, opened from disk in headless Chromium."""

import base64
import os
import shlex
import shutil
from pathlib import Path

import imageio.v3 as iio
import pytest
from batch.harness import multiseg

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
DESKTOP = {"viewport": {"width": 1000, "height": 800}}
PHONE = {"viewport": {"width": 320, "height": 640}, "has_touch": True, "is_mobile": True}

on_both = pytest.mark.parametrize("page", [DESKTOP, PHONE], ids=["mouse", "phone"], indirect=True)
on_a_phone = pytest.mark.parametrize("page", [PHONE], ids=["phone"], indirect=True)


@pytest.fixture(scope="package")
def browser():
    if CHROMIUM is None:
        pytest.skip("needs chromium on PATH")
    playwright = pytest.importorskip("playwright.sync_api")
    is_root = hasattr(os, "geteuid") and os.geteuid() == 0
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(
            executable_path=CHROMIUM, chromium_sandbox=not is_root, args=["--disable-quic"]
        )


@pytest.fixture
def page(browser, request):
    """A page that must raise no error, show no dialog and ask nothing of a network."""
    device = getattr(request, "param", DESKTOP)
    page = browser.new_page(**device, offline=True)
    page.is_phone = device is PHONE
    faults, local = [], ("file:", "data:", "blob:")
    page.on("pageerror", faults.append)
    page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
    page.on("request", lambda sent: sent.url.startswith(local) or faults.append(sent))
    yield page
    page.close()
    assert not faults


def show(page, folder="out", status=0):
    result = multiseg("report", folder, status=status)
    page.goto(Path(result.stdout.strip()).absolute().as_uri())
    return result


def settle(page, name=None):
    """Wait until an image is drawn with all its tiles, at its final size."""
    page.wait_for_function(
        """(name) => shown && (!name || shown.image.name === name)
          && !document.querySelector("[aria-busy=true]:not([hidden])")
          && shown.camera.stageHeight === stage.clientHeight""",
        arg=name,
    )


def press(page, selector):
    target = page.locator(selector).first
    target.tap() if page.is_phone else target.click()


def open_first(page):
    press(page, ".card")
    settle(page)


def canvas(page, view=None):
    if view:
        page.check(f"[name=view][value={view}]")
    url = page.evaluate("document.querySelector('canvas').toDataURL()")
    return iio.imread(base64.b64decode(url.partition(",")[2]))


def at_block_centres(pixels):
    height, width = pixels.shape[:2]
    return pixels[height // 6 :: height // 3, width // 8 :: width // 4]


def place(page, across, down):
    """From shares of the canvas to the screen."""
    page.locator("canvas").scroll_into_view_if_needed()
    box = page.locator("canvas").bounding_box()
    return box["x"] + across * box["width"], box["y"] + down * box["height"]


def touch(page, across, down):
    (page.touchscreen.tap if page.is_phone else page.mouse.click)(*place(page, across, down))
    return page.inner_text("#region")


def point_at(page, row, column):
    page.mouse.move(*place(page, (column + 0.5) / 4, (row + 0.5) / 3))
    return page.inner_text("#region")


def drag(page, *paths):
    """Each path is a start and an end, in shares of the canvas. A mouse takes only one."""
    starts, ends = ([place(page, *path[end]) for path in paths] for end in (0, 1))
    if page.is_phone:
        session = page.context.new_cdp_session(page)
        for kind, places in ("touchStart", starts), ("touchMove", ends), ("touchEnd", []):
            points = [{"x": x, "y": y, "id": i} for i, (x, y) in enumerate(places)]
            session.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
    else:
        page.mouse.move(*starts[0])
        page.mouse.down()
        page.mouse.move(*ends[0], steps=2)
        page.mouse.up()
    # Touches are delivered with the next frame.
    page.evaluate("new Promise((done) => requestAnimationFrame(() => setTimeout(done)))")
    page.wait_for_function("presses.size === 0")


def obey(page):
    """Run the command on the page, and return its output folder."""
    program, *arguments = shlex.split(page.inner_text("#command"))
    assert program == "multiseg"
    return Path(multiseg(*arguments).stdout.strip())
