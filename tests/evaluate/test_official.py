"""The command against the official benchmark's own output. Skipped without the data."""

import csv
import json
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner

from multiseg_cli.cli import main
from multiseg_cli.evaluate import Truth, read_truth, summarise
from multiseg_cli.evaluate.loading import score_files

SHARED = Path(__file__).resolve().parents[2].parent / "shared"
EXAMPLE = SHARED / "bsds-bench"
EXAMPLES = [("ucm2", "test_1", "ucm2"), ("png", "test_2", "boundaries"), ("segs", "test_4", "segs")]
BOUNDARY, REGION = 0.002, 1e-5

pytestmark = pytest.mark.skipif(not EXAMPLE.is_dir(), reason="needs the BSDS data in ../shared")


def figures_of(*arguments):
    result = CliRunner().invoke(main, ["eval", "--json", *map(str, arguments)])
    assert result.exit_code == 0, result.output
    return json.loads(result.stdout)


def assert_close(figures, keys, expected, tolerance):
    actual = [figures[key] for key in keys.split()]
    np.testing.assert_allclose(np.float64(actual), expected, rtol=0, atol=tolerance)


@pytest.mark.parametrize(("results", "expected", "kind"), EXAMPLES)
def test_the_official_examples(results, expected, kind, tmp_path):
    def official(name):
        return np.loadtxt(EXAMPLE / expected / f"eval_{name}.txt").T

    table = tmp_path / "images.csv"
    figures = figures_of(
        EXAMPLE / results, EXAMPLE / "groundTruth", "--thresholds=5", "--csv", table
    )
    lines = list(csv.DictReader(table.read_text().splitlines()))
    images = {key: [line[key] for line in lines] for key in lines[0]}
    assert figures["kind"] == kind

    keys = "f_threshold recall_ods precision_ods f_ods f_ois ap"
    assert_close(figures, keys, official("bdry")[[0, 1, 2, 3, 6, 7]], BOUNDARY)
    assert_close(images, "f", official("bdry_img")[4:], BOUNDARY)
    if kind == "boundaries":
        assert figures["cover_ods"] is None
        return
    keys = "cover_threshold cover_ods cover_ois cover_best"
    assert_close(figures, keys, official("cover"), REGION)
    keys = "pri_threshold pri_ods pri_ois vi_threshold vi_ods vi_ois"
    assert_close(figures, keys, official("RI_VOI"), REGION)
    assert_close(images, "cover_threshold cover", official("cover_img")[1:3], REGION)


@pytest.mark.parametrize(("results", "expected", "kind"), EXAMPLES)
def test_the_official_curves(results, expected, kind):
    files = (EXAMPLE / results).iterdir()
    summary = summarise(
        [score_files(kind, [file], EXAMPLE / f"groundTruth/{file.stem}.mat", 5) for file in files]
    )
    official = np.loadtxt(EXAMPLE / expected / "eval_bdry_thr.txt").T
    assert_close(vars(summary), "recall precision", official[1:3], BOUNDARY)


def test_boundaries_drawn_from_labels_are_those_of_the_data_set():
    truth = read_truth(EXAMPLE / "groundTruth/2018.mat")
    np.testing.assert_array_equal(
        Truth.from_labels(truth.segmentations).boundaries, truth.boundaries
    )


def test_the_published_results_of_gpb():
    figures = figures_of(SHARED / "bsds500/gpb-ucm2/val", SHARED / "bsds500/groundTruth/val")
    assert figures["images"] == 100
    assert_close(figures, "f_ods cover_ods pri_ods vi_ods", [0.711, 0.588, 0.808, 1.655], 0.003)
