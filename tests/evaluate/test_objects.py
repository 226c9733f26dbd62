import json

import imageio.v3 as imageio
import numpy as np
import pytest
from click.testing import CliRunner
from scipy.optimize import linear_sum_assignment

from multiseg_cli.cli import main
from multiseg_cli.evaluate.objects import score_objects


def plain_precision(labels, truth, least):
    found, true = ([a == n for n in np.unique(a) if n] for a in (labels, truth))
    good = np.array([[(f & t).sum() / (f | t).sum() >= least for t in true] for f in found])
    hits = good[linear_sum_assignment(good, maximize=True)].sum()
    return hits / (len(found) + len(true) - hits)


@pytest.mark.parametrize("seed", range(6))
def test_the_measures_match_an_optimal_assignment(seed):
    rng = np.random.default_rng(seed)
    truth = (3 * rng.integers(0, 30, (6, 6))).repeat(8, axis=0).repeat(8, axis=1)
    labels = np.roll(truth, seed % 3, axis=0) + (rng.random(truth.shape) < 0.04 * seed)
    scores = score_objects(labels, truth)
    plain = [plain_precision(labels, truth, least / 20) for least in range(10, 20)]
    assert (scores.precision, scores.mean_precision) == pytest.approx((plain[0], np.mean(plain)))
    assert scores.f1 == pytest.approx(2 * plain[0] / (1 + plain[0]))


def test_two_exact_halves_match_once():
    scores = score_objects(np.array([[1, 1, 2, 2]]), np.array([[7, 7, 7, 7]]))
    assert (scores.precision, scores.count_error) == (0.5, 1)


def test_a_blank_picture_is_right_only_if_nothing_is_found():
    blank = np.zeros((4, 4), int)
    assert (score_objects(blank, blank).precision, score_objects(blank + 1, blank).precision) == (
        1,
        0,
    )


def test_the_command_scores_label_images_against_masks(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    truth = np.kron(np.arange(1, 5, dtype=np.uint8).reshape(2, 2), np.pad(np.ones((6, 6), "u1"), 2))
    for name, labels in {"a": truth, "b": truth * (truth > 1), "c": truth * (truth > 2)}.items():
        for folder, array in ("found", labels), ("truth", np.uint8(255) * (truth > 0)):
            (tmp_path / folder).mkdir(exist_ok=True)
            imageio.imwrite(f"{folder}/{name}.png", array)

    def run(*more):
        return CliRunner().invoke(main, ["eval", "found", "truth", "--objects", *more])

    figures = json.loads(run("--json", "--csv", "each.csv").stdout)
    assert [figures[key] for key in ("precision", "count_error", "found", "true")] == [
        0.75,
        0.25,
        9,
        12,
    ]
    assert (tmp_path / "each.csv").read_text().splitlines()[3] == "found,c,0.5,0.5,0.666667,0.5,2,4"
    assert run().stdout.splitlines()[1].split()[3:] == [
        "0.750",
        "0.750",
        "0.841",
        "0.250",
        "9",
        "12",
    ]
    assert run("--plot", "p.png").exit_code == 2
    imageio.imwrite("found/b.png", truth[:9])
    assert "b.png: size mismatch" in run().stderr
