import sys
import tomllib
from pathlib import Path

import pytest
from batch.harness import RUN, multiseg, save

from multiseg_cli.extras import EXTRAS


@pytest.mark.parametrize(
    ("extra", "command"),
    [
        ("cluster", (*RUN, "a.png", "--scheduler", "bogus://")),
        ("plot", ("eval", "a.png", "a.png", "--plot", "curve.png")),
    ],
)
def test_a_missing_extra_is_installed_by_name_or_from_the_source_folder(
    extra, command, monkeypatch
):
    save("a.png")
    monkeypatch.setitem(sys.modules, EXTRAS[extra][1][0], None)
    said = multiseg(*command, status=2).stderr
    assert f'pip install ".[{extra}]"' in said and f"pip install {EXTRAS[extra][1][0]} " in said


def test_every_extra_is_declared():
    project = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text())["project"]
    for extra, (_, modules) in EXTRAS.items():
        declared = project["optional-dependencies"][extra]
        assert [requirement.partition(">=")[0] for requirement in declared] == list(modules)
