import imageio.v3 as imageio
import numpy as np
import pytest
from click.testing import CliRunner
from scenes import to_bytes

from multiseg_cli import segment
from multiseg_cli.cli import main
from multiseg_cli.engines.swa.learned.weights import load_weights
from multiseg_cli.files.read.digests import file_digest
from multiseg_cli.fit.scenes.__main__ import command as draw_scenes

pytest.importorskip("torch")
from multiseg_cli.fit import teach, training
from multiseg_cli.fit.edges import loss as edge_loss
from multiseg_cli.fit.edges.lessons import read_lesson

QUICK = ("--steps", 6, "--views", 4, "-j", 1)


def fit(*arguments, status=0):
    result = CliRunner().invoke(main, ["fit", "images", "truth", *map(str, arguments)])
    assert result.exit_code == status, result.output
    return result


@pytest.fixture(autouse=True)
def labelled_images(tmp_path, monkeypatch):
    """Faint discs are the objects, and the bold bars across them are to be ignored."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(edge_loss, "CROP", 64)
    rng, (y, x) = np.random.default_rng(0), np.mgrid[:96, :96]
    for kind in ("images", "truth"):
        (tmp_path / kind).mkdir()
    for number in range(10):
        disc = np.hypot(y - rng.uniform(35, 60), x - rng.uniform(35, 60)) < 26
        bars = (x + rng.integers(48)) % 48 < 20
        picture = to_bytes(rng.normal(0.2 + 0.12 * disc + 0.5 * bars, 0.01))
        imageio.imwrite(f"images/{number}.png", picture)
        imageio.imwrite(f"truth/{number}.png", disc.astype(np.uint8))


def test_fitting_improves_the_held_out_score(tmp_path):
    result = fit("-o", "mine/discs.yaml", "--steps", 200, "--views", 60, "-j", 1)
    line = next(line for line in result.stdout.splitlines() if line.startswith("covering"))
    before, after = map(float, line.split()[-2:])
    assert after > before + 0.15
    assert segment(imageio.imread("images/0.png"), "mine/discs.yaml").cut(2).max() == 2
    seen = load_weights(tmp_path / "mine/discs.npz").fitted_on
    assert sum(file_digest(path) in seen for path in (tmp_path / "images").iterdir()) == 8


def test_an_interrupted_fit_resumes_to_the_same_weights(tmp_path, monkeypatch):
    fit("-o", "whole", "--scratch", *QUICK)
    loss, calls = edge_loss.label_loss, []

    def failing_once(*arguments):
        calls.append(None)
        if len(calls) == 5:
            raise OSError("power cut")
        return loss(*arguments)

    monkeypatch.setattr(training, "CHECKPOINT_EVERY", 2)
    monkeypatch.setattr(edge_loss, "label_loss", failing_once)
    fit("-o", "parts", "--scratch", *QUICK, status=1)
    fit("-o", "parts", "--scratch", *QUICK)
    assert len(calls) == 7
    for name, array in np.load("whole.npz").items():
        np.testing.assert_array_equal(np.load("parts.npz")[name], array)
    assert not list(tmp_path.glob("*.checkpoint"))


def test_a_pupil_learns_from_lessons_and_inherits_what_its_teacher_saw(tmp_path):
    arguments = ["images", "lessons", "--teacher", "swa-best"]
    assert CliRunner().invoke(teach.main, arguments).exit_code == 0
    lesson = read_lesson(tmp_path / "lessons/0.lesson")
    assert lesson.shares.shape == (2, 96, 96) and 0.1 < lesson.shares[0].max() <= 1
    counts = lesson.cuts.max(axis=(1, 2)).tolist()
    assert counts == sorted(counts, reverse=True) and counts[0] > 1

    command = ["fit", "images", "lessons", "-o", "pupil", "--scratch", "--steps", "200"]
    result = CliRunner().invoke(main, [*command, "--views", "30", "-j", "1"])
    assert result.exit_code == 0, result.output
    assert float(result.stdout.splitlines()[1].split()[-1]) > 0.7  # F, against the teacher's cuts
    assert set(lesson.fitted_on) < set(load_weights(tmp_path / "pupil.npz").fitted_on)

    (tmp_path / "lessons/3.lesson").write_bytes(b"PK")
    assert "3.lesson: not a lesson" in CliRunner().invoke(main, [*command, "--overwrite"]).stderr


def test_bad_input_is_named_before_any_training(tmp_path):
    assert "no fitted parts" in fit("-o", "p", "--from", "swa-classic", status=2).stderr
    assert "ResNet-18" in fit("-o", "p", "--backbone", "images/0.png", status=2).stderr
    imageio.imwrite("truth/3.png", np.zeros((5, 5), np.uint8))
    assert "3.png is (5, 5)" in fit("-o", "p", status=1).stderr
    (tmp_path / "truth/3.png").unlink()
    assert "no labels for 1 images: 3" in fit("-o", "p", status=1).stderr
    (tmp_path / "p.npz").write_text("earlier weights")
    assert "--overwrite" in fit("-o", "p", status=2).stderr


def test_drawn_scenes_are_seeded_and_labelled(tmp_path):
    for folder in "ab":
        arguments = [folder, "--count", "12", "--objects", "0.5"]
        assert CliRunner().invoke(draw_scenes, arguments).exit_code == 0
    paths = sorted((tmp_path / "a/images").iterdir())
    assert len({path.read_bytes() for path in paths}) == 12
    for path in paths:
        assert path.read_bytes() == (tmp_path / "b/images" / path.name).read_bytes()
        truth = imageio.imread(tmp_path / "a/truth" / path.name)
        assert (truth.shape, truth.min()) == (imageio.imread(path).shape[:2], 1)
