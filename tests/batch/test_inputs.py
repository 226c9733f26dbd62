import os
import pty
import subprocess
import termios
from pathlib import Path

import numpy as np
import pytest
from batch.harness import MULTISEG, RUN, engine_calls, files, run, save, save_many

from multiseg_cli.batch.inputs import describe_skipped, find_images
from multiseg_cli.files.records import read_failures


def test_folders_are_mirrored_without_hidden_files_other_files_or_our_outputs():
    for name in ("a.png", "x/y/b.PNG", ".c.png", ".cache/d.png", "labels/e.png"):
        save(f"in/{name}")
    Path("in/notes.txt").write_text("")
    Path("in/x/loop").symlink_to("..")
    for folder in ("in/out", "in/out", "in/x", "in/x"):
        run("in", "in/a.png", "-o", folder)
        assert set(files(f"{folder}/labels")) == {"a.png", "x/y/b.png", "labels/e.png"}


@pytest.mark.parametrize("listing", ["a b.png\nx\n", "\ufeffa b.png\r\n\r\nx", "a b.png\0x\0"])
@pytest.mark.parametrize("dash", [["-"], []])
def test_a_list_on_standard_input(listing, dash):
    save("a b.png"), save("x/c.png")
    run(*dash, "-o", "out", stdin=listing)
    assert set(files("out/labels")) == {"a b.png", "c.png"}


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-be"])
@pytest.mark.parametrize("listing", ["a.png\r\n", "a.png", "x\n"])
def test_a_list_in_wide_text_is_refused_before_any_work(encoding, listing):
    save("a.png"), save("x/unlisted.png")
    assert "UTF-8" in run("-", "-o", "out", stdin=listing.encode(encoding), status=2).stderr
    assert not Path("out").exists()


def test_every_suffix_of_a_format_is_found():
    for suffix in ("qptiff", "TF8", "ptif", "jpx", "j2c"):
        save("in/a.png").rename(f"in/{suffix}.{suffix}")
    assert "5 done" in run("in").stderr


def test_other_files_are_counted_but_not_sidecars_or_our_own():
    run(save("in/a.png"), "--save", "regions", "-o", "in/out")
    for name in ("a.pgw", "b.pgw", "c.czi", "d.CZI", "e.odd", ".hidden"):
        Path("in", name).touch()
    others = set()
    assert len(find_images(["in", "in/e.odd"], others=others)) == 2
    assert describe_skipped(others) == "; skipped 3 other files (.czi, .pgw)"


def test_the_summary_counts_skipped_files():
    save("in/a.png"), Path("in/b.czi").touch()
    assert run("in").stderr.endswith("; skipped 1 other file (.czi)\n")


def test_a_new_world_file_outdates_the_result():
    run(save("a.png"), "-o", "out")
    Path("a.pgw").write_text("10\n0\n0\n-10\n5\n5\n")
    run("a.png", "-o", "out")
    assert set(files("out/labels")) == {"a.tif"}


def test_no_images_is_bad_usage():
    Path("empty").mkdir()
    assert "no images" in run("empty", status=2).stderr
    Path("empty/a.czi").touch()
    assert "skipped 1 other file (.czi)" in run("empty", status=2).stderr
    assert "no images" in run("-", stdin="", status=2).stderr


def test_odd_names_stay_on_one_line():
    Path("in").mkdir()
    odd = os.fsdecode(b"in/\xff\x1b[2J\n")
    save("a.png").rename(f"{odd}.png")
    Path(f"{odd}2.png").write_text("")
    lines = run("in", "--save", "labels,regions,pyramid", "-o", "out", status=1).stderr.splitlines()
    assert r"in/\udcff\x1b[2J\n2.png: the file is empty" in lines
    assert "1 already done" in run("in", "--save", "labels", "-o", "out", status=1).stderr


@pytest.mark.parametrize("threads", [1, 2])
def test_one_bad_image_never_stops_the_rest(threads):
    save("in/good.png"), save("in/bug.png", np.zeros((5, 7), np.uint8))
    Path("in/page.jpg").write_text("<html>")
    arguments = ("in", "--set", "crash_at_width=7", "-j", threads, "-o", "out")
    lines = run(*arguments, "gone.png", status=1).stderr.splitlines()
    for name, cause in ("bug", "a bug in the engine"), ("page", ""), ("gone", "no such file"):
        (line,) = [line for line in lines if f"{name}." in line]
        assert cause in line
    assert {Path(path).stem for path in files("out")} == {"good"}
    assert [failure.stem for failure in read_failures(Path("out"))] == ["bug", "page"]
    save("in/page.jpg"), Path("in/bug.png").unlink()
    run(*arguments)
    assert read_failures(Path("out")) == []


def test_a_dry_run_lists_the_states_and_writes_nothing():
    arguments = ("in", "--set", "crash_at_width=7", "-o", "out")
    save("in/a.png"), save("in/b.png", np.zeros((5, 7), np.uint8))
    assert run(*arguments, "--dry-run").stdout == "missing\tin/a.png\nmissing\tin/b.png\n"
    assert not Path("out").exists()
    run(*arguments, status=1)
    save("in/c.png")
    rows = [line.split("\t") for line in run(*arguments, "--dry-run").stdout.splitlines()]
    assert [row[0] for row in rows] == ["done", "failed", "missing"]
    assert "a bug in the engine" in rows[1][2]
    assert run(*arguments, "-k", "2", "--dry-run").stdout.startswith("missing")
    assert len(engine_calls()) == 2


def test_shards_part_the_inputs_wherever_they_lie_and_however_many_there_are():
    def shard(folder, number):
        listed = run(folder, "--shard", f"{number}/3", "--dry-run").stdout.split()[1::2]
        return {path.removeprefix(folder) for path in listed}

    save_many("few", 12), save_many("many", 30)
    parts = [shard("many", number) for number in range(3)]
    assert all(parts)
    assert sum(map(len, parts)) == len(set.union(*parts)) == 30
    assert all(shard("few", number) <= parts[number] for number in range(3))


def test_a_terminal_gets_a_progress_bar_and_a_pipe_does_not():
    save_many("in", 2)
    ours, theirs = pty.openpty()
    termios.tcsetwinsize(theirs, (24, 80))
    subprocess.run([*MULTISEG, *RUN, "in"], stderr=theirs, check=True)
    assert b"0/2" in os.read(ours, 1 << 16)
    os.close(ours), os.close(theirs)
    assert len(run("in").stderr.splitlines()) == 1
