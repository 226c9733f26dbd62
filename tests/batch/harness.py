"""Run the real command, in this process or another, with the plug-in engines installed."""

import json
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import imageio.v3 as iio
import numpy as np
import pytest
from click.testing import CliRunner

from multiseg_cli.cli import main

PLUGIN = Path(__file__).parent / "plugin"
MULTISEG = [sys.executable, "-m", "multiseg_cli"]
RUN = ("run", "--preset", "trial.yaml")


@pytest.fixture(autouse=True)
def workspace(tmp_path, monkeypatch):
    """An empty working folder that holds trial.yaml."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(PLUGIN)
    monkeypatch.setenv("PYTHONPATH", str(PLUGIN), prepend=os.pathsep)
    monkeypatch.setenv("TRIAL_LOG", str(tmp_path / "calls.log"))
    shutil.copy(PLUGIN / "trial.yaml", tmp_path)


def multiseg(*arguments, status=0, stdin=None):
    result = CliRunner().invoke(main, list(map(str, arguments)), stdin, catch_exceptions=False)
    assert result.exit_code == status, result.output
    assert "Traceback" not in result.output
    return result


def run(*arguments, **options):
    return multiseg(*RUN, *arguments, **options)


def start(*arguments, **environment):
    return subprocess.Popen(
        [*MULTISEG, *map(str, arguments)],
        env=os.environ | environment,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    )


def wait_until(condition):
    deadline = time.monotonic() + 180
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)


def engine_calls():
    """The process that made each call of the trial engine."""
    log = Path("calls.log")
    return log.read_text().split() if log.exists() else []


def blocks(seed=0, cell=4):
    """Twelve flat blocks of different greys."""
    greys = np.random.default_rng(seed).permutation(np.linspace(0, 255, 12).astype(np.uint8))
    return np.kron(greys.reshape(3, 4), np.ones((cell, cell), np.uint8))


def save(path, pixels=None, seed=0):
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    iio.imwrite(path, blocks(seed) if pixels is None else pixels)
    return path


def save_many(folder, count):
    return [save(f"{folder}/{seed % 3}/{seed:04}.png", seed=seed) for seed in range(count)]


def files(folder):
    """What a user sees in a folder: each file's bytes by its path."""
    paths = (path.relative_to(folder) for path in Path(folder).rglob("*") if path.is_file())
    return {str(p): Path(folder, p).read_bytes() for p in paths if p.parts[0] != ".multiseg"}


def record(folder, stem):
    return json.loads(Path(folder, "records", f"{stem}.json").read_text())
