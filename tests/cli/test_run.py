import os
import subprocess
import sys
from pathlib import Path

import imageio.v3 as iio
import numpy as np
import pytest
import tifffile
from batch.harness import (
    MULTISEG,
    PLUGIN,
    blocks,
    engine_calls,
    files,
    multiseg,
    record,
    run,
    save,
)

from multiseg_cli import __version__, segment
from multiseg_cli.presets import preset_names


def test_default_outputs_and_their_record():
    result = run(save("a.v2.png"))
    assert result.stdout == "multiseg-out/trial\n"
    assert "1 done, 0 already done, 0 failed" in result.stderr
    written = files("multiseg-out/trial")
    outputs = {"labels/a.v2.png", "overlay/a.v2.jpg", "pyramid/a.v2.npz"}
    assert set(written) == {*outputs, "records/a.v2.json"}
    labels = iio.imread("multiseg-out/trial/labels/a.v2.png")
    assert labels.dtype == np.uint16
    assert np.array_equal(labels, segment(blocks(), "trial.yaml").cut(k=4))
    told = record("multiseg-out/trial", "a.v2")
    assert told["outputs"] == {path: len(written[path]) for path in outputs}
    assert (told["source"], told["version"]) == (str(Path("a.v2.png").resolve()), __version__)
    assert told["cuts"] == [{"k": 4, "regions": 4}]
    assert (told["orientation"], told["range"]) == (1, [[0, 255]])
    assert told["parameters"]["cue"]["low"] == 1e-5
    assert min(told["timings"].values()) > 0


def test_a_sweep_never_overwrites_itself():
    save("a.png")
    for folder in ("x", "x_y"):
        Path(folder).mkdir()
    for path in ("x/y_w", "x_y/w"):
        Path(path).write_text(path)
    sweep = [
        (),
        ("-k", "3"),
        ("-k", "5,3"),
        ("--threshold", "0.25"),
        ("--set", "bands=8"),
        ("--set", "cue=null", "-k", "3"),
        ("--set", "cue.weights=x/y_w"),
        ("--set", "cue.weights=x_y/w"),
    ]
    names = [Path(run("a.png", *options).stdout.strip()).name for options in sweep]
    endings = ["", "-k3", "-k3,5", "-t0.25", "-bands=8", "-cue=null-k3"]
    assert names[:6] == [f"trial{ending}" for ending in endings]
    assert len(list(Path("multiseg-out").iterdir())) == len(sweep)


def test_flags_win_over_settings_and_settings_over_the_preset():
    run(save("a.png"), "--set", "k=6", "-o", "set")
    run("a.png", "--set", "k=6", "-k", "7", "-o", "flag")
    assert [iio.imread(f"{folder}/labels/a.png").max() for folder in ("set", "flag")] == [6, 7]


def test_several_counts_share_one_segmentation():
    result = run(save("a.png"), "-k", "2,50", "-k", "5", "--save", "labels,ucm2", "-o", "out")
    assert len(engine_calls()) == 1
    assert {path.split("/")[0] for path in files("out")} == {
        *("labels-k2", "labels-k5", "labels-k50", "ucm2", "records")
    }
    assert [iio.imread(f"out/labels-k{k}/a.png").max() for k in (2, 5, 50)] == [2, 5, 12]
    assert "a.png: gave 12 regions instead of 50" in result.stderr


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("-k 3 --threshold 0.5", "not both"),
        ("-k 0", "from 1 up"),
        ("-k 3,x", "from 1 up"),
        ("-k 99999999999999999999", "from 1 up"),
        ("--threshold nan", "from 0 to 1"),
        ("--save label", "unknown kind 'label'"),
        ("--save levels", "preset trial has no levels"),
        ("--save ucm2 --set output=classes", "has no hierarchy"),
        ("--threshold 0.5 --set output=classes", "has no hierarchy"),
        ("--edges a.png --set takes_edges=false", "cannot use another detector's"),
        ("--mask gone", "does not exist"),
        ("--method swa", "is for --method trial"),
        ("--range 5,1", "the lower first"),
        ("--shard 2/2", "I from 0 to N-1"),
        ("-j 0", "from 1 up"),
        ("-o a.png/out", "cannot write to"),
    ],
)
def test_bad_usage_is_refused_before_any_work(options, message):
    assert message in run(save("a.png"), *options.split(), status=2).stderr
    assert not engine_calls()
    assert not Path("multiseg-out").exists()


def test_a_method_needs_a_preset():
    save("a.png")
    assert "give --preset" in multiseg("run", "--method", "trial", "a.png", status=2).stderr
    assert "unknown method" in multiseg("run", "--method", "swb", "a.png", status=2).stderr


def test_masks_come_from_a_file_or_from_a_folder_by_stem():
    mask = np.full((12, 16), 255, np.uint8)
    mask[:4] = 0
    save("in/x/a.png"), save("in/b.png"), save("in/masks/x/a.tif", mask)
    result = run("in", "--mask", "in/masks", "-o", "out", status=1)
    assert "has no image named b" in result.stderr
    assert "1 done, 0 already done, 1 failed" in result.stderr
    run("in/b.png", "--mask", "in/masks/x/a.tif", "-o", "out")
    for stem in ("x/a", "b"):
        assert np.array_equal(iio.imread(f"out/labels/{stem}.png") == 0, mask == 0)


def test_edges_reach_the_engine():
    edges = np.zeros((12, 16), np.uint8)
    edges[:, 5] = 255
    run(save("a.png"), "--edges", save("maps/a.png", edges).parent, "-k", "3", "-o", "out")
    assert iio.imread("out/labels/a.png")[0].tolist() == [1] * 5 + [2] + [3] * 10


def test_reading_options_apply_and_are_recorded():
    save("a.png", np.dstack([blocks(0), blocks(1), blocks(2)]))
    run("a.png", "--channels", "2", "--range", "-5,300", "-o", "out")
    expected = segment(blocks(1), "trial.yaml", value_range=(-5, 300)).cut()
    assert np.array_equal(iio.imread("out/labels/a.png"), expected)
    assert record("out", "a")["range"] == [[-5, 300]]


def test_the_exif_turn_can_be_switched_off():
    from PIL import Image

    exif = Image.Exif()
    exif[0x0112] = 6
    Image.fromarray(blocks()).save("a.png", exif=exif)
    for options, shape, orientation in ((), (16, 12), 6), (["--no-exif"], (12, 16), 1):
        run("a.png", *options, "-o", "out")
        assert iio.imread("out/labels/a.png").shape == shape
        assert record("out", "a")["orientation"] == orientation


def test_min_size_holds_on_the_labels():
    run(save("a.png"), "--threshold", "0", "--min-size", "17", "-o", "out")
    areas = np.bincount(iio.imread("out/labels/a.png").ravel())[1:]
    assert len(areas) > 1
    assert areas.min() >= 17


def test_the_pixel_limit_is_adjustable():
    result = run(save("a.png"), "--max-megapixels", "0.0001", status=1)
    assert "past the limit" in result.stderr
    assert "--max-megapixels" in result.stderr
    assert not engine_calls()


def test_each_frame_is_a_job_and_lost_frames_leave_no_results():
    def stack(count):
        pixels = np.stack([blocks(seed) for seed in range(count)]).squeeze()
        tifffile.imwrite("s.tif", pixels, imagej=True, metadata={"axes": "TYX"[-pixels.ndim :]})
        run("s.tif", "--save", "labels", "-o", "out")
        return sorted(files("out/labels"))

    assert stack(3) == ["s-f0001.tif", "s-f0002.tif", "s-f0003.tif"]
    expected = segment(blocks(2), "trial.yaml").cut()
    assert np.array_equal(tifffile.imread("out/labels/s-f0003.tif"), expected)
    assert stack(2) == ["s-f0001.tif", "s-f0002.tif"]
    assert stack(1) == ["s.tif"]
    assert stack(2) == ["s-f0001.tif", "s-f0002.tif"]


def test_the_documented_engine_is_the_tested_one():
    manual = (PLUGIN.parents[2] / "docs/engines.md").read_text()
    for name in ("grey_bands.py", "grey-bands.yaml"):
        assert (PLUGIN / name).read_text() in manual
    multiseg("run", "--preset", PLUGIN / "grey-bands.yaml", "-k", "12", save("a.png"), "-o", "out")
    expected = np.kron(np.arange(1, 13).reshape(3, 4), np.ones((4, 4)))
    assert np.array_equal(iio.imread("out/labels/a.png"), expected)


@pytest.mark.parametrize("arguments", [["--help"], ["run", "--help"], ["cut", "-h"], ["--version"]])
def test_help_imports_nothing_heavy(arguments):
    command = [sys.executable, "-X", "importtime", *MULTISEG[1:], *arguments]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
    assert "click" in imported
    assert not imported & {"numpy", "numba", "yaml", "PIL", "tqdm", "importlib.metadata"}
    assert "multiseg" in done.stdout


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        ("cu", ["cut"]),
        ("run --preset av", [name for name in preset_names() if name.startswith("av")]),
        ("run --method av", ["average-cuts"]),
        ("run --save labels,ov", ["labels,overlay", "labels,overlay-png"]),
    ],
)
def test_the_shell_completes(words, expected):
    asked = {"COMP_WORDS": f"multiseg {words}", "COMP_CWORD": str(len(words.split()))}
    environment = os.environ | asked | {"_MULTISEG_COMPLETE": "bash_complete"}
    done = subprocess.run(MULTISEG, env=environment, capture_output=True, text=True, check=True)
    assert done.stdout.split() == [f"plain,{word}" for word in expected]


def test_compiling_is_announced_once_and_only_when_it_happens(tmp_path):
    command = [*MULTISEG, "run", "--preset", "trial.yaml", "--save", "records", save("a.png")]
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
    for k, expected in ("2", 1), ("3", 0):
        done = subprocess.run([*command, "-k", k], env=environment, capture_output=True, check=True)
        assert done.stderr.count(b"compiling") == expected


def test_a_range_that_clips_nearly_every_pixel_is_said():
    save("a.png", blocks().astype(np.uint16) + 1000)
    assert run("a.png", "--range", "0,255").stderr.count("clips 100% of the pixels") == 1
