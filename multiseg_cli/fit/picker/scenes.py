"""Labelled pictures as hierarchies, each with the objects that a user might pick in it."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy import ndimage

from multiseg_cli.arrays import Ints, Mask
from multiseg_cli.evaluate.truth import read_truth
from multiseg_cli.files.read.labels import read_labels
from multiseg_cli.fit.dataset import Pair, read_pair
from multiseg_cli.fit.picker.users import Target, as_targets, find_targets
from multiseg_cli.image import Image
from multiseg_cli.image.resample import shrink_image, stretch
from multiseg_cli.image.scale import reduced_shape
from multiseg_cli.presets import load_preset
from multiseg_cli.regions.colours import leaf_colours
from multiseg_cli.regions.picking.tree import Tree

# Presets, and how far the picture is reduced: the picker must cope with poorer hierarchies too.
VIEWS = (("swa-best", 1), ("swa", 1), ("swa-best", 1.6))


class Scene(NamedTuple):
    leaves: Ints
    tree: Tree
    targets: list[Target]


def scenes_of_regions(pair: Pair, rng: np.random.Generator) -> Iterator[Scene]:
    """Every label is a region."""
    image, people = read_pair(pair, _read_people)
    for preset, factor in VIEWS:
        reduced = stretch(people, reduced_shape(image.shape, factor))
        targets = [target for labels in reduced for target in find_targets(labels, rng)]
        yield from _scene(shrink_image(image, reduced.shape[1:]), preset, targets)


def scenes_of_subjects(pair: Pair, rng: np.random.Generator) -> Iterator[Scene]:
    """Each label but 0 is a whole object. A last view gives them a shadow, which few photos do."""
    image, labels = read_pair(pair, read_labels)
    for preset, factor in VIEWS:
        reduced = stretch(labels, reduced_shape(image.shape, factor))
        yield from _scene(shrink_image(image, reduced.shape), preset, list(as_targets(reduced)))
    if targets := list(as_targets(labels)):
        yield from _scene(with_shadow(image, labels > 0, rng), VIEWS[0][0], targets)


def with_shadow(image: Image, mask: Mask, rng: np.random.Generator) -> Image:
    """Cast on the ground from the foot of the objects, or dropped as from above."""
    rows = np.flatnonzero(mask.any(axis=1))
    reach, foot = np.sqrt(np.count_nonzero(mask)), rows[-1] - 0.1 * len(rows)
    if rng.random() < 0.5:
        squeeze, slant = rng.choice([-1, 1]) * rng.uniform(1.5, 4), rng.normal(0, 2)
        axes, offset = [[squeeze, 0], [slant, 1]], [foot - squeeze * foot, -slant * foot]
    else:
        axes, offset = [[1, 0], [0, 1]], [-reach * rng.uniform(0, 0.4), reach * rng.normal(0, 0.2)]
    cast = ndimage.affine_transform(mask.astype(np.float32), axes, offset, order=1)
    shade = ndimage.gaussian_filter(cast, rng.uniform(0.5, 3)) * ~mask
    loss = rng.uniform(0.35, 0.8) * np.linspace(1, rng.uniform(0.85, 1), len(image.channels))
    channels = image.channels * (1 - loss[:, None, None] * shade)
    return replace(image, channels=channels.astype(np.float32))


def _scene(view: Image, preset: str, targets: list[Target]) -> Iterator[Scene]:
    if targets and (hierarchy := load_preset(preset).segment(view).hierarchy):
        tree = Tree.of(hierarchy, leaf_colours(hierarchy, view.channels))
        yield Scene(hierarchy.leaves, tree, targets)


def _read_people(path: Path) -> Ints:
    return np.stack(read_truth(path).segmentations)
