import errno
import json
import signal
from pathlib import Path

import numpy as np
import pytest
from batch.harness import (
    RUN,
    blocks,
    engine_calls,
    files,
    record,
    run,
    save,
    save_many,
    start,
    wait_until,
)

from multiseg_cli.files import atomic


def test_only_what_is_missing_is_done():
    save_many("in", 4)
    run("in", "-o", "out")
    expected = files("out/labels")
    assert "0 done, 4 already done" in run("in", "-o", "out").stderr
    Path("out/labels/0/0000.png").unlink()
    Path("out/records/1/0001.json").unlink()
    Path("out/records/2/0002.json").write_text("{")
    assert "3 done, 1 already done" in run("in", "-o", "out").stderr
    assert len(engine_calls()) == 7
    assert files("out/labels") == expected


def test_an_edited_output_is_set_aside_rather_than_lost():
    run(save("a.png"), "-o", "out")
    expected = files("out/labels")
    Path("out/labels/a.png").write_bytes(b"corrected by hand")
    said = run("a.png", "-o", "out").stderr
    assert Path(said.partition("moved it to ")[2].split()[0]).read_bytes() == b"corrected by hand"
    assert files("out/labels") == expected


CHANGES = {
    "source": lambda patch: save("a.png", seed=1),
    "mask": lambda patch: save("mask.png", blocks(1)),
    "weights": lambda patch: Path("w.npz").write_text("2"),
    "preset": lambda patch: Path("trial.yaml").write_text(
        Path("trial.yaml").read_text().replace("16", "15")
    ),
    "version": lambda patch: patch.setattr("multiseg_cli.batch.segmenting.__version__", "99"),
}


@pytest.mark.parametrize("change", CHANGES)
def test_a_result_is_not_reused_after_a_change(change, monkeypatch):
    Path("w.npz").write_text("1")
    arguments = (save("a.png"), "--mask", save("mask.png"), "--set", "cue.weights=w.npz", "-o", "o")
    run(*arguments)
    CHANGES[change](monkeypatch)
    assert "replaced 1 earlier result" in run(*arguments).stderr
    assert len(engine_calls()) == 2


def test_more_kinds_add_and_other_settings_leave_nothing_behind():
    def folders(*options):
        run("a.png", "-o", "out", *options)
        assert set(files("out")) == {*record("out", "a")["outputs"], "records/a.json"}
        return {path.split("/")[0] for path in files("out")} - {"records"}

    save("a.png")
    assert folders() == {"labels", "overlay", "pyramid"}
    assert folders("--save", "mean") == {"labels", "overlay", "pyramid", "mean"}
    assert folders("--save", "labels", "-k", "2,3") == {"labels-k2", "labels-k3", "pyramid"}
    assert folders("--save", "labels", "--set", "bands=8") == {"labels"}


def test_a_source_that_broke_loses_its_outdated_result_but_a_missing_one_does_not():
    run(save("a.png"), save("b.png"), "-o", "out")
    Path("a.png").write_text("broken")
    Path("b.png").unlink()
    assert "outdated result was removed" in run("a.png", "b.png", "-o", "out", status=1).stderr
    assert {Path(path).stem for path in files("out")} == {"b"}


def test_a_record_cannot_direct_a_deletion_outside_its_folder():
    run(save("a.png"), "-o", "out")
    told = record("out", "a")
    told["outputs"]["labels/../../keep.png"] = save("keep.png").stat().st_size
    Path("out/records/a.json").write_text(json.dumps(told))
    run("a.png", "-k", "2", "-o", "out")
    assert Path("keep.png").exists()


@pytest.mark.parametrize("earlier", [[], ["-k", "2"], ["--set", "bands=3"]])
@pytest.mark.parametrize("moves_left", range(5))
def test_a_disk_that_fills_at_any_step_is_recovered_from(earlier, moves_left, monkeypatch):
    run(save("a.png"), "-k", "5,6", "-o", "clean")
    if earlier:
        run("a.png", *earlier, "-o", "out")
    allowance, move = iter(range(moves_left)), atomic.move

    def filling(source, target):
        if next(allowance, None) is None:
            raise OSError(errno.ENOSPC, "No space left on device")
        move(source, target)

    with monkeypatch.context() as patch:
        patch.setattr(atomic, "move", filling)
        assert "no space left" in run("a.png", "-k", "5,6", "-o", "out", status=1).stderr
    run("a.png", "-k", "5,6", "-o", "out")
    found, expected = files("out"), files("clean")
    assert set(found) == set(expected)
    assert all(found[path] == expected[path] for path in found if "-k" in path)


def test_killing_twice_and_resuming_gives_the_undisturbed_labels():
    save_many("in", 200)
    run("in", "-j", "1", "--save", "labels", "-o", "clean")
    finished = Path("out/records")
    for count, how in (30, signal.SIGKILL), (70, signal.SIGKILL), (110, signal.SIGINT):
        process = start(*RUN, "in", "-j", "2", "-o", "out", TRIAL_PAUSE="0.02")
        wait_until(lambda count=count: len(list(finished.rglob("*.json"))) >= count)
        process.send_signal(how)
        assert "Traceback" not in process.communicate()[1]
        assert process.returncode == -how
    done = len(list(finished.rglob("*.json")))
    assert done < 200
    assert f"{200 - done} done, {done} already done" in run("in", "-j", "2", "-o", "out").stderr
    assert files("out/labels") == files("clean/labels")
    assert len(files("out")) == 4 * 200


def test_threads_and_shards_give_the_same_labels():
    for seed in range(12):
        save(f"in/{seed}.png", np.random.default_rng(seed).integers(0, 256, (9, 9), np.uint8))
    run("in", "-j", "1", "-o", "one")
    run("in", "-j", "3", "-o", "three")
    for number in range(3):
        run("in", "--shard", f"{number}/3", "-o", "shards")
    assert len(engine_calls()) == 36
    assert files("one/labels") == files("three/labels") == files("shards/labels")
