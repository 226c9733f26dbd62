"""Fitting the picker: its simulated users, its labeller of subjects, and the command."""

import sys

import imageio.v3 as imageio
import numpy as np
import pytest
from click.testing import CliRunner
from scenes import best_iou, patchwork, to_bytes
from skimage import data

from multiseg_cli import segment
from multiseg_cli.fit import teach
from multiseg_cli.fit.picker.__main__ import command as fit_command
from multiseg_cli.fit.picker.episodes import Episode
from multiseg_cli.fit.picker.scenes import Scene, with_shadow
from multiseg_cli.fit.picker.users import as_targets, draw_strokes
from multiseg_cli.image import Image
from multiseg_cli.regions.picking import Picker
from multiseg_cli.regions.picking.network import shipped_layers
from multiseg_cli.regions.picking.tree import AREA


@pytest.mark.parametrize("seed", range(30))
def test_strokes_keep_to_their_side(seed):
    rng = np.random.default_rng(seed)
    mask = patchwork(seed, rng.integers(20, 70, 2))[1] == 1 + seed % 3
    mask[0, 0], mask[-1, -1] = True, False
    inside, around = draw_strokes(mask, rng)
    assert inside.any() and not (inside & ~mask).any() and not (around & mask).any()


def test_a_brush_never_marks_a_leaf_against_the_object():
    picture, truth = patchwork(1, (200, 260))
    result = segment(picture)
    scene = Scene(result.hierarchy.leaves, result.picker.tree, list(as_targets(truth)))
    for seed in range(20):
        episode = Episode(scene, "strokes", np.random.default_rng(seed))
        shares = episode.inside / np.maximum(scene.tree.leaves[:, AREA], 1)
        assert episode.hints.wanted.any() and shares[episode.hints.wanted].min() > 0
        assert shares[episode.hints.unwanted].max(initial=0) <= 0.5


def test_the_command_fits_weights_that_pick(tmp_path):
    pytest.importorskip("torch")
    images, truths, wholes = folders = [tmp_path / name for name in ("images", "truth", "wholes")]
    for seed in range(4):
        picture, truth = patchwork(seed, (90, 120))
        contents = to_bytes(picture), truth.astype(np.uint8), (truth == 2).astype(np.uint8)
        for folder, content in zip(folders, contents, strict=True):
            folder.mkdir(exist_ok=True)
            imageio.imwrite(folder / f"{seed}.png", content)
    words = images, truths, "--subjects", images, wholes, "--leave-out", "3", "--steps", 50
    done = CliRunner().invoke(fit_command, [*map(str, words), "-o", str(tmp_path / "new.npz")])
    assert done.exit_code == 0 and "9 views of regions and 12 of subjects" in done.output

    with np.load(tmp_path / "new.npz") as file:
        layers = [file[name].astype(float) for name in file.files]
    assert [layer.shape for layer in layers] == [layer.shape for layer in shipped_layers()]
    result, seeds = segment(picture), np.zeros(truth.shape, int)
    seeds[5::10, 5::10] = np.where(truth == 2, 1, 2)[5::10, 5::10]
    picked = Picker(result.hierarchy, result.colours(), layers).pick(seeds)
    assert best_iou(picked, truth == 2) > 0.9


def test_a_shadow_darkens_the_ground_alone():
    mask = np.hypot(*np.mgrid[-50:50, -60:60]) < 20
    image = Image(np.full((3, *mask.shape), 0.6, np.float32), np.ones_like(mask), is_colour=True)
    for seed in range(6):
        shaded = with_shadow(image, mask, np.random.default_rng(seed)).channels
        assert np.all(shaded[:, mask] == image.channels[:, mask])
        assert shaded.max() == image.channels.max() and shaded.min() < 0.5


@pytest.mark.parametrize("command", [fit_command, teach.main])
def test_without_pytorch_it_says_what_to_do(command, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    output = ["-o", str(tmp_path / "new.npz")] * (command is fit_command)
    done = CliRunner().invoke(command, [str(tmp_path), str(tmp_path), *output])
    assert done.exit_code == 1 and "pip install" in done.output


def test_the_subject_of_a_photo_is_outlined_whole(tmp_path):
    pytest.importorskip("transformers")
    horse = np.pad(~data.horse(), 80)
    grass = np.resize(data.grass(), horse.shape)[..., None] / 255 * [0.3, 0.6, 0.2] + 0.2
    picture = to_bytes(np.where(horse[..., None], [0.35, 0.2, 0.1], grass))
    imageio.imwrite(tmp_path / "horse.png", picture)
    CliRunner().invoke(teach.main, ["--subjects", str(tmp_path), str(tmp_path / "out")])
    assert best_iou(imageio.imread(tmp_path / "out/horse.png"), horse) > 0.85
