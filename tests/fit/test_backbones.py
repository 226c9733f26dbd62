"""`swa-max`: its backbones come from the hub or a folder, and nothing else needs them."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from batch.harness import multiseg, save, start, workspace  # noqa: F401
from scenes import covering, patchwork

from multiseg_cli import segment
from multiseg_cli.engines.swa.learned.backbone_files import FOLDER_VARIABLE, NAMES, find_backbones
from multiseg_cli.engines.swa.learned.weights import load_weights
from multiseg_cli.errors import UsageError

RUN_MAX = "run", "--preset", "swa-max", "a.png", "-o", "out"


@pytest.fixture
def backbones():
    pytest.importorskip("transformers")
    return find_backbones()


def only_line(**environment):
    """What a new process says as it stops, before any work."""
    save("a.png")
    process = start(*RUN_MAX, **environment)
    (line,) = process.communicate()[1].splitlines()
    assert process.returncode == 2 and not Path("out").exists()
    return line


@pytest.mark.parametrize("shape", [(150, 210), (33, 400), (3, 5)])
def test_it_finds_drawn_regions(backbones, shape):
    picture, truth = patchwork(2, (150, 400))
    kept = np.s_[: shape[0], : shape[1]]
    labels = segment(picture[kept], "swa-max").cut(len(np.unique(truth[kept])))
    assert covering(labels, truth[kept]) > 0.9


def test_a_folder_serves_in_place_of_the_hub(backbones, tmp_path, monkeypatch):
    monkeypatch.setenv(FOLDER_VARIABLE, str(tmp_path))
    with pytest.raises(UsageError, match=r"sam2\.1-hiera-tiny must hold config\.json"):
        find_backbones()
    links = [tmp_path / name.partition("/")[2] for name in NAMES]
    for link, folder in zip(links, backbones, strict=True):
        link.symlink_to(folder)
    assert find_backbones() == links


def test_a_folder_with_another_model_is_refused(backbones, tmp_path):
    for name in NAMES:
        (tmp_path / name.partition("/")[2]).symlink_to(backbones[1])
    assert "sam2.1-hiera-tiny: cannot use" in only_line(**{FOLDER_VARIABLE: str(tmp_path)})


def test_without_the_network_it_says_what_to_do(tmp_path):
    pytest.importorskip("transformers")
    assert FOLDER_VARIABLE in only_line(HF_HUB_OFFLINE="1", HF_HUB_CACHE=str(tmp_path / "empty"))


def test_without_the_extra_it_says_what_to_do(monkeypatch):
    monkeypatch.setitem(sys.modules, "transformers", None)
    save("a.png")
    assert 'pip install ".[max]"' in multiseg(*RUN_MAX, status=2).stderr
    assert not Path("out").exists()
    with pytest.raises(UsageError, match=r"\.\[max\]"):
        segment(np.eye(20), "swa-max")


def test_no_other_preset_imports_pytorch():
    program = """if True:
        import sys, numpy, multiseg_cli, multiseg_cli.presets as presets
        for name in set(presets.preset_names()) - {"swa-max"}:
            multiseg_cli.segment(numpy.eye(40), name).cut()
        print(*sys.modules)"""
    modules = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert "numba" in modules and not {"torch", "transformers", "huggingface_hub"} & set(modules)


def test_the_head_can_be_fitted(backbones, monkeypatch):
    from multiseg_cli.fit.edges import head_loss

    monkeypatch.setattr(head_loss, "CROP", 64)
    for folder in "images", "truth":
        Path(folder).mkdir()
    picture, truth = patchwork(0, (64, 64))
    save("images/a.png", picture), save("truth/a.png", truth.astype(np.uint8))
    multiseg(
        "fit", "images", "truth", "--from", "swa-max", "-o", "mine", "--steps", 3, "--views", 2
    )
    assert load_weights(Path("mine.npz")).network.needs_backbones
    assert covering(segment(picture, "mine.yaml").cut(int(truth.max())), truth) > 0.8
