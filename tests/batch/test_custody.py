"""Edits are never lost, and what a power cut leaves is repaired."""

import csv
import errno
import ntpath
import os
import shutil
from pathlib import Path

import numpy as np
import pytest
from batch.harness import engine_calls, files, multiseg, record, run, save

from multiseg_cli.batch.slot import describe_clash
from multiseg_cli.files import atomic
from multiseg_cli.files.records import read_records

EARLIER = Path(__file__).parent / "from-0.1.0"
BATCH = ("in", "--save", "labels,regions", "-o", "out")


def first_run(*options):
    save("in/a.png"), save("in/b.png", seed=1)
    run(*BATCH, "-k", "3", *options)
    return outputs()


def outputs():
    return {path: data for path, data in files("out").items() if not path.startswith("records")}


def edit_at_the_same_size(path):
    path = Path("out", path)
    before, content = path.stat(), bytearray(path.read_bytes())
    place = content.rindex(b"trial") if path.suffix == ".json" else len(content) - 4
    content[place] ^= 1
    path.write_bytes(content)
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    return bytes(content)


def set_aside(where="changed"):
    return list(files(f"out/.multiseg/{where}").values())


def images_in_table():
    with Path("out/regions.csv").open(newline="") as file:
        return "".join(row["image"] for row in csv.DictReader(file))


@pytest.mark.parametrize("path", ["labels/a.png", "regions/b.csv", "regions.csv"])
@pytest.mark.parametrize("options", [["-k", "3"], ["-k", "2"], ["-k", "2,4"], ["--set", "bands=4"]])
def test_an_edit_of_the_same_size_and_time_is_kept(path, options):
    first_run()
    edited = edit_at_the_same_size(path)
    assert f"{path} was changed" in run(*BATCH, *options, "-j", "2").stderr
    assert set_aside() == [edited]


def test_an_edited_record_is_kept():
    first_run()
    edited = edit_at_the_same_size("records/a.json")
    run(*BATCH, "-k", "2")
    assert set_aside() == [edited]


def test_an_edited_report_is_kept():
    first_run()
    multiseg("report", "out")
    edited = edit_at_the_same_size("index.html")
    assert "index.html was changed" in multiseg("report", "out").stderr
    assert set_aside() == [edited]


def test_an_edit_is_told_of_though_the_image_then_fails():
    first_run()
    edited = edit_at_the_same_size("labels/a.png")
    Path("in/a.png").write_text("broken")
    assert "labels/a.png was changed" in run(*BATCH, "-k", "3", status=1).stderr
    assert set_aside() == [edited]


def test_untouched_files_are_replaced_without_a_trace():
    first_run()
    for k in "3", "2", "2,4", "3":
        assert "changed after" not in run(*BATCH, "-k", k).stderr
    assert not set_aside() + set_aside("unchecked")


def harm(path, how):
    content = path.read_bytes()
    if how == "lost":
        path.unlink()
    elif how != "spared":
        kept = content[: len(content) // 2] if how == "torn" else b""
        path.write_bytes(b"" if how == "empty" else kept.ljust(len(content), b"\0"))


@pytest.mark.parametrize("seed", range(30))
def test_a_rerun_repairs_whatever_a_power_cut_left(seed):
    expected, random = first_run(), np.random.default_rng(seed)
    for path in sorted(path for path in Path("out").rglob("*") if path.is_file()):
        # The file system keeps renames in order, so a torn file means that its claim has a name.
        harm(path, random.choice(["spared", "empty", "zeroed", "torn" if seed % 2 else "lost"]))
    run(*BATCH, "-k", "3")
    assert outputs() == expected
    assert "0 done, 2 already done" in run(*BATCH, "-k", "3").stderr


@pytest.mark.parametrize("path", ["regions/b.csv", "records/b.json"])
def test_damage_to_an_image_outside_the_run_is_named(path):
    first_run()
    harm(Path("out", path), "zeroed")
    assert path in run("in/a.png", *BATCH[1:], "-k", "3").stderr
    assert images_in_table() == "aaa"


def test_a_renamed_input_gives_its_rows_once():
    first_run()
    for old, new in "ac", "cd":
        Path(f"in/{old}.png").rename(f"in/{new}.png")
        assert f"left {old} out of regions.csv" in run(*BATCH, "-k", "3").stderr
        assert images_in_table() == "bbb" + new * 3
    Path("in/d.png").rename("in/a.png")
    run(*BATCH, "-k", "3")
    assert images_in_table() == "aaabbb"


def test_identical_inputs_each_keep_their_rows_even_when_deleted():
    save("in/c.png")
    first_run()
    Path("in/a.png").unlink()
    run(*BATCH, "-k", "3")
    assert images_in_table() == "aaabbbccc"


@pytest.fixture
def earlier_folder(monkeypatch):
    """What release 0.1.0 wrote, to be resumed by a program of the same version."""
    shutil.copytree(EARLIER, ".", dirs_exist_ok=True)
    for module in "segmenting", "request":
        monkeypatch.setattr(f"multiseg_cli.batch.{module}.__version__", "0.1.0")


@pytest.mark.usefixtures("earlier_folder")
def test_records_without_digests_open_whole_and_resume():
    added = {"digests": {}, "has_objects": False, "unmeasured": []}
    for opened in read_records(Path("out")):
        assert vars(opened) == record("out", opened.stem) | added
    labels_only = ("in", "--save", "labels", "-o", "out", "-k", "3")
    assert "0 done, 2 already done" in run(*labels_only).stderr
    harm(Path("out/regions/a.csv"), "zeroed")
    run(*labels_only)
    assert len(engine_calls()) == 1
    run(*BATCH, "-k", "3")  # Their tables came without a summary.
    assert images_in_table() == "aaabbb"


@pytest.mark.usefixtures("earlier_folder")
def test_files_without_digests_are_kept_when_replaced():
    edited = {edit_at_the_same_size(path) for path in ("labels/a.png", "regions.csv")}
    assert ".multiseg/unchecked holds" in run(*BATCH, "-k", "2").stderr
    assert edited <= set(set_aside("unchecked"))
    assert images_in_table() == "aabb"


def test_a_record_is_never_copied_over_where_rename_cannot_replace(monkeypatch):
    def rename_as_on_windows(source, target):
        if Path(target).exists():
            raise FileExistsError(errno.EEXIST, "File exists")
        Path(source).replace(target)

    first_run()
    monkeypatch.setattr(os, "rename", rename_as_on_windows)
    os.link("out/records/a.json", "before.json")
    before = Path("before.json").read_bytes()
    run("in", "--save", "mean", "-k", "3", "-o", "out")
    assert "mean/a.png" in record("out", "a")["outputs"]
    assert Path("before.json").read_bytes() == before


def test_a_move_between_disks_replaces_the_target_whole(monkeypatch):
    replace = Path.replace

    def within_one_folder(source, target):
        if source.parent != target.parent:
            raise OSError(errno.EXDEV, "Invalid cross-device link")
        replace(source, target)

    content = save("x/a.png").read_bytes()
    save("y/a.png", seed=1)
    monkeypatch.setattr(Path, "replace", within_one_folder)
    atomic.move(Path("x/a.png"), Path("y/a.png"))
    assert (files("x"), files("y")) == ({}, {"a.png": content})


def test_a_clash_across_drives_is_explained(monkeypatch):
    monkeypatch.setattr(os.path, "commonpath", ntpath.commonpath)
    assert describe_clash("a", "C:/x/a.png", "D:/y/a.png").endswith("rename one of them")
