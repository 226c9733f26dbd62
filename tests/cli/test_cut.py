import csv
import shutil
from pathlib import Path

import numpy as np
import pytest
from batch.harness import blocks, engine_calls, files, multiseg, record, run, save, save_many

from multiseg_cli.presets import preset_names

CUT_KINDS = "labels,overlay,mean,regions,outlines,boundaries"


def results(folder):
    return {path: data for path, data in files(folder).items() if not path.startswith("records")}


@pytest.mark.parametrize("cut", ["", "-k 2,7", "--threshold 0.2", "-k 3 --min-size 20"])
def test_cut_equals_run_without_the_engine(cut):
    save_many("in", 3)
    run("in", "-o", "first")
    multiseg("cut", "first", *cut.split(), "--save", CUT_KINDS, "-o", "cut")
    assert len(engine_calls()) == 3
    run("in", *cut.split(), "--save", CUT_KINDS, "-o", "run")
    assert len(results("run")) >= 19
    assert results("cut") == results("run")
    assert record("cut", "1/0001")["keys"] == record("run", "1/0001")["keys"]


@pytest.mark.parametrize("preset", preset_names())
def test_cut_equals_run_for_every_shipped_preset(preset):
    if preset == "swa-max":
        pytest.importorskip("transformers")
    noise = np.random.default_rng(0).integers(0, 30, (48, 64, 3), np.uint8)
    save("a.png", np.dstack([blocks(seed, cell=16) // 2 for seed in range(3)]) + noise)
    multiseg("run", "--preset", preset, "a.png", "-o", "first")
    multiseg("cut", "first", "-k", "3,7", "-o", "cut")
    multiseg(
        "run", "--preset", preset, "a.png", "-k", "3,7", "--save", "labels,overlay", "-o", "run"
    )
    assert len([name for name in results("run") if not name.startswith("summary")]) == 4
    assert results("cut") == results("run")


def test_two_dumps_of_one_name_clash():
    run(save("a.png"), "-o", "one"), run("a.png", "--set", "bands=3", "-o", "two")
    assert "its own call" in multiseg("cut", "one", "two", "-o", "out", status=1).stderr
    assert files("out/labels") == files("one/labels")


def test_cut_writes_where_run_would_and_keeps_sub_folders():
    save("in/x/a.png")
    run("in", "--set", "bands=8")
    result = multiseg("cut", "multiseg-out/trial-bands=8/pyramid/x/a.npz", "-k", "3")
    assert result.stdout == "multiseg-out/trial-bands=8-k3\n"
    assert set(results(result.stdout.strip())) == {"labels/x/a.png", "overlay/x/a.jpg"}


def test_cutting_in_place_replaces_the_cut_and_keeps_the_dump():
    run(save("a.png"), "-o", "out")
    before = files("out")
    result = multiseg("cut", "out/pyramid", "-k", "2", "--save", "labels", "-o", "out")
    assert "replaced 1" in result.stderr
    after = results("out")
    assert set(after) == {"labels/a.png", "pyramid/a.npz"}
    assert after["pyramid/a.npz"] == before["pyramid/a.npz"]
    assert after["labels/a.png"] != before["labels/a.png"]


@pytest.mark.parametrize("upset", [Path.unlink, lambda path: save(path, seed=9)])
def test_without_its_source_the_rest_is_written(upset):
    run(save("a.png"), "-o", "out")
    upset(Path("a.png"))
    result = multiseg("cut", "out", "-o", "cut")
    assert "cannot reread the source" in result.stderr
    assert "left out overlay" in result.stderr
    assert results("cut") == {"labels/a.png": files("out")["labels/a.png"]}


def test_a_source_that_moved_and_was_run_again_is_found():
    run(save("old/a.png"), "-o", "out")
    shutil.move("old", "new")
    assert "1 already done" in run("new", "-o", "out").stderr
    multiseg("cut", "out", "-o", "cut")
    assert "overlay/a.jpg" in results("cut")


def test_a_k_way_dump_is_recut_from_its_source():
    k_way = ("--set", "output=classes", "--set", "bands=5")
    run(save("a.png"), *k_way, "-o", "out")
    run("a.png", *k_way, "-k", "3", "--save", "labels,overlay", "-o", "run")
    Path("trial.yaml").unlink()
    multiseg("cut", "out", "-k", "3", "-o", "cut")
    assert results("cut") == results("run")
    assert "no hierarchy" in multiseg("cut", "out", "--threshold", "0.1", status=2).stderr
    Path("a.png").unlink()
    assert "made from the pixels" in multiseg("cut", "out", "-k", "2", status=1).stderr


def test_a_damaged_dump_does_not_stop_the_rest():
    run(save("a.png"), save("b.png"), "-o", "out")
    Path("out/pyramid/a.npz").write_bytes(b"PK")
    assert "a.npz: damaged" in multiseg("cut", "out", "-k", "2", status=1).stderr
    assert list(files("multiseg-out/trial-k2/labels")) == ["b.png"]
    assert "has no levels" in multiseg("cut", "out", "--save", "levels", status=2).stderr


def images_in_table(path):
    with Path(path).open(newline="") as file:
        return [row["image"] for row in csv.DictReader(file)]


def test_the_combined_table_follows_a_shell_loop_and_never_mixes_settings():
    for name in "ab":
        run(save(f"{name}.png"), "-k", "2", "--save", "regions", "-o", "out")
    assert images_in_table("out/regions.csv") == ["a", "a", "b", "b"]
    result = run("a.png", "-k", "3", "--save", "regions", "-o", "out")
    assert "out also holds 1 result made with other settings" in result.stderr
    assert images_in_table("out/regions.csv") == ["a"] * 3
    result = run("a.png", "b.png", "-k", "1,2", "--save", "regions", "-o", "out")
    assert "also holds" not in result.stderr
    assert not Path("out/regions.csv").exists()
    assert images_in_table("out/regions-k1.csv") == ["a", "b"]


def test_someone_elses_table_is_left_alone():
    Path("regions.csv").write_text("mine")
    result = run(save("a.png"), "--save", "regions", "-o", ".", status=1)
    assert "is not multiseg's" in result.stderr
    assert Path("regions.csv").read_text() == "mine"
