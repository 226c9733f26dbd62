"""``multiseg pick``."""

import functools
import os
import shutil
from pathlib import Path

import imageio.v3 as iio
import numpy as np
import pytest
from batch.harness import blocks, engine_calls, files, multiseg, record, run, save
from cli.test_job_pages import follow

from multiseg_cli import segment

RELEASED = Path(__file__).parents[1] / "files" / "released"
ROWS, COLUMNS = np.indices((60, 80))
DISC = (ROWS - 28) ** 2 + (COLUMNS - 45) ** 2 < 15**2
PICTURE = np.where(DISC[..., None], (230, 200, 40), (20, 40, 90)).astype(np.uint8)


def pick(*arguments, **options):
    return multiseg("pick", "--preset", "trial.yaml", *arguments, **options)


def mask(folder="out", stem="a"):
    return iio.imread(f"{folder}/mask/{stem}.png")


def strokes():
    seeds = np.zeros(DISC.shape, np.uint8)
    seeds[28, 38:52], seeds[4, 5:75], seeds[55, 5:75] = 1, 2, 2
    return seeds


@pytest.mark.parametrize(
    "hints",
    [
        ["--point", "45,28"],
        ["--point", "45,28", "--not", "3,3"],
        ["--box", "28,11,62,45"],
        ["--seeds", "seeds.png"],
    ],
)
def test_each_kind_of_hint_gives_the_mask_and_the_cutout(hints):
    save("seeds.png", strokes())
    said = multiseg("pick", save("a.png", PICTURE), *hints)
    assert said.stdout.strip() == "multiseg-out/swa-best-pick"
    found = mask(said.stdout.strip())
    assert found.dtype == np.uint8 and np.sum(found != 255 * DISC) < 0.03 * DISC.sum()
    cutout = iio.imread("multiseg-out/swa-best-pick/cutout/a.png")
    np.testing.assert_array_equal(cutout, np.dstack([PICTURE * (found[..., None] > 0), found]))


def test_an_image_its_pyramid_and_python_agree():
    photo = Path(__file__).parents[2] / "sample_images" / "coffee.jpg"
    picture = iio.imread(photo)[::3, ::3]
    hints = "--point", "90,50", "--not", "150,100", "--point", "70,75"
    multiseg("run", save("a.png", picture), "-o", "run")
    multiseg("pick", "a.png", "--preset", "swa", *hints, "-o", "image")
    multiseg("pick", "run", *hints, "-o", "dump")
    seeds = np.zeros(picture.shape[:2], int)
    seeds[50, 90], seeds[75, 70], seeds[100, 150] = 1, 1, 2
    segmentation = segment(picture)
    assert segmentation.colours is not None
    for folder in "image", "dump":
        np.testing.assert_array_equal(mask(folder), 255 * (segmentation.pick(seeds) == 1))


def test_a_further_hint_on_a_pyramid_replaces_the_mask_without_segmenting():
    run(save("a.png", blocks(cell=8)), "-o", "run")
    multiseg("pick", "run/pyramid/a.npz", "--point", "4,4", "--not", "28,20", "-o", "out")
    assert (mask()[4, 4], mask()[20, 28]) == (255, 0)
    said = multiseg("pick", "run/pyramid", "--point", "28,20", "--not", "4,4", "-o", "out").stderr
    assert (mask()[4, 4], mask()[20, 28]) == (0, 255) and "replaced 1" in said
    assert len(engine_calls()) == 1
    assert record("out", "a")["cuts"][0]["hints"]["points"] == [[28, 20]]


def test_a_data_set_resumes_and_names_its_failures():
    for name in "a", "sub/b", "c", "d", "e":
        save(f"in/{name}.png", PICTURE)
    for name, seeds in ("a", strokes()), ("sub/b", strokes()), ("c", strokes()[1:]):
        save(f"in/seeds/{name}.png", seeds)
    save("in/seeds/e.png", 0 * strokes())
    command = "in", "--seeds", "in/seeds", "-o", "out", "--save", "mask,summary"
    said = pick(*command, status=1).stderr
    assert "c.png is 80×59, the image 80×60" in said and "has no image named d" in said
    assert "e.png is blank" in said and "2 done, 0 already done, 3 failed" in said
    np.testing.assert_array_equal(mask(stem="sub/b"), 255 * DISC)

    for name in "cde":
        save(f"in/seeds/{name}.png", strokes())
    save("in/seeds/a.png", np.array([0, 2, 1], np.uint8)[strokes()])
    assert "4 done, 1 already done, 0 failed" in pick(*command).stderr
    np.testing.assert_array_equal(mask(), 255 * ~DISC)
    calls = len(engine_calls())
    assert "other settings" not in pick("in/c.png", *command[1:]).stderr
    assert len(engine_calls()) == calls
    assert len(Path("out/summary.csv").read_text().splitlines()) == 6


def test_labels_and_tables_hold_the_users_classes():
    seeds = np.zeros((24, 32), np.uint16)
    seeds[4, 4], seeds[12, 20], seeds[20, 4] = 7, 300, 60_000
    save("a.png", blocks(cell=8))
    pick("a.png", "--seeds", save("s.png", seeds), "--save", "labels,regions,overlay", "-o", "out")
    labels = iio.imread("out/labels/a.png")
    assert np.unique(labels).tolist() == [7, 300, 60_000]
    np.testing.assert_array_equal(labels[seeds > 0], seeds[seeds > 0])
    assert len(Path("out/regions.csv").read_text().splitlines()) == 4


@pytest.mark.parametrize(
    ("hints", "status", "message"),
    [
        ([], 2, "say where the object is"),
        (["--not", "1,1"], 2, "say where the object is"),
        (["--point", "-1,5"], 2, "expected X,Y"),
        (["--point", "1.5,2"], 2, "expected X,Y"),
        (["--box", "9,9,3,12"], 2, "top left corner first"),
        (["--point", "1,1", "--not", "1,1"], 2, "both --point and --not"),
        (["--point", "1,1", "--box", "5,5,9,9"], 2, "outside the box"),
        (["--point", "1,1", "--object", "red"], 2, "names a colour in --seeds"),
        (["--point", "80,5"], 1, "--point 80,5 is outside the picture, which is 80×60"),
        (["--point", "5,5", "--not", "5,60"], 1, "--not 5,60 is outside the picture"),
        (["--box", "5,5,81,20"], 1, "outside the picture"),
        (["--box", "0,0,80,60"], 1, "the box is the whole picture"),
        (["--seeds", "trial.yaml"], 1, "the seed image"),
        (["--point", "1,1", "--preset", "average-cuts-paper"], 2, "no hierarchy to pick from"),
    ],
)
def test_a_bad_hint_is_explained_and_costs_no_result(hints, status, message):
    pick(save("a.png", PICTURE), "--point", "45,28", "-o", "out")
    before = files("out")
    assert message in pick("a.png", *hints, "-o", "out", status=status).stderr
    assert files("out") == before


@pytest.mark.parametrize("given", ["a.png", "run"])
def test_a_point_on_the_mask_costs_no_result(given):
    run(save("a.png", np.dstack([PICTURE, 255 * DISC.astype(np.uint8)])), "-o", "run")
    command = pick if given == "a.png" else functools.partial(multiseg, "pick")
    command(given, "--point", "45,28", "-o", "out")
    before = files("out")
    assert "on a masked pixel" in command(given, "--point", "1,1", "-o", "out", status=1).stderr
    assert files("out") == before


def test_a_bad_hint_is_named_before_segmenting():
    save("a.png", PICTURE)
    for hint in ("--point", "80,5"), ("--seeds", save("seeds.png", strokes()[1:])):
        pick("a.png", *hint, status=1)
    assert engine_calls() == []


def test_what_cannot_be_picked_is_refused():
    save("a.png", np.dstack([PICTURE, 255 * DISC.astype(np.uint8)]))
    assert "on a masked pixel" in pick("a.png", "--point", "1,1", status=1).stderr
    np.save("v.npy", np.stack([blocks()] * 3)[..., None])
    run("v.npy", "--volume", "-o", "volume")
    assert "is a volume" in multiseg("pick", "volume", "--point", "1,1", status=2).stderr
    assert "leave out --preset" in pick("volume", "--point", "1,1", status=2).stderr


def test_the_manuals_page_runs_as_printed():
    assert 0.44 < float(follow("picking.md")) < 0.5  # The cup with its saucer
    assert 1800 < np.count_nonzero(mask("coin", "coins")) < 3300
    assert mask("coffee", "coffee")[150, 290] == 255


def test_a_dump_of_the_first_release_is_picked():
    shutil.copy(RELEASED / "plain.npz", "a.npz")
    said = multiseg("pick", "a.npz", "--point", "2,2", "-o", "out").stderr
    assert "1 done" in said
    assert mask()[2, 2] == 255 and not mask().all()


def test_a_folder_is_listed_once_and_may_come_with_pyramids(monkeypatch):
    run(save("b.png", PICTURE), "-o", "run")
    save("in/a.png", PICTURE)
    Path("in/notes.txt").touch()
    Path("empty").mkdir()
    listed, walk = [], os.walk
    monkeypatch.setattr(os, "walk", lambda top, **more: listed.append(top) or walk(top, **more))
    said = pick("in", "in/a.png", "run", "empty", "--point", "45,28", "-o", "out").stderr
    assert "2 done, 0 already done, 0 failed" in said and "skipped 1 other file (.txt)" in said
    assert listed.count(Path("in")) == 1
    assert "no images or pyramids" in pick("empty", "--point", "1,1", status=2).stderr


def test_an_image_or_a_pyramid_past_the_limit_names_the_option():
    run(save("a.png", PICTURE), "-o", "run")
    hint = "--point", "1,1"
    for command in ("pick", "a.png", *hint), ("pick", "run", *hint), ("cut", "run"):
        said = multiseg(*command, "--max-megapixels", 0.001, status=1).stderr
        assert "past the limit of 0.001; see --max-megapixels\n" in said
