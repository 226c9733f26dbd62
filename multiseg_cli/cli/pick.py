"""``multiseg pick``."""

from collections.abc import Iterable
from pathlib import Path

import click

from multiseg_cli.cli import options
from multiseg_cli.cli.options import Parsed, option
from multiseg_cli.errors import UsageError

DEFAULT_PRESET = "swa-best"
DEFAULT_KINDS = ("mask", "cutout")


def _place(text: str) -> tuple[int, int]:
    x, y = (options.whole(part, 0) for part in text.split(","))
    return x, y


def _box(text: str) -> tuple[int, ...]:
    x0, y0, x1, y1 = (options.whole(part, 0) for part in text.split(","))
    if x0 >= x1 or y0 >= y1:
        raise ValueError(text)
    return x0, y0, x1, y1


def _colour(text: str) -> tuple[int, ...]:
    from PIL.ImageColor import getrgb

    return getrgb(text)[:3]


PLACE = Parsed(_place, "X,Y in whole pixels from the top left, which is 0,0")


@click.command("pick", cls=options.Command)
@click.argument("inputs", nargs=-1, type=click.Path(readable=False), metavar="INPUT...")
@option("--point", "points", type=PLACE, multiple=True, metavar="X,Y", help="On the object.")
@option("--not", "nots", type=PLACE, multiple=True, metavar="X,Y", help="Off the object.")
@option(
    "--box",
    type=Parsed(_box, "X0,Y0,X1,Y1 in whole pixels, the top left corner first"),
    metavar="X0,Y0,X1,Y1",
    help="Around the object. X1 and Y1 lie just outside it.",
)
@option(
    "--seeds",
    type=options.EXISTING,
    help="Strokes: an image with 0 for no hint, 1 on the object and 2 or more off it, or a folder"
    " of them by stem.",
)
@option(
    "--object",
    "subject",
    type=Parsed(_colour, "a colour such as red or #ff0000"),
    metavar="COLOUR",
    help="The object's colour in painted seeds.  [default: the one that the others surround]",
)
@options.preset_option(f"What segments an image.  [default: {DEFAULT_PRESET}]")
@options.megapixels_option
@options.writing_options(
    DEFAULT_KINDS,
    "What to write, as for run; labels holds the classes.",
    "multiseg-out/PRESET-pick",
)
@options.root_option()
@options.pixel_limit_option(has_windows=False)
def command(
    inputs: tuple[str, ...],
    points: tuple[tuple[int, int], ...],
    nots: tuple[tuple[int, int], ...],
    box: tuple[int, ...] | None,
    seeds: Path | None,
    subject: tuple[int, ...] | None,
    preset_name: str | None,
    megapixels: float | None,
    save: tuple[tuple[str, ...], ...],
    output: Path | None,
    threads: int | None,
    root: Path | None,
    max_pixels: int | None,
) -> None:
    """Pick out an object by points, a box or strokes.

    An INPUT is an image, a pyramid that `run` saved, a folder of either, or - for a list on
    standard input. A pyramid is not segmented again, so further hints on it are quick.
    """
    from multiseg_cli.batch import machine
    from multiseg_cli.batch.closing import open_folder
    from multiseg_cli.batch.inputs import Input, Shard, find_images_and_pyramids
    from multiseg_cli.batch.jobs import Job
    from multiseg_cli.batch.picking import Picking, as_picking
    from multiseg_cli.batch.planning import plan_jobs
    from multiseg_cli.batch.recutting import recut_jobs
    from multiseg_cli.batch.segmenting import Recipe
    from multiseg_cli.batch.threads import run_on_threads
    from multiseg_cli.cli import batches
    from multiseg_cli.files.source import ReadOptions
    from multiseg_cli.presets import load_preset

    limit, skipped = max_pixels or machine.pixel_limit(), set[str]()
    request = Picking(
        batches.make_request(save, ()).kinds,
        seeds=seeds and seeds.absolute(),
        subject=subject,
        points=points,
        nots=nots,
        box=box,
        max_pixels=limit,
    )
    images, dumps = find_images_and_pyramids(
        batches.expand_inputs(inputs), root=root, skip=filter(None, [seeds]), others=skipped
    )
    folder = output and output.absolute()
    if dumps:
        request.check(["hierarchy"], "a pyramid dump")
    if images:
        preset = load_preset(preset_name or DEFAULT_PRESET).limited_to(megapixels)
        request.check(preset.abilities, f"preset {preset.name}")
        preset.engine.prepare(preset.parameters)
        recipe = Recipe.of(preset, preset.name, ReadOptions(max_pixels=limit))
        folder = folder or request.default_folder(preset.name)
    elif preset_name or megapixels:
        raise UsageError("a pyramid is already segmented; leave out --preset and --megapixels")

    def jobs_of(item: Input) -> Iterable[Job]:
        if item in dumps or folder is None:
            return recut_jobs(item, request, folder, limit)
        return recipe.jobs(item, request, folder)

    if folder is not None:
        open_folder(folder)
    found = [*images, *sorted(dumps)]
    jobs = plan_jobs(found, lambda item: list(map(as_picking, jobs_of(item))), Shard())
    outcomes = run_on_threads(jobs, threads or machine.allowed_cores())
    batches.follow(outcomes, len(found), request, skipped)
