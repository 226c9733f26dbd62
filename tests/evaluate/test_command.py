"""``multiseg eval`` on small folders of every kind."""

import csv
import hashlib
import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import tifffile
from batch.harness import blocks, multiseg, run, save
from scipy.io import savemat

from multiseg_cli.cli.eval import KINDS
from multiseg_cli.evaluate.results import SUFFIXES
from multiseg_cli.evaluate.thinning import label_boundary, thin

KEYS = {"f_ods", "f_ois", "ap", "cover_ods", "cover_ois", "cover_best"}
KEYS |= {"pri_ods", "pri_ois", "vi_ods", "vi_ois"}
NAMES = ("a", "b.2", "c")


def picture(seed):
    return blocks(seed, cell=16)


def labels(seed):
    return (np.unique(picture(seed), return_inverse=True)[1] + 1).astype(np.uint8)


def save_cells(path, name, items):
    cells = np.empty((1, len(items)), object)
    for i, item in enumerate(items):
        cells[0, i] = item
    Path(path).parent.mkdir(exist_ok=True)
    savemat(path, {name: cells})


@pytest.fixture(autouse=True)
def folders(workspace):
    for seed, name in enumerate(NAMES):
        save(f"images/{name}.png", picture(seed))
        save(f"truth/{name}.png", labels(seed))
        save(f"theirs/{name}.png", labels(seed) // 4)


def figures(*arguments):
    return json.loads(multiseg("eval", "--json", *arguments).stdout)


def measures(*arguments):
    return {key: value for key, value in figures(*arguments).items() if key in KEYS}


def test_the_command_offers_every_kind():
    assert set(KINDS) == set(SUFFIXES)


def test_each_results_is_a_row_of_the_table_or_a_line_of_json():
    lines = multiseg("eval", "--json", "theirs", "truth", "truth").stdout.splitlines()
    theirs, perfect = map(json.loads, lines)
    assert theirs.keys() >= KEYS
    assert (perfect["f_ods"], perfect["cover_ods"], perfect["pri_ods"]) == (1, 1, 1)
    assert theirs["cover_ods"] == pytest.approx(1 / 3)
    _, first, second = multiseg("eval", "theirs", "truth", "truth").stdout.splitlines()
    assert first.split()[:4] == ["theirs", "labels", "3", f"{theirs['f_ods']:.3f}"]
    assert second.split()[:4] == ["truth", "labels", "3", "1.000"]


def test_an_output_folder_scores_the_same_by_each_of_its_kinds():
    run("images", "-o", "out", "--save", "pyramid,ucm2,boundaries,labels")
    assert figures("out", "truth")["kind"] == "pyramid"
    by_pyramid = measures("out", "truth")
    assert by_pyramid["f_ods"] == by_pyramid["cover_ods"] == 1
    assert measures("out", "truth", "-j1") == by_pyramid
    assert measures("out/pyramid", "truth") == by_pyramid
    assert measures("out", "truth", "--kind=ucm2") == pytest.approx(by_pyramid)
    assert measures("out/ucm2", "truth") == pytest.approx(by_pyramid)
    soft = figures("out/boundaries", "truth")
    assert (soft["kind"], soft["f_ods"], soft["cover_ods"]) == ("boundaries", 1, None)
    assert figures("out", "truth", "--kind=labels")["cover_ods"] == pytest.approx(4 / 12)
    assert "--kind can be" in multiseg("eval", "out", "truth", "--kind=segs", status=2).stderr


def test_a_k_way_folder_is_scored_from_its_labels_in_order_of_k():
    run("images", "-o", "out", "--set", "output=classes", "-k", "12,2,5")
    scored = figures("out", "truth")
    assert (scored["kind"], scored["cover_ods"], scored["cover_threshold"]) == ("labels", 1, 12)
    assert "no hierarchy" in multiseg("eval", "out/pyramid", "truth", status=1).stderr
    Path("out/labels-k5/c.png").unlink()
    assert "no c in labels-k5" in multiseg("eval", "out", "truth", status=1).stderr


def test_matlab_files_score_as_label_images_do():
    for seed, name in enumerate(NAMES):
        person = {"Segmentation": labels(seed), "Boundaries": thin(label_boundary(labels(seed)))}
        save_cells(f"people/{name}.mat", "groundTruth", [person, person])
        save_cells(f"segs/{name}.mat", "segs", [labels(seed) // 4 * 1.0])
    assert measures("segs", "people") == pytest.approx(measures("theirs", "truth"))
    assert "TRUTH comes last" in multiseg("eval", "people", "truth", status=1).stderr
    save_cells("segs/a.mat", "segs", [labels(0)] * 2)
    assert "a.mat: holds 2 segmentations" in multiseg("eval", "segs", "people", status=1).stderr


def test_labels_score_the_same_however_they_are_saved():
    expected = pytest.approx(measures("theirs", "truth"))
    colours = np.uint8([[0, 0, 0], [9, 200, 0], [255, 0, 255], [0, 0, 7]])
    for seed, name in enumerate(NAMES):
        save(f"coloured/{name}.PNG", colours[labels(seed) // 4])
        save(f"deep/sub/{name}.png", (labels(seed) // 4).astype(np.uint16) * 999 + 5)
    Path("deep/._a.png").write_bytes(b"a resource fork")
    Path("deep/notes.txt").write_text("not a result")
    assert measures("coloured", "truth") == expected
    assert measures("deep", "truth") == expected


def test_boundary_maps_score_the_same_at_any_depth():
    line = label_boundary(labels(0))
    save("8.png", line * np.uint8(128))
    save("16.png", line * np.uint16(128 * 257))
    tifffile.imwrite("float.tif", line * np.float32(128 / 255))
    scored = [measures(f, "truth/a.png", "--kind=boundaries") for f in ("16.png", "float.tif")]
    assert scored == [measures("8.png", "truth/a.png")] * 2
    assert scored[0]["f_ods"] == 1
    save("inverted.png", ~line * np.uint8(255))
    refusal = multiseg("eval", "inverted.png", "truth/a.png", "--kind=boundaries", status=1)
    assert "mostly bright" in refusal.stderr


def test_what_could_be_two_kinds_stops_and_names_the_option():
    save("mask.png", (labels(0) > 9) * np.uint8(255))
    savemat("both.mat", {"ucm2": np.zeros((97, 129)), "segs": 0})
    savemat("theirs/a.mat", {"ucm2": np.zeros((97, 129))})
    for results, truth, kind in (
        ("mask.png", "truth/a.png", "labels"),
        ("both.mat", "truth/a.png", "ucm2"),
        ("theirs", "truth", "labels"),
    ):
        assert "--kind" in multiseg("eval", results, truth, status=2).stderr
        assert figures(results, truth, "--kind", kind)["kind"] == kind


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda: Path("theirs/c.png").unlink(), "truth/c.png: no result"),
        (lambda: save("theirs/d.png", labels(0)), "theirs/d.png: there is no truth"),
        (lambda: save("theirs/c.png", labels(0).T), "theirs/c.png: size mismatch"),
        (lambda: Path("theirs/c.png").write_bytes(b""), "theirs/c.png: the file is empty"),
        (lambda: save("theirs/c.tif", labels(0)), "theirs/c.tif stand for c"),
    ],
)
def test_a_bad_pair_is_named_and_its_row_gets_no_figures(spoil, message):
    spoil()
    result = multiseg("eval", "--json", "theirs", "truth", "truth", status=1)
    assert message in result.stderr
    assert json.loads(result.stdout)["results"] == "truth"


def test_damaged_truth_is_named():
    for name in NAMES:
        Path(f"truth/{name}.png").unlink()
    Path("truth/a.mat").write_bytes(b"MATLAB 5.0 MAT-file, cut short")
    savemat("truth/b.2.mat", {"groundTruth": labels(0)})
    savemat("truth/c.mat", {"other": 1})
    lines = multiseg("eval", "theirs", "truth", status=1).stderr.splitlines()
    assert [line.split(": ")[1] for line in lines[:3]] == [f"truth/{name}.mat" for name in NAMES]


def test_a_subset_is_scored_on_request_and_said_to_be_one():
    Path("theirs/c.png").unlink()
    result = multiseg("eval", "--json", "--subset", "theirs", "truth")
    assert json.loads(result.stdout)["images"] == 2
    assert "2 of the truth's 3 images" in result.stderr


def test_sub_folders_tell_namesakes_apart():
    for folder in ("mine", "drawn"):
        save(f"{folder}/x/a.png", labels(0) // 4)
        save(f"{folder}/y/a.png", labels(1) // 4)
    scored = figures("mine", "drawn")
    assert (scored["images"], scored["cover_ods"]) == (2, 1)


def test_names_stay_text_in_the_csv_and_the_plot():
    for folder in ("theirs", "truth"):
        Path(folder, "a.png").rename(Path(folder, '=1+1,"x".png'))
    name = r"_$\frac$"
    Path("theirs").rename(name)
    multiseg("eval", name, "truth", "--csv", "new/images.csv", "--plot", "curve.svg")
    lines = list(csv.DictReader(Path("new/images.csv").read_text().splitlines()))
    assert [line["image"] for line in lines] == ['\'=1+1,"x"', "b.2", "c"]
    assert [float(line["cover"]) for line in lines] == pytest.approx([1 / 3] * 3, abs=1e-6)
    assert name in Path("curve.svg").read_text()


def test_a_bad_plot_is_refused_before_any_work():
    before = Path("truth/a.png").read_bytes()
    for plot in ("curve.docx", "truth/a.png"):
        assert not multiseg("eval", "theirs", "truth", "--plot", plot, status=2).stdout
    assert Path("truth/a.png").read_bytes() == before


def test_scoring_images_that_the_weights_were_fitted_on_is_pointed_out():
    digests = [hashlib.sha256(Path(f"images/{n}.png").read_bytes()).hexdigest() for n in NAMES[:2]]
    np.savez("seen.npz", fitted_on=digests)
    np.savez("unseen.npz", fitted_on=["0" * 64])
    for name in ("seen", "unseen"):
        run("images", "-o", name, "--set", f"cue.weights={name}.npz")
    for results in ("seen", "seen/labels"):
        assert "fitted on 2 of these 3 images" in multiseg("eval", results, "truth").stderr
    assert "fitted" not in multiseg("eval", "unseen", "truth").stderr
    shutil.copy("unseen.npz", "seen.npz")
    assert "cannot tell whether" in multiseg("eval", "seen", "truth").stderr


def test_a_folder_of_mixed_settings_is_pointed_out():
    run("images", "-o", "out")
    run("images/a.png", "-o", "out", "--set", "bands=3")
    assert "2 different sets of parameters" in multiseg("eval", "out", "truth").stderr
