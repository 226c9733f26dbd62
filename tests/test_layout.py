"""Imports point down the list of layers, and no modules import each other in a circle."""

import ast
import graphlib
from pathlib import Path

ROOT = Path(__file__).parents[1]
PACKAGE = "multiseg_cli"
# From the top. Packages on one line may use each other, but not in a circle.
LAYERS = (
    "__main__",
    "cli",
    "report evaluate fit api deliverables",
    "batch",
    "files",
    "presets",
    "engines",
    "regions",
    "cues",
    "image",
    "kernels",
    "schema arrays errors extras",
)
DEPTH = {name: depth for depth, names in enumerate(LAYERS) for name in names.split()}
SOURCES = {
    ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"): path
    for path in (ROOT / PACKAGE).rglob("*.py")
}


def imported_by(path):
    """Imports inside functions and for annotations count too."""
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert node.level == 0, f"{path} has a relative import"
            for alias in node.names:
                module = f"{node.module}.{alias.name}"
                yield module if module in SOURCES else node.module


# The top module holds only the version, and loads ``segment`` on first use.
IMPORTS = {
    module: {name for name in imported_by(path) if name.startswith(f"{PACKAGE}.")}
    for module, path in SOURCES.items()
    if module != PACKAGE
}


def part(module, depth=1):
    return ".".join(module.split(".")[1 : 1 + depth])


def test_imports_point_down():
    upward = [
        f"{module} imports {name}"
        for module, names in IMPORTS.items()
        for name in names
        if DEPTH[part(name)] < DEPTH[part(module)]
    ]
    assert len(IMPORTS) > 100 and upward == []


def test_no_modules_import_each_other_in_a_circle():
    assert set(graphlib.TopologicalSorter(IMPORTS).static_order()) == set(IMPORTS)


def test_no_packages_import_each_other_in_a_circle():
    uses = {name: set() for name in DEPTH}
    for module, names in IMPORTS.items():
        uses[part(module)] |= set(map(part, names)) - {part(module)}
    assert set(graphlib.TopologicalSorter(uses).static_order()) == set(DEPTH)


def test_readers_and_writers_are_apart():
    sides = {(part(module, 2), part(name, 2)) for module in IMPORTS for name in IMPORTS[module]}
    assert ("files.read", "files.source") in sides
    assert not sides & {("files.read", "files.write"), ("files.write", "files.read")}
