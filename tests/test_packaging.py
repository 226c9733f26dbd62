import tomllib
from pathlib import Path

ROOT = Path(__file__).parents[1]


def test_the_wheel_lists_every_package():
    listed = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["setuptools"]["packages"]
    folders = (path.parent.relative_to(ROOT) for path in ROOT.glob("multiseg_cli/**/__init__.py"))
    assert set(listed) == {".".join(folder.parts) for folder in folders} | {"multiseg_cli.configs"}
