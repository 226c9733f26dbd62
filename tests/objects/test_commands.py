"""Objects through the commands: run, cut, eval and fit."""

import csv
import json
import shutil
from pathlib import Path

import imageio.v3 as imageio
import numpy as np
import pytest
from click.testing import CliRunner
from scenes import discs, to_bytes

from multiseg_cli import segment
from multiseg_cli.cli import main
from multiseg_cli.engines.swa.learned.weights import load_weights

RELEASED = Path(__file__).parent / "fitted-by-0.1.0"


def multiseg(line, status=0):
    result = CliRunner().invoke(main, line.split())
    assert result.exit_code == status, result.output
    return result


@pytest.fixture(autouse=True)
def truth(tmp_path, monkeypatch):
    """Sixteen discs in a picture, of which the frame cuts the last four."""
    monkeypatch.chdir(tmp_path)
    picture, labels = (array[:-20] for array in discs(0, radius=12, jitter=0))
    for folder, array in ("images", to_bytes(0.2 + 0.6 * picture)), ("truth", labels.astype("u1")):
        (tmp_path / folder).mkdir()
        imageio.imwrite(f"{folder}/a.png", array)
    return labels


def test_every_output_holds_objects_only(truth):
    multiseg("run --preset swa-objects images -o out --save labels,overlay-png,regions,outlines")
    labels = imageio.imread("out/labels/a.png")
    assert labels.max() == 16
    assert np.mean((labels > 0) == (truth > 0)) > 0.98
    assert len(list(csv.DictReader(Path("out/regions.csv").read_text().splitlines()))) == 16
    assert len(json.loads(Path("out/outlines/a.geojson").read_text())["features"]) == 16
    ground = imageio.imread("out/overlay-png/a.png")[:4].astype(int)
    assert np.ptp(ground, axis=2).max() == 0 < ground.mean()
    assert json.loads(multiseg("eval out truth --objects --json").stdout)["precision"] == 1


@pytest.mark.parametrize(
    ("options", "count"),
    [("", 16), ("--exclude-edges", 12), ("--min-size 390", 12), ("--max-size 390", 4), ("-k 9", 9)],
)
def test_cut_gives_what_run_would(options, count):
    multiseg("run --preset swa-objects images -o out")
    multiseg(f"run --preset swa-objects images -o ran {options}")
    multiseg(f"cut out -o cut {options}")
    labels = imageio.imread("cut/labels/a.png")
    assert labels.max() == count
    np.testing.assert_array_equal(labels, imageio.imread("ran/labels/a.png"))


def test_changed_limits_are_not_taken_as_done():
    multiseg("run --preset swa-objects images -o out")
    multiseg("run --preset swa-objects images -o out --exclude-edges")
    assert imageio.imread("out/labels/a.png").max() == 12


def test_a_blank_field_is_not_called_masked():
    imageio.imwrite("blank.png", np.full((60, 80), 90, np.uint8))
    assert "masked" not in multiseg("run --preset swa-objects blank.png -o out").stderr
    assert not imageio.imread("out/labels/blank.png").any()
    multiseg("report out")


def test_diameter_is_recorded_or_else_named_as_idle():
    multiseg("run --preset swa-objects --diameter 12 images -o out")
    assert json.loads(Path("out/records/a.json").read_text())["facts"]["working_scale"] > 1.5
    assert "swa-objects" in multiseg("run --diameter 12 images -o photo").stderr
    assert "swa-objects" in multiseg("run --preset swa-classic --diameter 12 images", 2).stderr
    assert "--max-size" in multiseg("run --min-size 9 --max-size 8 images", 2).stderr


def test_weights_fitted_by_the_first_release_give_its_regions(tmp_path):
    """`labels.png` is what that release made of `picture.png` with them."""
    shutil.copytree(RELEASED, tmp_path / "old")
    result = segment(imageio.imread("old/picture.png"), "old/mine.yaml")
    assert not result.has_objects
    assert np.mean(result.cut() == imageio.imread("old/labels.png")) > 0.999


def test_fitting_teaches_which_things_are_objects(tmp_path):
    """Only the dim discs are wanted, while the shipped weights count the bright ones too."""
    pytest.importorskip("torch")
    for seed, name in enumerate("abcd"):
        picture, labels = discs(seed, noise=0)
        wanted = np.random.default_rng(seed).random(17)[labels] < 0.5
        picture = np.random.default_rng(seed).normal(
            0.1 + picture * np.where(wanted, 0.25, 0.8), 0.02
        )
        imageio.imwrite(f"images/{name}.png", to_bytes(picture))
        imageio.imwrite(f"truth/{name}.png", (labels * wanted).astype(np.uint8))
    output = multiseg(
        "fit images truth --from swa-objects -o dim --steps 250 --views 30 -j 1"
    ).stdout
    line = next(line for line in output.splitlines() if line.startswith("precision"))
    before, after = map(float, line.split()[-2:])
    assert after > before + 0.2
    assert load_weights(tmp_path / "dim.npz").judge
