"""Finding and reading labelled images."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np

from multiseg_cli.arrays import Ints
from multiseg_cli.errors import InputError
from multiseg_cli.files.read.folders import files_by_stem
from multiseg_cli.files.read.images import read_source
from multiseg_cli.files.source import IMAGE_SUFFIXES
from multiseg_cli.fit.edges import lessons
from multiseg_cli.image import Image


class Pair(NamedTuple):
    image: Path
    truth: Path


def find_pairs(images: Path, truth: Path) -> list[Pair]:
    """Match files by their path within each folder, less the suffix. Every image needs a truth."""
    pictures = files_by_stem(images, IMAGE_SUFFIXES)
    answers = files_by_stem(truth, {*IMAGE_SUFFIXES, ".mat", lessons.SUFFIX})
    if not pictures:
        raise InputError(f"{images} holds no images")
    if missing := [stem for stem in pictures if stem not in answers]:
        raise InputError(
            f"{truth} has no labels for {len(missing)} images: {', '.join(missing[:5])}"
        )
    return [Pair(path, answers[stem]) for stem, path in pictures.items()]


def split_pairs(pairs: list[Pair], share: float, seed: int) -> tuple[list[Pair], list[Pair]]:
    """Return the pairs to fit on, and those held out."""
    count = min(int(np.ceil(share * len(pairs))), len(pairs) - 1)
    held = set(np.random.default_rng(seed).permutation(len(pairs))[:count].tolist())
    return [p for i, p in enumerate(pairs) if i not in held], [pairs[i] for i in sorted(held)]


def read_pair(pair: Pair, read_labels: Callable[[Path], Ints]) -> tuple[Image, Ints]:
    """The picture, and its labels, whose last two axes must fit it."""
    try:
        image, labels = read_source(pair.image).image, read_labels(pair.truth)
    except InputError as error:
        raise InputError(f"{pair.image} with {pair.truth}: {error}") from error
    if labels.shape[-2:] != image.shape:
        raise InputError(f"{pair.truth} is {labels.shape[-2:]}, but {pair.image} is {image.shape}")
    return image, labels
