from pathlib import Path

import pytest
from batch.harness import RUN, engine_calls, files, record, run, save, start, wait_until


@pytest.mark.parametrize(
    ("first", "second", "remedy"), [("a.bmp", "a.png", "rename"), ("x/a.png", "y/a.png", "--root")]
)
@pytest.mark.parametrize("together", [True, False])
def test_a_name_stays_with_its_first_source(first, second, remedy, together):
    save(first), save(second, seed=1)
    run(first, "-o", "alone")
    if not together:
        run(first, "-o", "out")
    said = run(second, *[first] * together, "-j", "2", "-o", "out", status=1).stderr
    assert f"{second}: clashes with {Path(first).resolve()}" in said
    assert remedy in said
    assert files("out/labels") == files("alone/labels")


def test_the_earlier_owner_wins_over_the_order_of_names():
    run(save("in/a.png"), "-o", "out")
    save("in/a.bmp")
    assert "0 done, 1 already done, 1 failed" in run("in", "-o", "out", status=1).stderr


def test_a_broken_namesake_claims_nothing():
    save("in/a.png"), Path("in/a.jpg").write_text("")
    for _ in range(2):
        assert "a.jpg: the file is empty" in run("in", "-o", "out", status=1).stderr
    assert record("out", "a")["source"].endswith("a.png")


def test_a_deleted_source_keeps_its_result():
    run(save("x/a.png"), "-o", "out")
    Path("x/a.png").unlink()
    assert "clashes" in run(save("y/a.png", seed=1), "-o", "out", status=1).stderr


def test_root_keeps_folders_apart():
    for name in ("in/x/a.png", "in/y/a.png"):
        run(save(name), "--root", "in", "-o", "out")
    assert set(files("out/labels")) == {"x/a.png", "y/a.png"}
    assert "not inside" in run(save("b.png"), "--root", "in", status=2).stderr


def test_calls_at_the_same_time_cannot_share_a_name():
    save("x/a.png"), save("y/a.png", seed=1)
    first = start(*RUN, "x/a.png", "-o", "out", TRIAL_PAUSE="1")
    wait_until(engine_calls)
    assert "clashes" in run("y/a.png", "-o", "out", status=1).stderr
    first.communicate()
    assert first.returncode == 0
    assert len(engine_calls()) == 1
    assert record("out", "a")["source"].endswith("x/a.png")


def test_inputs_and_other_peoples_files_are_never_overwritten():
    save("data/labels/a.png"), save("data/images/a.png", seed=1)
    before = files("data")
    for source in ("data/labels/a.png", "data/images/a.png"):
        assert "is not this image's result" in run(source, "-o", "data", status=1).stderr
    assert files("data") == before


def test_an_output_used_as_a_mask_is_not_replaced():
    run(save("a.png"), "-o", "out")
    before = files("out")
    said = run("a.png", "--mask", "out/labels", "-o", "out", status=1).stderr
    assert "an input and an output" in said
    assert files("out") == before
