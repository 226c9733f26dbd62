"""Which kernels each command calls, and with which types, so that they can be compiled at once.

``forecast.json`` is recorded from real runs, by ``python tests/kernels/test_forecast.py``. It only
ever saves time: a kernel that it lacks is compiled when it is called.
"""

import contextlib
import functools
import json
import pkgutil
from pathlib import Path
from typing import Any, NamedTuple

import numba

from multiseg_cli.kernels.cache import Types
from multiseg_cli.kernels.dispatch import Kernel

FORECAST = Path(__file__).with_suffix(".json")


class Call(NamedTuple):
    """A kernel with the types of its arguments."""

    kernel: Kernel
    types: Types

    @classmethod
    def of(cls, described: list[Any]) -> "Call":
        name, *types = described
        if not isinstance(kernel := pkgutil.resolve_name(name), Kernel):
            raise LookupError(f"{name} is not a kernel")
        return cls(kernel, tuple(map(_type_of, types)))

    def describe(self) -> list[Any]:
        """As JSON can hold it."""
        return [_name_of(self.kernel), *map(_describe, self.types)]

    @property
    def size(self) -> int:
        """Of the bytecode of all that it calls, which the time to compile it follows."""
        parts = [self.kernel.py_func]
        for part in parts:
            named = (part.__globals__.get(name) for name in part.__code__.co_names)
            parts += [k.py_func for k in named if isinstance(k, Kernel) and k.py_func not in parts]
        return sum(len(part.__code__.co_code) for part in parts)


def calls_with(call: Call, command: str) -> list[Call]:
    """All that ``command`` calls if it makes this call, or else what all that do have in common."""
    described = call.describe()
    commands = next((set(users) for users, other in _forecast() if other == described), set())
    commands = commands & {command} or commands
    calls = [call]
    for users, other in _forecast():
        if commands and commands <= set(users) and other != described:
            with contextlib.suppress(Exception):  # It has changed since it was recorded.
                calls.append(Call.of(other))
    return calls


@functools.cache
def _forecast() -> list[tuple[list[str], list[Any]]]:
    return json.loads(FORECAST.read_bytes())


def _name_of(thing: Any) -> str:
    return f"{thing.__module__}:{thing.__qualname__}"


def _describe(kind: Any) -> Any:
    """``"int64"``, ``"float32 2 C"`` for an array, a list for a tuple, or ``{class: fields}``."""
    if isinstance(kind, numba.types.Array):
        return f"{kind.dtype} {kind.ndim} {kind.layout}" + " readonly" * (not kind.mutable)
    if isinstance(kind, numba.types.BaseNamedTuple):
        return {_name_of(kind.instance_class): list(map(_describe, kind))}
    if isinstance(kind, numba.types.BaseTuple):
        return list(map(_describe, kind))
    return str(kind)


def _type_of(described: Any) -> Any:
    if isinstance(described, list):
        return numba.types.BaseTuple.from_types(list(map(_type_of, described)))
    if isinstance(described, dict):
        [(name, fields)] = described.items()
        return numba.types.BaseTuple.from_types(
            list(map(_type_of, fields)), pkgutil.resolve_name(name)
        )
    name, *array = described.split()
    kind = getattr(numba.types, name)
    return numba.types.Array(kind, int(array[0]), array[1], "readonly" in array) if array else kind
