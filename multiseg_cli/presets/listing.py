"""Write a preset out in full, with its ancestors' values and comments, as a file to edit."""

import itertools
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from multiseg_cli.presets.documents import FORMAT, SHIPPED, Document, locate, read_lineage
from multiseg_cli.presets.preset import FILE_KEYS, load_preset

Key = tuple[str, ...]


class _Comment(NamedTuple):
    above: list[str]
    beside: str


def list_preset(name_or_path: str) -> str:
    """YAML that gives the same parameters wherever it is saved."""
    preset = load_preset(name_or_path)
    path = locate(name_or_path)
    documents = read_lineage(path)
    comments: dict[Key, _Comment] = {}
    for document in documents:
        for key, comment in _comments_of(document):
            if key[0] not in FILE_KEYS or document is documents[-1]:
                old = comments.get(key, comment)
                comments[key] = _Comment(comment.above or old.above, comment.beside or old.beside)

    head: dict[str, Any] = {"format": FORMAT, "method": preset.method}
    inherits_files = path.parent == SHIPPED and bool(preset.weights)
    if inherits_files:  # Shipped weights lie elsewhere on each machine, so they are inherited.
        head["extends"] = preset.name
    if preset.description:
        head["description"] = preset.description
    head |= {"k": preset.k} if preset.k else {"threshold": preset.threshold}
    values = preset.plain_parameters(lambda file: _Inherited(file) if inherits_files else str(file))
    lines = [*_lines(head, (), comments, ordered=False), *_lines(values, (), comments)]
    return "\n".join(lines).strip("\n")


class _Inherited(str):
    """A shipped file's path, which is shown as a comment."""


def _lines(
    values: dict[str, Any], section: Key, comments: dict[Key, _Comment], *, ordered: bool = True
) -> Iterator[str]:
    places = {key[-1]: place for place, key in enumerate(comments) if key[:-1] == section}
    names = sorted(values, key=lambda name: places.get(name, len(comments))) if ordered else values
    indent = "  " * len(section)
    for name in names:
        value = values[name]
        above, beside = comments.get((*section, name), ([], ""))
        yield from (f"{indent}{line}".rstrip() for line in above)
        if isinstance(value, dict):
            all_inherited = all(isinstance(item, _Inherited) for item in value.values())
            yield f"{indent}{name}:{' {}' if all_inherited else ''}  {beside}".rstrip()
            yield from _lines(value, (*section, name), comments)
        elif isinstance(value, _Inherited):
            yield f"{indent}# {name}: {Path(value).name} (inherited)  {beside}".rstrip()
        else:
            yield f"{indent}{name}: {_one_line(value)}  {beside}".rstrip()


def _one_line(value: Any) -> str:
    if isinstance(value, list):
        return f"[{', '.join(map(_one_line, value))}]"
    if isinstance(value, dict):
        return f"{{{', '.join(f'{key}: {_one_line(item)}' for key, item in value.items())}}}"
    value = str(value) if isinstance(value, str) else value
    style = '"' if isinstance(value, str) and "\n" in value else None
    as_list = yaml.safe_dump(
        [value], default_flow_style=True, default_style=style, allow_unicode=True, width=1 << 30
    )
    return as_list.strip()[1:-1]


def _comments_of(document: Document) -> Iterator[tuple[Key, _Comment]]:
    loader = yaml.SafeLoader(document.text)
    lines = document.text.decode(loader.encoding or "utf-8").removeprefix("\ufeff").splitlines()
    sections: list[tuple[Key, Any]] = [((), loader.get_single_node())]
    for section, mapping in sections:
        for key, value in mapping.value:
            row = key.start_mark.line
            earlier = (line.strip() for line in reversed(lines[:row]))
            above = list(itertools.takewhile(lambda line: line[:1] in ("", "#"), earlier))[::-1]
            end = value.end_mark if value.end_mark.line == row else key.end_mark
            beside = re.search(r"#.*", lines[row][end.column :])
            yield (*section, key.value), _Comment(above, beside[0] if beside else "")
            if isinstance(value, yaml.MappingNode) and not value.flow_style:
                sections.append(((*section, key.value), value))
