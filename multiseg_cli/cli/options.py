"""Option types, and the options that several commands share."""

import math
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click
from click.shell_completion import CompletionItem

from multiseg_cli.files.units import PIXEL_SIZE_FORMS, parse_pixel_size
from multiseg_cli.files.write.kinds import KINDS

MOST_WHOLE = 2**31 - 1
Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]


class Option(click.Option):
    """An option that ``--help`` lists under a heading."""

    def __init__(self, *arguments: Any, heading: str = "Options", **options: Any) -> None:
        super().__init__(*arguments, **options)
        self.heading = heading


class Command(click.Command):
    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        sections: dict[str, list[tuple[str, str]]] = {}
        for parameter in self.get_params(ctx):
            if isinstance(parameter, click.Option) and (row := parameter.get_help_record(ctx)):
                sections.setdefault(getattr(parameter, "heading", "Options"), []).append(row)
        for heading, rows in sections.items():
            with formatter.section(heading):
                formatter.write_dl(rows)


class Parsed(click.ParamType):
    """Text that ``parse`` turns into a value, or refuses with a ValueError."""

    name = "value"

    def __init__(self, parse: Callable[[str], Any], expected: str) -> None:
        self._parse, self._expected = parse, expected

    def convert(self, value: Any, param: Any, ctx: Any) -> Any:
        try:
            return self._parse(value) if isinstance(value, str) else value
        except ValueError:
            self.fail(f"expected {self._expected}, not {value!r}", param, ctx)


class _Kinds(click.ParamType):
    name = "kinds"
    _names = (*KINDS, "records")

    def convert(self, value: Any, param: Any, ctx: Any) -> tuple[str, ...]:
        names = [name.strip() for name in value.split(",")]
        for name in names:
            if name not in self._names:
                self.fail(
                    f"unknown kind {name!r}; choose from {', '.join(self._names)}", param, ctx
                )
        return tuple(name for name in names if name in KINDS)

    def shell_complete(self, ctx: Any, param: Any, incomplete: str) -> list[CompletionItem]:
        done, comma, last = incomplete.rpartition(",")
        return [CompletionItem(done + comma + n) for n in self._names if n.startswith(last)]


def number(text: str, low: float = -math.inf, high: float = math.inf) -> float:
    if not (math.isfinite(value := float(text)) and low <= value <= high):
        raise ValueError(text)
    return value


def whole(text: str, low: int = 1) -> int:
    if not low <= (value := int(text)) <= MOST_WHOLE:
        raise ValueError(text)
    return value


def wholes(text: str) -> tuple[int, ...]:
    return tuple(map(whole, text.split(",")))


EXISTING = click.Path(exists=True, path_type=Path)
COUNT = Parsed(whole, "a whole number from 1 up")
COUNTS = Parsed(wholes, "whole numbers from 1 up, with commas between")


def option(*names: str, **attributes: Any) -> Decorator:
    return click.option(*names, cls=Option, **attributes)


def complete_preset(ctx: Any, param: Any, incomplete: str) -> list[CompletionItem]:
    from multiseg_cli.presets import preset_names

    names = [CompletionItem(name) for name in preset_names() if name.startswith(incomplete)]
    return names or [CompletionItem(incomplete, type="file")]


def complete_method(ctx: Any, param: Any, incomplete: str) -> list[str]:
    from multiseg_cli.engines import engine_names

    return [name for name in engine_names() if name.startswith(incomplete)]


def output_options(default_kinds: tuple[str, ...], kinds: list[str]) -> Decorator:
    """Adds the arguments of ``make_request``, with ``output`` and ``threads``."""
    return _together(
        option(
            "-k",
            "ks",
            type=COUNTS,
            multiple=True,
            metavar="N[,N...]",
            help="Cut into N regions, for each N given.",
        ),
        option(
            "--threshold",
            type=Parsed(lambda text: number(text, 0, 1), "a number from 0 to 1"),
            metavar="T",
            help="Cut at a height from 0 to 1; higher is coarser.  [default: the preset's cut]",
        ),
        option(
            "--min-size",
            type=Parsed(lambda text: max(whole(text, 0), 1), "a whole number of pixels"),
            default=1,
            metavar="PIXELS",
            help="Drop objects of a smaller area, or merge such regions into a neighbour.",
        ),
        option("--max-size", type=COUNT, metavar="PIXELS", help="Drop those of a larger area."),
        option(
            "--exclude-edges", is_flag=True, help="Drop those that touch the frame or the mask."
        ),
        option(
            "--pixel-size",
            type=Parsed(parse_pixel_size, PIXEL_SIZE_FORMS),
            metavar="SIZE",
            help="Such as 0.5um, or 0.8,0.8,2um for X,Y,Z.  [default: the file's own]",
        ),
        option(
            "--simplify",
            type=Parsed(lambda text: number(text, 0, 1e6), "a number of pixels from 0 up"),
            default=0.0,
            metavar="PIXELS",
            help="Smooth the staircases of outlines and ROIs by about this much.",
        ),
        writing_options(
            default_kinds,
            f"What to write: {', '.join(kinds)}.",
            "multiseg-out/PRESET, plus any settings and cut",
        ),
    )


def writing_options(default_kinds: tuple[str, ...], kinds_help: str, folder: str) -> Decorator:
    """Adds ``save``, ``output`` and ``threads``."""
    return _together(
        option(
            "--save",
            type=_Kinds(),
            multiple=True,
            default=[",".join(default_kinds)],
            metavar="KIND,...",
            help=f"{kinds_help}  [default: {','.join(default_kinds)}]",
        ),
        option(
            "-o",
            "--output",
            type=click.Path(file_okay=False, path_type=Path),
            metavar="DIR",
            help=f"Where to write.  [default: {folder}]",
        ),
        jobs_option("Cores to use, for images and their tiles.", "threads"),
    )


def _together(*options: Decorator) -> Decorator:
    def decorate(function: Callable[..., Any]) -> Callable[..., Any]:
        for add in reversed(options):
            function = add(function)
        return function

    return decorate


def jobs_option(meaning: str = "Images at a time.", name: str = "jobs") -> Decorator:
    text = f"{meaning}  [default: all allowed cores]"
    return option("-j", "--jobs", name, type=COUNT, metavar="N", help=text)


def root_option(heading: str = "Options") -> Decorator:
    return option(
        "--root",
        type=click.Path(exists=True, file_okay=False, path_type=Path),
        metavar="DIR",
        heading=heading,
        help="Name outputs by each image's path from this folder.",
    )


def preset_option(meaning: str) -> Decorator:
    return option(
        "--preset", "preset_name", metavar="NAME|FILE", shell_complete=complete_preset, help=meaning
    )


def pixel_limit_option(heading: str = "Options", *, has_windows: bool = True) -> Decorator:
    more = "; more for TIFF" * has_windows
    return option(
        "--max-megapixels",
        "max_pixels",
        type=Parsed(lambda text: round(1e6 * number(text, 1e-6, 1e6)), "a number up to 1000000"),
        metavar="N",
        heading=heading,
        help=f"Refuse larger images.  [default: 250, or what memory allows{more}]",
    )


megapixels_option = option(
    "--megapixels",
    type=Parsed(
        lambda text: math.inf if text == "all" else number(text, 0.001, 1e6),
        "a number from 0.001 up, or all",
    ),
    metavar="N|all",
    help="Shrink larger images to this first, for a quick look.  "
    "[default: all, but 2 for average-cuts-paper]",
)
