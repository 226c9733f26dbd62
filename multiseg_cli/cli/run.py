"""``multiseg run``."""

import functools
import math
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from multiseg_cli.cli import options
from multiseg_cli.cli.options import EXISTING, Parsed, option
from multiseg_cli.errors import UsageError
from multiseg_cli.files.write.kinds import DEFAULT_KINDS, KINDS

if TYPE_CHECKING:
    from multiseg_cli.presets import Preset

DEFAULT_METHOD = "swa"
READING, BATCHES = "Reading images", "Large batches"


def _range(text: str) -> tuple[float, float]:
    low, high = map(options.number, text.split(","))
    if low >= high:
        raise ValueError(text)
    return low, high


def _shard(text: str) -> tuple[int, int]:
    number, total = (options.whole(part, 0) for part in text.split("/"))
    if number >= total:
        raise ValueError(text)
    return number, total


@click.command("run", cls=options.Command)
@click.argument("inputs", nargs=-1, type=click.Path(readable=False), metavar="INPUT...")
@option(
    "--method",
    metavar="NAME",
    shell_complete=options.complete_method,
    help="swa or average-cuts, with the preset of that name.  [default: swa]",
)
@options.preset_option("One of `multiseg presets`, or a YAML file.")
@option(
    "--set",
    "settings",
    multiple=True,
    metavar="KEY=VALUE",
    help="Change a preset's value; dots lead into sections.",
)
@option(
    "--diameter",
    type=Parsed(lambda text: options.number(text, 2, 1e5), "a width from 2 to 100000 pixels"),
    metavar="PIXELS",
    help="The objects' usual width, for swa-objects.  [default: found in each image]",
)
@options.megapixels_option
@option("--volume", is_flag=True, help="Segment each z-stack as one thing, in 3-D.")
@options.output_options(DEFAULT_KINDS, list(KINDS))
@option(
    "--mask",
    type=EXISTING,
    heading=READING,
    help="Leave out what is black in this image, or in a folder's image of the same stem.",
)
@option(
    "--edges",
    type=EXISTING,
    heading=READING,
    help="Use another detector's boundary map, or a folder of them by stem.",
)
@option(
    "--channels",
    type=options.COUNTS,
    metavar="N[,N...]",
    heading=READING,
    help="Use only these channels, counted from 1.",
)
@option(
    "--range",
    "value_range",
    type=Parsed(_range, "two numbers, the lower first"),
    metavar="LO,HI",
    heading=READING,
    help="The values that count as black and white.  [default: each image's own]",
)
@option("--no-exif", is_flag=True, heading=READING, help="Do not turn photos upright.")
@options.pixel_limit_option(READING)
@options.root_option(BATCHES)
@option(
    "--shard",
    type=Parsed(_shard, "I/N with I from 0 to N-1"),
    default="0/1",
    metavar="I/N",
    heading=BATCHES,
    help="Do part I of N, counted from 0.",
)
@option("--scheduler", metavar="ADDRESS", heading=BATCHES, help="Run on a Dask cluster.")
@option(
    "--dry-run",
    is_flag=True,
    heading=BATCHES,
    help="List what is done, missing and failed; write nothing.",
)
def command(
    inputs: tuple[str, ...],
    method: str | None,
    preset_name: str | None,
    settings: tuple[str, ...],
    diameter: float | None,
    megapixels: float | None,
    volume: bool,
    output: Path | None,
    threads: int | None,
    mask: Path | None,
    edges: Path | None,
    channels: tuple[int, ...] | None,
    value_range: tuple[float, float] | None,
    no_exif: bool,
    max_pixels: int | None,
    root: Path | None,
    shard: tuple[int, int],
    scheduler: str | None,
    dry_run: bool,
    **outputs: Any,
) -> None:
    """Segment images.

    An INPUT is a file, a folder to search, or - for a list on standard input. Outputs go to
    DIR/KIND/STEM.EXT. Run the same command again to finish only what is missing.
    """
    from multiseg_cli.batch import machine
    from multiseg_cli.batch.closing import open_folder
    from multiseg_cli.batch.inputs import Shard, find_images
    from multiseg_cli.batch.planning import plan_jobs
    from multiseg_cli.batch.request import variant_name
    from multiseg_cli.batch.segmenting import Recipe
    from multiseg_cli.batch.threads import run_on_threads
    from multiseg_cli.cli import batches
    from multiseg_cli.files.source import DEFAULT_MAX_PIXELS, ReadOptions
    from multiseg_cli.presets import parse_setting
    from multiseg_cli.presets.volumes import require_hierarchy

    overrides = dict(map(parse_setting, settings))
    preset = _choose_preset(method, preset_name, overrides)
    if diameter is not None:
        if getattr(preset.parameters, "fitted", None) is None:
            raise UsageError(
                f"--diameter is for swa-objects; preset {preset.name} has no use for it"
            )
        overrides["fitted.diameter"] = int(diameter) if diameter.is_integer() else diameter
        preset = _choose_preset(method, preset_name, overrides)
    if (limited := preset.limited_to(megapixels)) != preset:
        preset = limited
        overrides["megapixels"] = "all" if megapixels == math.inf else f"{megapixels:g}"
    request = batches.make_request(**outputs)
    if volume:
        require_hierarchy(preset)
        request.check_volume()
    request.check(preset.abilities, f"preset {preset.name}")
    preset.engine.prepare(preset.parameters)
    if edges is not None:
        preset.require_edges()
    reading = ReadOptions(
        channels=channels,
        value_range=value_range,
        exif=not no_exif,
        mask=mask and mask.absolute(),
        edges=edges and edges.absolute(),
        max_pixels=max_pixels or (DEFAULT_MAX_PIXELS if scheduler else machine.pixel_limit()),
        pixel_size=request.pixel_size,
        volume=volume,
    )
    variant = variant_name(preset.name, overrides) + "-volume" * volume
    max_windowed = max_pixels or (sys.maxsize if scheduler else machine.windowed_pixel_limit())
    recipe = Recipe.of(preset, variant, reading, max_windowed)
    folder = (output or request.default_folder(recipe.variant)).absolute()

    skipped: set[str] = set()
    layers = filter(None, [mask, edges])
    found = find_images(batches.expand_inputs(inputs), root=root, skip=layers, others=skipped)
    part = Shard(*shard)
    jobs = plan_jobs(found, functools.partial(recipe.jobs, request=request, folder=folder), part)
    if dry_run:
        batches.list_states(jobs)
        return
    if scheduler is None:
        outcomes = run_on_threads(jobs, threads or machine.allowed_cores())
    else:
        from multiseg_cli.batch import cluster

        client = cluster.connect(scheduler)
        outcomes = cluster.run_on_cluster(
            jobs, client, lambda message: click.echo(f"multiseg: {message}", err=True)
        )
    open_folder(folder)
    batches.follow(outcomes, sum(map(part.holds, found)), request, skipped)


def _choose_preset(method: str | None, name: str | None, overrides: dict[str, Any]) -> "Preset":
    from multiseg_cli.engines import load_engine
    from multiseg_cli.presets import load_preset, preset_names

    if name is None:
        name = method or DEFAULT_METHOD
        if name not in preset_names():
            load_engine(name)
            raise UsageError(f"method {name} has no shipped preset; give --preset FILE")
    preset = load_preset(name, overrides)
    if method not in (None, preset.method):
        raise UsageError(f"preset {preset.name} is for --method {preset.method}, not {method}")
    return preset
