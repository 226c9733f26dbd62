"""Fit the picker's weights on labelled pictures."""

from pathlib import Path

import click
import numpy as np
import torch

from multiseg_cli.evaluate.truth import read_truth
from multiseg_cli.files.write.archive import write_arrays
from multiseg_cli.fit.dataset import Pair, find_pairs, read_pair
from multiseg_cli.fit.picker.episodes import Scene
from multiseg_cli.fit.picker.training import fit_picker
from multiseg_cli.fit.picker.users import find_targets
from multiseg_cli.image.resample import shrink_image
from multiseg_cli.presets import load_preset
from multiseg_cli.regions.colours import leaf_colours
from multiseg_cli.regions.picking.tree import Tree

# Presets, and how far the picture is reduced: the picker must cope with poorer hierarchies too.
VIEWS = (("swa-best", 1), ("swa", 1), ("swa-best", 2))
FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)


def make_scenes(pair: Pair, rng: np.random.Generator) -> list[Scene]:
    image, people = read_pair(pair, lambda path: np.stack(read_truth(path).segmentations))
    scenes = []
    for preset, step in VIEWS:
        reduced = people[:, ::step, ::step]
        targets = [target for labels in reduced for target in find_targets(labels, rng)]
        view = shrink_image(image, reduced.shape[1:])
        hierarchy = load_preset(preset).segment(view).hierarchy
        if targets and hierarchy is not None:
            tree = Tree.of(hierarchy, leaf_colours(hierarchy, view.channels))
            scenes.append(Scene(hierarchy.leaves, tree, targets))
    return scenes


@click.command(help=__doc__)
@click.argument("images", type=FOLDER)
@click.argument("truth", type=FOLDER)
@click.option("-o", "--output", type=click.Path(dir_okay=False, path_type=Path), required=True)
@click.option("--leave-out", default="", metavar="STEM,...", help="Pictures not to fit on.")
@click.option("--steps", type=click.IntRange(50), default=2000, show_default=True)
def command(images: Path, truth: Path, output: Path, leave_out: str, steps: int) -> None:
    torch.set_num_threads(1)
    rng = np.random.default_rng(0)
    pairs = [p for p in find_pairs(images, truth) if p.image.stem not in leave_out.split(",")]
    scenes = [scene for pair in pairs for scene in make_scenes(pair, rng)]
    click.echo(f"fitting on {len(scenes)} views of {len(pairs)} pictures", err=True)
    layers = fit_picker(scenes, steps, rng)
    write_arrays(output, {f"layer{i}": layer for i, layer in enumerate(layers)})


if __name__ == "__main__":
    command()
