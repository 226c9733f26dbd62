"""Lay a preset's documents over one another and build the engine's schema from them."""

import dataclasses
import functools
import os
import reprlib
import types
from collections.abc import Callable, Iterable, Mapping
from numbers import Real
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple, Union, get_args, get_origin, get_type_hints

from multiseg_cli.errors import UsageError
from multiseg_cli.presets.documents import Document, nearest, path_from
from multiseg_cli.schema import Added, Between

LARGEST_NUMBER = 1e18
_PLAIN_NAMES = {
    type(None): "null",
    bool: "true or false",
    int: "a whole number",
    float: "a number",
    str: "text",
    Path: "a file's path",
}


class Given(NamedTuple):
    """A value and the document that gave it."""

    value: Any
    document: Document

    def refuse(self, key: str, problem: str) -> UsageError:
        return UsageError(": ".join(filter(None, [self.document.label, key, problem])))


class _Choice(NamedTuple):
    """One alternative of a field's type."""

    kind: Any
    bounds: Between | None


def build(annotation: Any, layers: list[Given], key: str = "") -> Any:
    """The value of a field. The last layer wins, but sections are merged key by key."""
    given = layers[-1]
    choices = _choices(annotation)
    errors = []
    for choice in choices:
        if _has_shape_of(choice.kind, given.value):
            try:
                if dataclasses.is_dataclass(choice.kind):
                    return _build_section(choice.kind, _layers_of(choice, choices, layers), key)
                return _build_value(choice, given, key)
            except UsageError as error:
                errors.append((_shared_keys(choice.kind, given.value), error))
    if errors:
        raise max(errors, key=lambda error: error[0])[1]
    expected = " or ".join(_describe(choice.kind) for choice in choices)
    raise given.refuse(key, f"expected {expected}, not {reprlib.repr(given.value)}")


def check_keys(given: Given, valid: Iterable[str], schema: Any, section: str = "") -> None:
    """Refuse a key that is not ``valid``, and name the nearest one, in whichever section it is."""
    valid = list(valid)
    for name in given.value:
        if name not in valid:
            everything = [*valid, *_dotted_keys(schema)]
            moved = [key for key in everything if key.endswith(f".{name}")]
            hint = ""
            if everything:
                best = moved[0] if moved else nearest(name, everything)
                hint = f"; did you mean {_join(section, best)!r}?"
            raise given.refuse("", f"unknown key {_join(section, str(name))!r}{hint}")


_type_hints: Callable[..., dict[str, Any]] = functools.cache(get_type_hints)


def fields_of(schema: Any) -> dict[str, Any]:
    hints = _type_hints(schema, include_extras=True)
    return {field.name: hints[field.name] for field in dataclasses.fields(schema) if field.init}


def _build_section(schema: Any, layers: list[Given], key: str) -> Any:
    fields = fields_of(schema)
    for layer in reversed(layers):
        check_keys(layer, fields, schema, key)
    values = {}
    for name, annotation in fields.items():
        found = [Given(value[name], document) for value, document in layers if name in value]
        found = found or [Given(added.value, layers[0].document) for added in _added(annotation)]
        if not found:
            hint = "this section needs " + ", ".join(fields) if key else "give it, or use `extends`"
            blamed = layers[-1] if key else layers[0]
            raise blamed.refuse("", f"missing key {_join(key, name)!r}; {hint}")
        values[name] = build(annotation, found, _join(key, name))
    try:
        return schema(**values)
    except ValueError as error:
        blamed = next((layer for layer in reversed(layers) if layer.value), layers[-1])
        raise blamed.refuse(key, str(error)) from None


def _added(annotation: Any) -> list[Added]:
    return [note for note in getattr(annotation, "__metadata__", ()) if isinstance(note, Added)]


def _layers_of(chosen: _Choice, choices: list[_Choice], layers: list[Given]) -> list[Given]:
    """A section inherits back to where it was last null, or one of the other schemas."""
    others = [c.kind for c in choices if c is not chosen and dataclasses.is_dataclass(c.kind)]
    first = len(layers) - 1
    while first > 0 and isinstance(value := layers[first - 1].value, Mapping):
        own = _shared_keys(chosen.kind, value)
        if any(_shared_keys(other, value) > own for other in others):
            break
        first -= 1
    return layers[first:]


def _build_value(choice: _Choice, given: Given, key: str) -> Any:
    kind, value = choice.kind, given.value
    if kind in (int, float):
        bounds = choice.bounds or Between(-LARGEST_NUMBER, LARGEST_NUMBER)
        if not bounds.low <= value <= bounds.high or abs(value) > LARGEST_NUMBER:
            raise given.refuse(key, f"must be {_span(bounds)}, not {reprlib.repr(value)}")
        if kind is int and value != int(value):
            raise given.refuse(key, f"expected a whole number, not {value}")
        return kind(value)
    if kind is Path:
        path = path_from(given.document.folder, value)
        if not os.access(path, os.R_OK) or not path.is_file():
            raise given.refuse(key, f"cannot read the file {str(path)!r}")
        return path
    if get_origin(kind) is tuple:
        kinds, bounds_of_length = get_args(kind), choice.bounds
        if kinds[-1] is Ellipsis:
            kinds = kinds[:1] * len(value)
        else:
            bounds_of_length = Between(len(kinds), len(kinds))
        if bounds_of_length and not bounds_of_length.low <= len(value) <= bounds_of_length.high:
            raise given.refuse(key, f"must hold {_span(bounds_of_length)} values, not {len(value)}")
        return tuple(
            build(kinds[i], [Given(item, given.document)], f"{key}[{i}]")
            for i, item in enumerate(value)
        )
    return value


def _has_shape_of(kind: Any, value: Any) -> bool:
    if dataclasses.is_dataclass(kind):
        return isinstance(value, Mapping)
    if get_origin(kind) is tuple:
        return isinstance(value, list | tuple)
    if get_origin(kind) is Literal:
        return any(type(value) is type(option) and value == option for option in get_args(kind))
    if kind in (int, float):
        return isinstance(value, Real) and not isinstance(value, bool)
    if kind is Path:
        return isinstance(value, str | Path) and "\0" not in str(value)
    return isinstance(value, kind)


def _choices(annotation: Any, bounds: Between | None = None) -> list[_Choice]:
    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin is Annotated:
        return _choices(
            arguments[0], next((a for a in arguments if isinstance(a, Between)), bounds)
        )
    if origin in (Union, types.UnionType):
        return [choice for argument in arguments for choice in _choices(argument, bounds)]
    return [_Choice(annotation, bounds)]


def _shared_keys(kind: Any, value: Any) -> int:
    return len(fields_of(kind).keys() & value) if dataclasses.is_dataclass(kind) else 0


def _dotted_keys(schema: Any) -> list[str]:
    keys = []
    for name, annotation in fields_of(schema).items():
        keys.append(name)
        for choice in _choices(annotation):
            if dataclasses.is_dataclass(choice.kind):
                keys += [f"{name}.{key}" for key in _dotted_keys(choice.kind)]
    return keys


def _describe(kind: Any) -> str:
    if dataclasses.is_dataclass(kind):
        return f"a section ({', '.join(fields_of(kind))})"
    if get_origin(kind) is Literal:
        return " or ".join(map(repr, get_args(kind)))
    return "a list in [brackets]" if get_origin(kind) is tuple else _PLAIN_NAMES[kind]


def _span(bounds: Between) -> str:
    low, high = f"{bounds.low:.12g}", f"{bounds.high:.12g}"
    return low if low == high else f"from {low} to {high}"


def _join(section: str, name: str) -> str:
    return f"{section}.{name}" if section else name
