"""Fit the picker's weights on pictures whose every label is a region."""

from collections.abc import Iterable
from functools import partial
from pathlib import Path

import click
import numpy as np
from tqdm import tqdm

from multiseg_cli.errors import MultisegError
from multiseg_cli.extras import require_extra
from multiseg_cli.files.write.archive import write_arrays
from multiseg_cli.fit.dataset import Pair, find_pairs
from multiseg_cli.fit.picker.episodes import begin_episode
from multiseg_cli.fit.picker.scenes import scenes_of_regions, scenes_of_subjects

FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)


@click.command(help=__doc__)
@click.argument("images", type=FOLDER)
@click.argument("truth", type=FOLDER)
@click.option("-o", "--output", type=click.Path(dir_okay=False, path_type=Path), required=True)
@click.option(
    "--subjects",
    type=(FOLDER, FOLDER),
    multiple=True,
    metavar="IMAGES LABELS",
    help="More pictures, in which each label but 0 is a whole object.",
)
@click.option("--leave-out", default="", metavar="STEM,...", help="Pictures not to fit on.")
@click.option("--steps", type=click.IntRange(50), default=13000, show_default=True)
def command(
    images: Path,
    truth: Path,
    output: Path,
    subjects: tuple[tuple[Path, Path], ...],
    leave_out: str,
    steps: int,
) -> None:
    rng = np.random.default_rng(0)

    def pairs_in(*folders: Path) -> Iterable[Pair]:
        pairs = [p for p in find_pairs(*folders) if p.image.stem not in leave_out.split(",")]
        return tqdm(pairs, "segmenting", leave=False, disable=None)

    try:
        require_extra("fit", "fitting")
        from multiseg_cli.fit.picker.training import fit_picker

        parts = [
            scene for pair in pairs_in(images, truth) for scene in scenes_of_regions(pair, rng)
        ]
        wholes = [
            scene
            for folders in subjects
            for pair in pairs_in(*folders)
            for scene in scenes_of_subjects(pair, rng)
        ]
    except MultisegError as error:
        raise click.ClickException(str(error)) from error
    if not parts:
        raise click.ClickException(f"{truth} has no region of a size to be picked")
    click.echo(f"fitting on {len(parts)} views of regions and {len(wholes)} of subjects", err=True)
    layers = fit_picker(partial(begin_episode, parts, wholes, rng), steps, rng)
    write_arrays(output, {f"layer{i}": layer for i, layer in enumerate(layers)})


if __name__ == "__main__":
    command()
