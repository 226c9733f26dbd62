"""``multiseg cut``."""

from pathlib import Path
from typing import Any

import click

from multiseg_cli.cli import options
from multiseg_cli.files.write.kinds import KINDS

DEFAULT_KINDS = ("labels", "overlay")


@click.command("cut", cls=options.Command)
@click.argument("pyramids", nargs=-1, type=click.Path(readable=False), metavar="PYRAMID...")
@options.output_options(
    DEFAULT_KINDS, [name for name, kind in KINDS.items() if kind.ability in (None, "hierarchy")]
)
@options.pixel_limit_option()
def command(
    pyramids: tuple[str, ...],
    output: Path | None,
    threads: int | None,
    max_pixels: int | None,
    **outputs: Any,
) -> None:
    """Cut saved pyramids again, at any count or height.

    A PYRAMID is a dump that `run` saved, a folder of them such as run's DIR, or - for a list on
    standard input. The labels are those that `run` would give.
    """
    from multiseg_cli.batch import machine
    from multiseg_cli.batch.closing import open_folder
    from multiseg_cli.batch.inputs import Shard, find_pyramids
    from multiseg_cli.batch.planning import plan_jobs
    from multiseg_cli.batch.recutting import recut_jobs
    from multiseg_cli.batch.threads import run_on_threads
    from multiseg_cli.cli import batches

    request = batches.make_request(**outputs)
    request.check(["hierarchy"], "a pyramid dump")
    found = find_pyramids(batches.expand_inputs(pyramids))
    folder, limit = output and output.absolute(), max_pixels or machine.pixel_limit()
    if folder is not None:
        open_folder(folder)
    limits = limit, max_pixels or machine.windowed_pixel_limit()
    jobs = plan_jobs(found, lambda item: recut_jobs(item, request, folder, *limits), Shard())
    batches.follow(run_on_threads(jobs, threads or machine.allowed_cores()), len(found), request)
