"""What ``multiseg report`` does to the folder."""

from pathlib import Path

from batch.harness import multiseg, run, save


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
