"""The values that a user changed, and notes on those that change nothing."""

import dataclasses
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from multiseg_cli.engines import Change, Engine
from multiseg_cli.presets.validation import fields_of

if TYPE_CHECKING:
    from multiseg_cli.image import Image
    from multiseg_cli.regions.segmentation import Segmentation


def replaced_values(before: Any, after: Any) -> dict[str, Any]:
    """The earlier value of each dotted key that differs. A section switched on or off is one."""
    replaced: dict[str, Any] = {}
    for name in fields_of(type(after)):
        old, new = getattr(before, name), getattr(after, name)
        if dataclasses.is_dataclass(old) and type(old) is type(new):
            replaced |= {f"{name}.{key}": value for key, value in replaced_values(old, new).items()}
        elif old != new:
            replaced[name] = old
    return replaced


def inert_notes(
    engine: Engine[Any],
    parameters: Any,
    replaced: Mapping[str, Any],
    image: "Image",
    result: "Segmentation",
) -> list[str]:
    """One line for each reason why some changed keys had no effect on this picture."""
    keys_by_reason: dict[str, list[str]] = {}
    for key, old in replaced.items():
        try:
            undone = _with_value(parameters, key, old)
        except ValueError:  # A rule ties this key to another that changed with it.
            continue
        if reason := engine.why_inert(Change(key, parameters, undone, image, result)):
            keys_by_reason.setdefault(reason, []).append(key)
    return [
        f"changing {', '.join(keys)} has no effect {reason}"
        for reason, keys in keys_by_reason.items()
    ]


def _with_value(section: Any, key: str, value: Any) -> Any:
    name, _, rest = key.partition(".")
    if rest:
        value = _with_value(getattr(section, name), rest, value)
    return dataclasses.replace(section, **{name: value})
