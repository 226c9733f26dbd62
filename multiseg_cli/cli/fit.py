"""``multiseg fit``."""

from pathlib import Path
from typing import Any

import click

from multiseg_cli.cli.options import COUNT, complete_preset, jobs_option
from multiseg_cli.errors import UsageError
from multiseg_cli.extras import require_extra

FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)
SHARE = click.FloatRange(0, 1, max_open=True)


@click.command("fit", context_settings={"show_default": True})
@click.argument("images", type=FOLDER)
@click.argument("truth", type=FOLDER)
@click.option(
    "-o",
    "--output",
    required=True,
    metavar="PRESET",
    type=click.Path(dir_okay=False, path_type=Path),
    help="The .yaml file to write. Its weights go beside it.",
)
@click.option(
    "--from",
    "base",
    default="swa",
    metavar="NAME|FILE",
    shell_complete=complete_preset,
    help="The preset whose settings and weights to start from.",
)
@click.option("--scratch", is_flag=True, help="Start from random weights instead.")
@click.option(
    "--backbone",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="Start the large network from this ResNet-18 .safetensors file instead.",
)
@click.option(
    "--mix",
    type=(FOLDER, FOLDER, SHARE),
    multiple=True,
    metavar="IMAGES TRUTH SHARE",
    help="Draw this share of the training views from another set.",
)
@click.option(
    "--steps",
    type=click.IntRange(0),
    help="Of the network.  [default: 3000; 800 for objects or a head; more for a new one]",
)
@click.option("--views", type=COUNT, default=300, metavar="N", help="To fit the merger on.")
@click.option("--hold-out", type=SHARE, default=0.2, help="The share of images kept for scoring.")
@click.option("--seed", type=click.IntRange(0), default=0, help="Of every random choice.")
@jobs_option("Threads.")
@click.option("--overwrite", is_flag=True, help="Replace an earlier PRESET and its weights.")
def command(output: Path, jobs: int | None, overwrite: bool, **options: Any) -> None:
    """Fit a preset's network and merger to labelled images.

    TRUTH holds a label image, BSDS .mat file or lesson with the stem of each image in IMAGES. With
    --from swa-objects, label 0 is the background. Run the same command again to carry on after an
    interruption.
    """
    if output.suffix not in (".yaml", ".yml"):
        output = output.with_name(f"{output.name}.yaml")
    if output.resolve() == Path(options["base"]).resolve():
        raise UsageError(f"the new preset extends {output}, so it needs another name")
    for path in (output, output.with_suffix(".npz")):
        if path.exists() and not overwrite:
            raise UsageError(f"{path} exists; choose another name, or give --overwrite")
    require_extra("fit", "fitting")
    from multiseg_cli.batch.machine import allowed_cores
    from multiseg_cli.fit.fitting import Job, fit_preset

    scores = fit_preset(Job(output=output, threads=jobs or allowed_cores(), **options))
    if scores:
        click.echo(f"{'held out':24} before  after")
        for name, before in scores["before"].items():
            click.echo(f"{name:24} {before:6.3f} {scores['after'][name]:6.3f}")
    else:
        click.echo("multiseg: no image was held out, so there are no scores", err=True)
    click.echo(f"multiseg: wrote {output}; use it with: multiseg run --preset {output}", err=True)
