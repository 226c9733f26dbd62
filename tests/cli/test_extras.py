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
def test_a_missing_extra_is_installed_from_the_source_folder(extra, command, monkeypatch):
    save("a.png")
    monkeypatch.setitem(sys.modules, EXTRAS[extra][1][0], None)
    assert f'pip install ".[{extra}]"' in multiseg(*command, status=2).stderr


def test_every_extra_is_declared():
    project = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text())["project"]
    assert EXTRAS.keys() <= project["optional-dependencies"].keys()
