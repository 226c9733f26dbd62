"""YAML as presets use it: ``1e-3`` is a number, ``010`` is ten, and no key comes twice."""

import re
from typing import Any

import yaml

from multiseg_cli.errors import UsageError

MOST_VALUES = 5000
_INT, _FLOAT, _DATE = (f"tag:yaml.org,2002:{name}" for name in ("int", "float", "timestamp"))


class _Loader(yaml.SafeLoader):
    """The safe loader with decimal numbers in place of YAML 1.1's octal and base 60."""


_Loader.yaml_implicit_resolvers = {
    first: [(tag, pattern) for tag, pattern in resolvers if tag not in (_INT, _FLOAT, _DATE)]
    for first, resolvers in yaml.SafeLoader.yaml_implicit_resolvers.items()
}
_Loader.add_implicit_resolver(_INT, re.compile(r"[-+]?[0-9][0-9_]*$"), list("+-0123456789"))
_Loader.add_implicit_resolver(
    _FLOAT, re.compile(r"[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?$"), list("+-.0123456789")
)
_Loader.add_constructor(_INT, lambda loader, node: int(node.value))


def parse(text: bytes | str, where: str) -> Any:
    """Read one YAML value. ``where`` names its file or option in errors."""
    try:
        loader = _Loader(text)
        root = loader.get_single_node()
        if root is None:
            return None
        _check_nodes(root)
        return loader.construct_document(root)
    except yaml.MarkedYAMLError as error:
        line = f"line {error.problem_mark.line + 1}: " if error.problem_mark else ""
        problem = ", ".join(filter(None, [error.context, error.problem]))
        problem += _unseen_cause(error.problem_mark)
        raise UsageError(f"{where}: {line}not valid YAML: {problem}") from None
    except yaml.YAMLError:
        raise UsageError(f"{where}: not a text file in UTF-8") from None
    except RecursionError:
        raise UsageError(f"{where}: nested too deeply") from None
    except (ValueError, LookupError, AttributeError) as error:  # The last two: a misused `!!tag`.
        raise UsageError(f"{where}: {error}") from None


def _unseen_cause(mark: yaml.Mark | None) -> str:
    """What an editor shows as a space, on or just above the line that was refused."""
    lines = (mark.buffer or "").split("\n")[max(mark.line - 1, 0) : mark.line + 1] if mark else []
    for character, name in ("\t", "tab"), ("\xa0", "no-break space"):
        if any(character in line for line in lines):
            return f"; put a plain space for each {name}"
    return ""


def _check_nodes(root: yaml.Node) -> None:
    """Refuse repeated keys, and aliases that expand without measure."""
    nodes = [root]
    for node in nodes:
        if isinstance(node, yaml.SequenceNode):
            nodes += node.value
        elif isinstance(node, yaml.MappingNode):
            names = set()
            for key, value in node.value:
                line = f"line {key.start_mark.line + 1}"
                if not isinstance(key, yaml.ScalarNode):
                    raise ValueError(f"{line}: a key must be a plain name")
                if key.value in names:
                    raise ValueError(f"{line}: {key.value!r} is given twice")
                names.add(key.value)
                nodes.append(value)
        if len(nodes) > MOST_VALUES:
            raise ValueError(f"holds more than {MOST_VALUES:,} values")
