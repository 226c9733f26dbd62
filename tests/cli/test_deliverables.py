"""Tables and exports through the real commands, and the same from Python."""

import csv
import json
from pathlib import Path

import imageio.v3 as iio
import numpy as np
import pytest
import tifffile
from batch.harness import blocks, files, multiseg, run, save

from multiseg_cli import overlay, region_table
from multiseg_cli.errors import InputError, UsageError
from multiseg_cli.files.read.images import read_source
from multiseg_cli.files.source import ReadOptions


def rows(path):
    with Path(path).open(newline="") as file:
        return list(csv.DictReader(file))


def features(path):
    return json.loads(Path(path).read_text())["features"]


def test_a_stack_is_measured_in_every_channel_by_run_and_by_cut():
    stack = np.zeros((2, 3, 2, 12, 16), np.uint16)
    stack[:, :, 0] = (10 * np.arange(1, 3)[:, None] + np.arange(1, 4))[..., None, None]
    stack[:, :, 1] = blocks()
    metadata = {"axes": "TZCYX", "unit": "um", "spacing": 2}
    tifffile.imwrite("a.tif", stack, imagej=True, resolution=(2, 2), metadata=metadata)
    run("a.tif", "--channels", "2", "-k", "3", "--save", "regions,pyramid", "-o", "out")
    table = rows("out/regions.csv")
    assert len(table) == 18 and all(float(row["mean_2"]) >= 0 for row in table)
    assert all(int(row["max_1"]) == 10 * int(row["t"]) + int(row["z"]) for row in table)
    counts = [(row["t"], row["z"], row["count"]) for row in rows("out/summary.csv")]
    assert counts == [(t, z, "3") for t in "12" for z in "123"]
    multiseg("cut", "out", "-k", "3", "--save", "regions", "-o", "again")
    assert all(
        files("again")[name] == files("out")[name] for name in ("regions.csv", "summary.csv")
    )


def test_channels_that_were_not_chosen_are_kept_only_for_measuring():
    path, options = save("a.png", np.dstack([blocks(i) for i in range(3)])), ReadOptions((2,))
    assert read_source(path, None, options).all_channels is None
    assert read_source(path, None, options, for_measuring=True).measured.values.shape[2] == 3


def test_a_given_pixel_size_reaches_every_output_and_later_cuts():
    tifffile.imwrite("a.tif", blocks(), resolution=(300, 300))
    saving = ("-k", "3", "--save", "labels,regions,pyramid", "-o", "out")

    def size(folder):
        row, stored = rows(f"{folder}/regions.csv")[0], read_source(Path(folder, "labels/a.tif"))
        (width, height), unit = stored.metadata.pixel_size, stored.metadata.unit
        assert float(row["area_physical"]) == pytest.approx(int(row["area"]) * width * height)
        assert row["length_unit"] == rows(f"{folder}/summary.csv")[0]["length_unit"] == unit
        return round(width, 6), round(height, 6), unit

    for text, expected in ("0.5µm", (0.5, 0.5, "um")), ("2,3nm", (2, 3, "nm")):
        assert "1 done" in run("a.tif", *saving, "--pixel-size", text).stderr
        assert "1 already done" in run("a.tif", *saving, "--pixel-size", text).stderr
        assert size("out") == expected
    cutting = ("cut", "out", "-k", "3", "--save", "labels,regions", "-o", "cut")
    multiseg(*cutting)
    assert size("cut") == (2, 3, "nm")
    multiseg(*cutting, "--pixel-size", "4mm")
    assert size("cut") == (4, 4, "mm")
    run("a.tif", *saving)
    assert size("out")[2] == "in"
    assert "as in 0.5um" in run("a.tif", "--pixel-size", "0.5", status=2).stderr


def test_simplifying_rewrites_outlines_even_without_the_source():
    y, x = np.ogrid[-20:21, -20:21]
    save("a.png", np.uint8(255) * (x**2 + y**2 < 15**2))
    run("a.png", "-k", "2", "--save", "outlines,pyramid", "-o", "out")
    exact = features("out/outlines/a.geojson")[1]
    Path("a.png").unlink()
    done = multiseg("cut", "out", "-k", "2", "--save", "outlines", "--simplify", "1", "-o", "out")
    assert "left out the channels' values in outlines" in done.stderr
    simple = features("out/outlines/a.geojson")[1]
    assert len(simple["geometry"]["coordinates"][0]) < len(exact["geometry"]["coordinates"][0]) / 2
    assert simple["properties"].items() < exact["properties"].items()
    assert "add outlines or rois" in multiseg("cut", "out", "--simplify", "1", status=2).stderr


def test_one_coco_file_and_one_summary_follow_the_batch():
    for seed, name in enumerate(["in/a.png", "in/deep/b.tif"]):
        save(name, seed=seed)
    for k in 3, 2:
        run("in", "-k", k, "--save", "coco,summary", "-o", "in/out")
        data = json.loads(Path("in/out/coco.json").read_text())
        assert [image["file_name"] for image in data["images"]] == ["a.png", "deep/b.tif"]
        assert [entry["image_id"] for entry in data["annotations"]] == [1] * k + [2] * k
        assert [row["count"] for row in rows("in/out/summary.csv")] == [str(k)] * 2
    assert "skipped" not in run("in", "-k", "4", "--save", "labels", "-o", "in/out").stderr
    assert not {"coco.json", "summary.csv"} & files("in/out").keys()


def test_objects_are_counted_without_being_asked():
    save("in/empty.png", np.full((64, 64), 9, np.uint8))
    save("in/nuclei.png", iio.imread(Path(__file__).parents[2] / "sample_images/nuclei.png"))
    command = ("run", "in", "--preset", "swa-objects", "-o", "out")
    multiseg(*command)
    assert "2 already done" in multiseg(*command).stderr
    found = iio.imread("out/labels/nuclei.png").max()
    assert [int(row["count"]) for row in rows("out/summary.csv")] == [0, found]
    multiseg("cut", "out", "--exclude-edges", "-o", "out")
    whole = iio.imread("out/labels/nuclei.png").max()
    assert [int(row["count"]) for row in rows("out/summary.csv")] == [0, whole] and whole < found


@pytest.mark.parametrize("channels", [1, 3, 5])
def test_python_gives_what_the_command_does(channels):
    array = np.dstack([blocks(seed) for seed in range(channels)])
    np.save("a.npy", array)
    saving = ("--save", "labels,regions,overlay-png", "--pixel-size", "2,3um")
    run("a.npy", "-k", "4", *saving, "-o", "out")
    labels, written = iio.imread("out/labels/a.png"), rows("out/regions.csv")
    table = region_table(labels, array, pixel_size="2,3um")
    assert ["image", *table] == list(written[0])
    for name, column in table.items():
        assert list(map(str, column.tolist())) == [row[name] for row in written]
    np.testing.assert_array_equal(overlay(labels, array), iio.imread("out/overlay-png/a.png"))


def test_python_takes_any_labels_and_refuses_what_does_not_fit():
    labels = np.array([[7, 7, 0], [2**40, 0, 0]])
    table = region_table(labels, np.ma.masked_equal([[1, 9, 0], [4, 0, 0]], 9))
    assert (table["label"].tolist(), table["mean_1"].tolist()) == ([7, 2**40], [1, 4])
    assert len(region_table(0 * labels)["area"]) == 0
    white = np.full((20, 20, 4), 255, np.uint8)
    white[0, 0, 3] = 0
    shown = overlay(np.zeros((20, 20), int), white, mask=np.arange(400).reshape(20, 20) != 1)
    assert not shown[0, :2].any() and shown[0, 2].all()
    for arguments in (-labels,), (labels / 2,), (labels, np.zeros((3, 2))):
        with pytest.raises(InputError):
            region_table(*arguments)
    with pytest.raises(UsageError, match="then a unit"):
        region_table(labels, pixel_size=0.5)


def test_outlines_cut_without_the_source_gain_its_values_when_it_returns():
    run(save("a.png"), "-o", "out")
    cut = ("cut", "out", "--save", "outlines", "-o", "again")
    Path("a.png").rename("away.png")
    for _ in range(2):
        assert "left out the channels' values" in multiseg(*cut).stderr
    assert "mean_1" not in features("again/outlines/a.geojson")[0]["properties"]
    Path("away.png").rename("a.png")
    assert multiseg(*cut).stderr.startswith("multiseg: 1 done")
    assert "mean_1" in features("again/outlines/a.geojson")[0]["properties"]
    assert "1 already done" in multiseg(*cut).stderr


def test_labels_name_their_unit_as_imagej_spells_it():
    run(save("a.tif"), "--pixel-size", "2Å", "-o", "out")
    assert b"unit=\\u00C5\n" in Path("out/labels/a.tif").read_bytes()
    run("out/labels/a.tif", "--save", "regions", "-o", "again")
    assert ",Å^2," in Path("again/regions.csv").read_text(encoding="utf-8")
