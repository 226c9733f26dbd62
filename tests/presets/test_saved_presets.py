"""Presets that release 0.1.0 printed, and the parameters in its dumps, load whole."""

import dataclasses
import json
from pathlib import Path
from typing import Annotated

import numpy as np
import pytest
import yaml
from scenes import covering, patchwork

from multiseg_cli import segment
from multiseg_cli.engines import load_engine
from multiseg_cli.errors import UsageError
from multiseg_cli.presets import load_preset
from multiseg_cli.presets import preset as preset_module
from multiseg_cli.presets.preset import FILE_KEYS, restore_preset
from multiseg_cli.schema import Added, Between, Weight

SAVED = Path(__file__).parent / "saved-by-0.1.0"
IN_DUMPS = json.loads((SAVED / "in-dumps.json").read_text())


def holds(found, saved):
    if isinstance(saved, dict):
        return all(holds(found[key], value) for key, value in saved.items())
    return found == saved


@pytest.mark.parametrize("path", sorted(SAVED.glob("*.yaml")), ids=lambda path: path.stem)
def test_a_printed_preset_keeps_every_value_and_segments_without_a_note(path):
    preset, saved = load_preset(path), yaml.safe_load(path.read_text("utf-8"))
    found = preset.plain_parameters() | {"k": preset.k, "threshold": preset.threshold}
    assert holds(found, {key: saved[key] for key in saved if key not in FILE_KEYS})
    picture, truth = patchwork(0)
    result = segment(picture, preset)
    assert covering(result.cut(6), truth) > 0.7
    assert result.notes == ()


@pytest.mark.parametrize("name", IN_DUMPS)
def test_the_parameters_of_a_dump_are_restored(name):
    saved = IN_DUMPS[name]
    preset = restore_preset(name, saved["method"], saved["parameters"], 4)
    assert holds(preset.plain_parameters(), saved["parameters"])
    assert np.unique(segment(patchwork(0)[0], preset).cut()).tolist() == [1, 2, 3, 4]


@dataclasses.dataclass(frozen=True)
class Extra:
    weight: Weight


def grow_schema(monkeypatch, **fields):
    engine = load_engine("swa")
    schema = dataclasses.make_dataclass(
        "Grown", list(fields.items()), bases=(engine.parameters,), frozen=True
    )
    grown = dataclasses.replace(engine, parameters=schema)
    monkeypatch.setattr(preset_module, "_load_engine_once", lambda method: grown)


def test_an_added_key_has_its_old_value_where_it_is_missing(monkeypatch):
    grow_schema(
        monkeypatch,
        section=Annotated[Extra | None, Added(None)],
        sweeps=Annotated[int, Between(1, 9), Added(2)],
    )
    path, dumped = SAVED / "swa-classic.yaml", IN_DUMPS["swa-classic"]["parameters"]
    for preset in load_preset(path), restore_preset("old", "swa", dumped, 4):
        assert (preset.parameters.section, preset.parameters.sweeps) == (None, 2)
    changed = load_preset(path, {"section.weight": 3, "sweeps": 5}).parameters
    assert (changed.section, changed.sweeps) == (Extra(3), 5)
    with pytest.raises(UsageError, match="sweeps: must be from 1 to 9"):
        load_preset(path, {"sweeps": 10})


def test_any_other_missing_key_is_refused(monkeypatch):
    grow_schema(monkeypatch, sweeps=int)
    with pytest.raises(UsageError, match="missing key 'sweeps'"):
        load_preset(SAVED / "swa-classic.yaml")
