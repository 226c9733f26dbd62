"""``run --volume`` and what follows it, with a plug-in engine unless the test is about objects."""

import csv
import json
import re
import shlex
from pathlib import Path

import imageio.v3 as iio
import numpy as np
import pytest
import tifffile
from batch.harness import PLUGIN, blocks, files, multiseg, record, save
from skimage import measure
from volume_scenes import nuclei

from multiseg_cli import overlay, region_table
from multiseg_cli.batch.inputs import find_images
from multiseg_cli.batch.request import Request
from multiseg_cli.batch.segmenting import Recipe
from multiseg_cli.files.read.images import read_source
from multiseg_cli.files.source import ReadOptions
from multiseg_cli.presets import load_preset

ROOT = Path(__file__).parents[2]
SHARED = ROOT.parent / "shared" / "volumes"
BOXES = np.zeros((8, 20, 24), np.uint8)
BOXES[0:3, 2:8, 3:9], BOXES[3:6, 2:8, 3:9], BOXES[4:7, 11:18, 12:21] = 1, 2, 3
VOLUME = np.array([0, 3000, 1500, 2250], np.uint16)[BOXES]
LABELS = measure.label(BOXES + 1)


def save_stack(path, voxels=VOLUME, axes="ZYX", spacing=2.0):
    Path(path).parent.mkdir(exist_ok=True)
    metadata = {"axes": axes, "unit": "um", "spacing": spacing}
    tifffile.imwrite(path, voxels, imagej=True, resolution=(2, 4), metadata=metadata)


def bands(*arguments, **options):
    return multiseg("run", "--preset", PLUGIN / "grey-bands.yaml", *arguments, **options)


def rows(path):
    with Path(path).open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def test_labels_and_tables_are_those_of_the_volume():
    other = np.random.default_rng(0).integers(0, 999, VOLUME.shape, np.uint16)
    save_stack("a.tif", np.stack([VOLUME, other], axis=1), "ZCYX")
    bands("a.tif", "--volume", "--channels", 1, "-k", 4, "--save", "labels,regions", "-o", "out")
    with tifffile.TiffFile("out/labels/a.tif") as file:
        assert file.series[0].axes == "ZYX"
        np.testing.assert_array_equal(file.asarray(), LABELS)
    metadata = read_source(Path("out/labels/a.tif"), 1).metadata
    assert (metadata.pixel_size, metadata.z_spacing, metadata.unit) == ((0.5, 0.25), 2, "um")

    for row, region in zip(
        rows("out/regions.csv"), measure.regionprops(LABELS, other), strict=True
    ):
        expected = {
            "volume": region.area,
            "volume_physical": region.area / 4,
            "mean_1": VOLUME[region.label == LABELS].mean(),
            "mean_2": region.intensity_mean,
            "max_2": region.intensity_max,
            **dict(zip(["centroid_z", "centroid_y", "centroid_x"], region.centroid, strict=True)),
            **dict(
                zip([f"{a}_{e}" for e in ("min", "max") for a in "zyx"], region.bbox, strict=True)
            ),
        }
        assert {name: float(row[name]) for name in expected} == pytest.approx(expected)
        assert (row["volume_unit"], row["touches_frame"]) == ("um^3", str(region.label <= 2))
    [summary] = rows("out/summary.csv")
    assert (summary["count"], float(summary["volume_mean"])) == ("4", BOXES.size / 4)


@pytest.mark.parametrize(("given", "size"), [("1,2,3nm", (1, 2, 3)), ("2,2,5cm", (2, 2, 5))])
def test_a_stack_with_no_size_gets_a_note_and_can_be_given_one(given, size):
    np.save("a.npy", VOLUME[..., None])
    assert "voxels count as cubes" in bands("a.npy", "--volume", "-o", "bare").stderr
    bands("a.npy", "--volume", "--pixel-size", "2um", "-o", "flat")
    assert read_source(Path("flat/labels/a.tif"), 1).metadata.z_spacing is None
    assert "cubes" not in bands("a.npy", "--volume", "--pixel-size", given, "-o", "out").stderr
    metadata = read_source(Path("out/labels/a.tif"), 1).metadata
    assert (*metadata.pixel_size, metadata.z_spacing) == size


@pytest.mark.parametrize(
    "shape", [(3, 20, 24), (4, 20, 24), (8, 20, 24), (40, 40, 18), (48, 40, 18)]
)
def test_unnamed_axes_are_the_z_stack_that_the_flag_says(shape):
    voxels = np.zeros(shape, np.uint16)
    voxels[1:, 2:8, 3:9], voxels[:2, 11:18, 10:16] = 3000, 1500
    expected, kept = measure.label(voxels + 1), np.ones(shape, bool)
    kept[-1, -1] = False
    Path("in").mkdir()
    np.save("in/bare.npy", voxels)
    np.save("mask.npy", kept)
    tifffile.imwrite("in/plain.tif", voxels, photometric="minisblack", metadata=None)
    tifffile.imwrite("in/channels.tif", np.stack([voxels] * 2, axis=1 if len(voxels) > 4 else 3))
    # As tifffile stores a bare array of three or four slices.
    stored = {"photometric": "rgb", "planarconfig": "separate"} if len(voxels) <= 4 else {}
    tifffile.imwrite("in/shaped.tif", voxels, **stored)
    tifffile.imwrite("in/packed.tif", voxels, compression="zlib", **stored)
    bands("in", "--volume", "--mask", "mask.npy", "-k", 3, "-o", "out")
    multiseg("cut", "out", "-k", 3, "--save", "labels,regions", "-o", "again")
    for name in ("bare", "plain", "channels", "shaped", "packed"):
        np.testing.assert_array_equal(tifffile.imread(f"again/labels/{name}.tif"), expected * kept)
        assert [row["mean_1"] for row in rows(f"again/regions/{name}.csv")] == [
            "0.0",
            "1500.0",
            "3000.0",
        ]


def test_a_colour_picture_stays_one_plane_and_a_doubtful_array_is_refused():
    colour = np.stack([blocks(seed) for seed in range(3)])
    planar = {"photometric": "rgb", "planarconfig": "separate"}
    tifffile.imwrite("named.tif", colour, metadata={"axes": "SYX"}, **planar)
    tifffile.imwrite("plain.tif", colour, metadata=None, **planar)
    np.save("last.npy", np.moveaxis(colour, 0, 2))
    np.save("film.npy", np.zeros((2, 18, 20, 24)))
    done = bands("named.tif", "plain.tif", "last.npy", "film.npy", "--volume", "-o", "o", status=1)
    assert "film.npy: cannot tell frames from channels" in done.stderr
    assert [record("o", name)["shape"] for name in ("named", "plain", "last")] == [[1, 12, 16]] * 3


def test_python_gives_the_table_and_the_overlay_of_a_volume():
    save_stack("a.tif")
    bands("a.tif", "--volume", "-k", 4, "--save", "regions,overlay-png", "-o", "out")
    table = region_table(LABELS, VOLUME, pixel_size="0.5,0.25,2um")
    for i, row in enumerate(rows("out/regions.csv")):
        assert row == {"image": "a"} | {name: str(column[i]) for name, column in table.items()}
    np.testing.assert_array_equal(overlay(LABELS, VOLUME), iio.imread("out/overlay-png/a.png"))


def test_time_points_are_separate_jobs():
    save_stack("a.tif", np.stack([VOLUME, VOLUME[::-1]]), "TZYX")
    listed = bands("a.tif", "--volume", "--dry-run").stdout
    assert listed == "missing\ta.tif (volume 1)\nmissing\ta.tif (volume 2)\n"
    bands("a.tif", "--volume", "-k", 4, "--save", "labels,regions,pyramid", "-o", "out")
    second = tifffile.imread("out/labels/a-f0002.tif")
    np.testing.assert_array_equal(second, measure.label(BOXES[::-1] + 1))
    assert [row["t"] for row in rows("out/regions.csv")] == ["1"] * 4 + ["2"] * 4
    multiseg("cut", "out", "-k", 4, "--save", "regions", "-o", "again")
    assert rows("again/regions.csv") == rows("out/regions.csv")


def test_without_the_flag_a_z_stack_gets_one_note_and_a_film_none():
    save_stack("in/z.tif", np.stack([VOLUME] * 2), "TZYX")
    save_stack("in/film.tif", VOLUME, "TYX")
    notes = [line for line in bands("in", "-o", "out").stderr.splitlines() if "--volume" in line]
    assert len(notes) == 1 and "z.tif" in notes[0] and "8 slices" in notes[0]


def test_a_single_plane_is_a_volume_one_slice_deep():
    save("a.png", blocks())
    assert (
        "cubes"
        not in bands("a.png", "--volume", "--save", "labels,regions,overlay", "-o", "deep").stderr
    )
    bands("a.png", "-o", "flat")
    labels = tifffile.imread("deep/labels/a.tif")
    np.testing.assert_array_equal(labels.squeeze(), iio.imread("flat/labels/a.png"))


@pytest.mark.parametrize(
    ("options", "sizes"),
    [
        ("-k 4 --exclude-edges", [108, 189]),
        ("-k 4 --max-size 150", [108, 108]),
        ("-k 2 --min-size 150", [189, 3651]),
        ("--threshold 1", [3840]),
    ],
)
def test_limits_count_voxels_and_cut_gives_what_run_does(options, sizes):
    save_stack("a.tif")
    bands("a.tif", "--volume", "-o", "first")
    saving = ("--save", "labels,overlay,regions", *options.split())
    bands("a.tif", "--volume", *saving, "-o", "run")
    multiseg("cut", "first", *saving, "-o", "cut")
    assert sorted(int(row["volume"]) for row in rows("run/regions.csv")) == sizes
    made, recut = files("run"), files("cut")
    assert {name for name in made if made[name] != recut[name]} <= {"records/a.json"}


@pytest.mark.parametrize("shape", [(20, 24), (8, 20, 24), (2, 8, 20, 24)])
def test_a_mask_is_one_plane_or_one_stack_or_the_whole_file(shape):
    save_stack("a.tif", np.stack([VOLUME] * 2), "TZYX")
    mask = np.random.default_rng(0).random(shape) > 0.1
    save_stack("mask.tif", mask.astype(np.uint8), "TZYX"[-len(shape) :])
    bands("a.tif", "--volume", "--mask", "mask.tif", "-o", "out")
    kept = [tifffile.imread(f"out/labels/a-f000{t}.tif") > 0 for t in (1, 2)]
    np.testing.assert_array_equal(kept, np.broadcast_to(mask, (2, *VOLUME.shape)))


def test_given_edges_part_a_volume():
    edges = np.zeros((5, 40, 40), np.uint8)
    save_stack("a.tif", edges)
    edges[:, :, 20] = 255
    save_stack("edges.tif", edges)
    multiseg("run", "a.tif", "--volume", "--edges", "edges.tif", "-o", "out")
    labels = tifffile.imread("out/labels/a.tif")
    assert np.all(labels[..., :20] == 1) and np.all(labels[..., 21:] == 2)


def test_what_cannot_be_done_is_refused_before_any_work():
    save_stack("a.tif")
    for kind in ("outlines", "rois", "coco", "boundaries", "levels", "mean", "mask"):
        said = multiseg("run", "a.tif", "--volume", "--save", kind, "-o", "out", status=2).stderr
        assert f"cannot save {kind} for a volume" in said
    said = multiseg("run", "a.tif", "--volume", "--preset", "average-cuts-paper", status=2).stderr
    assert "K-way cut" in said
    assert not Path("out").exists() and not Path("multiseg-out").exists()

    save_stack("short.tif", VOLUME[:5])
    said = bands("a.tif", "--volume", "--mask", "short.tif", "-o", "out", status=1).stderr
    assert "has 5 frames, the volume 8 slices" in said
    bands("a.tif", "--volume", "-o", "out")
    assert "for a volume" in multiseg("cut", "out", "--save", "outlines", status=2).stderr


def test_the_limit_and_the_budget_count_the_whole_stack():
    save_stack("a.tif")
    small = ("--max-megapixels", 0.001)
    bands("a.tif", *small, "-o", "slices")
    assert "24×20×8 is 0.00384 mega" in bands("a.tif", "--volume", *small, status=1).stderr
    bands("a.tif", "--volume", "-o", "out")
    assert "24×20×8" in multiseg("cut", "out", *small, status=1).stderr

    def budget(volume):
        recipe = Recipe.of(load_preset("swa"), "swa", ReadOptions(volume=volume))
        return [j.values for j in recipe.jobs(find_images(["a.tif"])[0], Request(()), Path())]

    assert budget(True) == [sum(budget(False))]


def test_a_volume_resumes_and_never_passes_for_a_slice():
    save_stack("in/a.tif")
    save("in/b.png")
    bands("in")
    assert "2 done, 0 already" in (first := bands("in", "--volume")).stderr
    assert first.stdout.strip().endswith("grey-bands-volume")
    assert "0 done, 2 already" in bands("in", "--volume").stderr
    changed = VOLUME.copy()
    changed[-1, -1, -1] = 9
    save_stack("in/a.tif", changed)
    assert "1 done, 1 already" in bands("in", "--volume").stderr
    bands("in/b.png", "-o", "out")
    bands("in/b.png", "--volume", "-o", "out")
    assert [path.name for path in Path("out/labels").iterdir()] == ["b.tif"]
    assert record("out", "b")["shape"] == [1, 12, 16]


@pytest.mark.parametrize("kinds", ["pyramid", "labels"])
def test_the_overlay_shows_a_sheet_of_slices_and_the_report_has_them_all(kinds):
    save_stack("a.tif")
    bands("a.tif", "--volume", "-k", 4, "--save", f"overlay-png,{kinds}", "-o", "out")
    sheet = iio.imread("out/overlay-png/a.png")
    assert sheet[..., 0].size > BOXES.size and np.ptp(sheet, axis=2).any()
    assert not multiseg("report", "out").stderr
    page = Path("out/index.html").read_text()
    assert '"sides": [8, 20, 24]' in page
    assert len(list(Path("out/report").rglob("*-0-0-0.js"))) == 8


def test_eval_scores_label_stacks_and_dumps():
    save_stack("a.tif")
    save_stack("truth/a.tif", np.where(LABELS == 2, 1, LABELS).astype(np.uint16))
    for kind in ("labels", "pyramid"):
        bands("a.tif", "--volume", "--set", "k=4", "--save", kind, "-o", kind)
        said = multiseg("eval", kind, "truth", "--objects").stdout
        assert re.search(r"0?\.750.* 4 +3\b", said), said
        said = multiseg("eval", kind, "truth", status=1).stderr
        assert "has 8 frames" in said and "unexpected" not in said
    save_stack("truth/a.tif", BOXES[:7])
    assert "size mismatch" in multiseg("eval", "labels", "truth", "--objects", status=1).stderr


def test_the_manual_s_commands_count_the_nuclei():
    volume, truth = nuclei(1, count=5)
    metadata = {"axes": "ZYX", "unit": "um", "spacing": 1.0}
    Path("stacks").mkdir()
    tifffile.imwrite("stacks/embryo.tif", volume, imagej=True, resolution=(2, 2), metadata=metadata)
    save_stack("truth/embryo.tif", truth.astype(np.uint16))
    page = (ROOT / "docs" / "volumes.md").read_text(encoding="utf-8")
    commands = re.findall(r"^multiseg (.*)$", page, re.MULTILINE)
    for command in commands:
        multiseg(*shlex.split(command, comments=True))
    [summary] = rows("nuclei/summary.csv")
    assert len(commands) >= 4 and summary["count"] == "5"
    [example], names = re.findall(r"```python\n(.*?)```", page, re.DOTALL), {}
    exec(example, names)
    np.testing.assert_array_equal(names["labels"], tifffile.imread("nuclei/labels/embryo.tif"))


@pytest.mark.skipif(not SHARED.is_dir(), reason="needs the embryos")
def test_embryos():
    multiseg("run", SHARED / "images", "--volume", "--preset", "swa-objects", "-o", "out")
    scores = json.loads(multiseg("eval", "out", SHARED / "truth", "--objects", "--json").stdout)
    assert scores["precision"] >= 0.8 and scores["count_error"] <= 0.05
