"""What ``multiseg report`` does to the folder."""

from pathlib import Path

import pytest
import tifffile
from batch.harness import multiseg, run, save
from report.browsing import canvas, open_first, show
from scenes import patchwork

from multiseg_cli.batch import machine
from multiseg_cli.files.records import read_records
from multiseg_cli.files.write import windowed
from multiseg_cli.report import budget


def assets():
    return {path: path.stat().st_mtime_ns for path in Path("out/report").rglob("*.*")}


def test_a_second_report_redoes_only_what_changed():
    run(save("a.png"), save("b.png"), "-o", "out")
    multiseg("report", "out")
    Path("out/report/mine.jpg").write_text("not the report's")
    before = assets()
    Path(f"out/report/{'0' * 24}.js").write_text("as an earlier release left it")
    run(save("b.png", seed=1), "-o", "out")
    multiseg("report", "out")
    assert len(assets()) == len(before) == 11
    assert len(assets().items() & before.items()) == 6


def test_a_folder_without_results_is_refused():
    assert "holds no results" in multiseg("report", ".", status=2).stderr
    assert not Path("index.html").exists()


def test_someone_elses_page_is_kept():
    run(save("a.png"), "-o", "out")
    Path("out/index.html").write_text("my page")
    assert "not a multiseg report" in multiseg("report", "out", status=2).stderr
    assert Path("out/index.html").read_text() == "my page"


def test_a_damaged_record_is_named():
    run(save("a.png"), save("b.png"), "-o", "out")
    Path("out/records/b.json").write_text("{")
    assert "records/b.json: damaged" in multiseg("report", "out", status=1).stderr


def test_thumbnails_are_not_taken_for_inputs():
    run(save("in/a.png").parent, "-o", "in")
    multiseg("report", "in")
    run("in", "-o", "in")
    assert [path.name for path in Path("in/records").rglob("*")] == ["a.json"]


@pytest.mark.parametrize("kinds", ["labels,overlay,pyramid", "labels"])
def test_a_slide_past_the_limit_is_shown_by_its_overlay(page, monkeypatch, kinds):
    tifffile.imwrite("a.tif", patchwork(0, (150, 200))[0], tile=(64, 64))
    monkeypatch.setattr(machine, "pixel_limit", lambda: 10_000)
    monkeypatch.setattr(windowed, "MOST_SHOWN_PIXELS", 4000)
    multiseg("run", "a.tif", save("b.png"), "--save", kinds, "-o", "out")
    assert "a: 0.03 megapixels is past the report's limit of 0.01" in show(page).stderr
    assert "2 images · 0 failed" in page.inner_text("#overview")
    open_first(page)
    notes = page.inner_text("#notes")
    assert "has no slider" in notes and "add pyramid" not in notes
    assert (canvas(page)[..., :3].std() > 10) == ("overlay" in kinds) == ("overlay" in notes)


def test_pictures_that_memory_cannot_hold_together_take_turns(monkeypatch):
    run(save("a.png"), save("b.png"), "-o", "out")
    records = list(read_records(Path("out")))
    assert budget.most_at_once(records) > 2
    monkeypatch.setattr(machine, "spare_memory", lambda: 5000)
    assert budget.most_at_once(records) == 1
    monkeypatch.setattr(machine, "allowed_memory", lambda: 3000)
    assert "past the report's limit" in multiseg("report", "out").stderr
