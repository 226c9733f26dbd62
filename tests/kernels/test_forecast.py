"""Run this file as a program to record the forecast again."""

import json
import subprocess
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

import numba
import numpy as np
import PIL.Image
import pytest

from multiseg_cli.engines.swa.graph import Sparse, add_distances
from multiseg_cli.kernels import forecast
from multiseg_cli.kernels.forecast import FORECAST, Call, calls_with
from multiseg_cli.presets import preset_names

SAMPLES = Path(__file__).parents[2] / "sample_images"
# Counting needs its own picture, and the kernels of swa-max are among those of swa-best.
PRESETS = [name for name in preset_names() if name not in ("swa-objects", "swa-max")]
# By the name that the command looks itself up under. Those with a comma are found by their kernels.
COMMANDS = {
    "run": "run small.jpg -o out; cut -k 5 out -o cut; report out",  # These add little.
    "run, larger": "run photo.jpg",
    "run, tiled": "run large.jpg",
    **{f"run {name}": f"run --preset {name} small.jpg" for name in PRESETS},
    "run swa-objects": "run --preset swa-objects nuclei.png -o counted",
    "cut": "cut -k 6 out -o recut",
    "report": "report counted",
    "pick": "pick --point 240,160 small.jpg",
    "eval": "eval out cut/labels",
    "eval objects": "eval --objects counted counted/labels",
}
WATCH = """
import gc, json, sys
from multiseg_cli.cli import main
from multiseg_cli.kernels import forecast
forecast._forecast = list  # Or what was foreseen would count as called.
try:
    main(sys.argv[1:])
finally:
    gc.unfreeze()
    kernels = [each for each in gc.get_objects() if type(each) is forecast.Kernel]
    calls = [forecast.Call(k, types) for k in kernels for types in k.overloads]
    print(json.dumps([call.describe() for call in calls]))
"""


def record(folder):
    photo = PIL.Image.open(SAMPLES / "coffee.jpg")
    photo.save(folder / "photo.jpg")
    photo.resize((1500, 1000)).save(folder / "large.jpg")
    photo.resize((481, 321)).save(folder / "small.jpg")
    PIL.Image.open(SAMPLES / "nuclei.png").save(folder / "nuclei.png")
    users = defaultdict(list)
    for name, commands in COMMANDS.items():
        calls = set()
        for words in map(str.split, commands.split(";")):
            printed = subprocess.check_output([sys.executable, "-c", WATCH, *words], cwd=folder)
            calls.update(map(json.dumps, json.loads(printed.splitlines()[-1])))
        for call in calls:
            users[call].append(name)
    return [[users[call], json.loads(call)] for call in sorted(users)]


def test_the_forecast_is_what_the_commands_call(tmp_path):
    recorded = json.loads(FORECAST.read_text())
    assert record(tmp_path) == recorded, f"run: python {Path(__file__)}"


def test_every_call_in_the_forecast_can_be_made():
    for _, described in json.loads(FORECAST.read_text()):
        assert Call.of(described).describe() == described


@pytest.mark.parametrize(
    "value",
    [
        *(None, True, 1, 0.5, np.float32(1), (1, 2), (1, 0.5, ())),
        *(np.zeros(2, bool), np.zeros((2, 3)).T, np.zeros(9)[::2], np.frombuffer(b"12", np.uint8)),
        Sparse(np.zeros(1, np.int32), np.zeros(1, np.int32), np.zeros(1, np.float32)),
    ],
)
def test_types_come_back_from_their_description(value):
    call = Call(add_distances, (numba.typeof(value),))
    assert Call.of(json.loads(json.dumps(call.describe()))) == call


def test_a_command_foresees_its_own_calls_and_any_other_what_is_certain(monkeypatch):
    shared, own, common, unlisted = (Call(add_distances, (numba.int8,) * n) for n in range(4))
    listed = [(["a", "b"], shared), (["a"], own), (["a", "b", "c"], common)]
    rows = [(users, call.describe()) for users, call in listed]
    rows += [(["a"], [stale]) for stale in ("json:renamed", "json:dumps", "no_such_module:kernel")]
    monkeypatch.setattr(forecast, "_forecast", lambda: rows)
    assert calls_with(shared, "a") == [shared, own, common]
    assert calls_with(shared, "b") == calls_with(shared, "other") == [shared, common]
    assert calls_with(unlisted, "a") == [unlisted]


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        FORECAST.write_text("[\n" + ",\n".join(map(json.dumps, record(Path(scratch)))) + "\n]\n")
