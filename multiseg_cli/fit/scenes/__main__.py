"""``python -m multiseg_cli.fit.scenes DIR``: write drawn scenes to DIR/images and DIR/truth."""

from pathlib import Path

import click
import imageio.v3 as imageio
import numpy as np
from scipy import ndimage
from tqdm import trange

from multiseg_cli.arrays import Floats
from multiseg_cli.evaluate import read_truth
from multiseg_cli.fit.scenes.micrographs import draw_micrograph
from multiseg_cli.fit.scenes.mosaics import draw_mosaic
from multiseg_cli.fit.scenes.objects import draw_objects
from multiseg_cli.fit.scenes.shapes import draw_shapes
from multiseg_cli.fit.scenes.surfaces import borders_of
from multiseg_cli.regions.pieces import label_pieces

SWATCH_RADIUS = 32
FOLDER = click.Path(path_type=Path, exists=True, file_okay=False)


def find_swatches(images: Path, truth: Path) -> list[Floats]:
    """Cut finely textured grey patches out of the middle of labelled regions."""
    swatches = []
    for path in sorted(images.glob("*.jpg")):
        labels = read_truth(truth / f"{path.stem}.mat").segmentations
        finest = max(labels, key=np.max)
        room = borders_of(np.pad(finest, 1))[1:-1, 1:-1]
        row, column = np.unravel_index(room.argmax(), room.shape)
        if room.max() > 1.42 * SWATCH_RADIUS:
            window = tuple(slice(c - SWATCH_RADIUS, c + SWATCH_RADIUS) for c in (row, column))
            patch = imageio.imread(path, mode="L")[window].astype(np.float32)
            detail = patch - ndimage.gaussian_filter(patch, 4)
            if detail.std() > 8:
                swatches.append(detail)
    return swatches


@click.command()
@click.argument("folder", type=click.Path(path_type=Path, file_okay=False))
@click.option("--count", type=click.IntRange(1), default=1000, show_default=True)
@click.option(
    "--objects",
    type=click.FloatRange(0, 1),
    default=0.3,
    show_default=True,
    help="The share of scenes with things to count.",
)
@click.option(
    "--mosaics",
    type=click.FloatRange(0, 1),
    default=0,
    show_default=True,
    help="The share with coarse textures; the rest show a few shapes.",
)
@click.option(
    "--micrographs",
    is_flag=True,
    help="Draw only micrographs, whose background and dust have the label 0.",
)
@click.option(
    "--textures",
    type=(FOLDER, FOLDER),
    metavar="IMAGES TRUTH",
    help="BSDS folders to take real textures from.",
)
@click.option("--seed", type=click.IntRange(0), default=0, show_default=True)
def command(
    folder: Path,
    count: int,
    objects: float,
    mosaics: float,
    micrographs: bool,
    textures: tuple[Path, Path] | None,
    seed: int,
) -> None:
    """Draw labelled scenes to fit on."""
    swatches = find_swatches(*textures) if textures else []
    for kind in ("images", "truth"):
        (folder / kind).mkdir(parents=True, exist_ok=True)
    for number in trange(count, desc="scenes", disable=None):
        rng = np.random.default_rng([seed, number])
        if micrographs:
            picture, labels = draw_micrograph(rng)
        else:
            choice = np.searchsorted([objects, objects + mosaics], rng.random())
            picture, labels = (draw_objects, draw_mosaic, draw_shapes)[choice](rng, swatches)
        for kind, array in (
            ("images", picture),
            ("truth", label_pieces(labels)[0].astype(np.uint16)),
        ):
            imageio.imwrite(folder / kind / f"{number:05}.png", array, compress_level=1)


if __name__ == "__main__":
    command()
