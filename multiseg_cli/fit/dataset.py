"""Labelled images, read and brought to the working scale."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
from tqdm import tqdm

from multiseg_cli.errors import InputError
from multiseg_cli.evaluate import read_truth
from multiseg_cli.files.read.folders import files_by_stem
from multiseg_cli.files.read.images import read_source
from multiseg_cli.files.source import IMAGE_SUFFIXES
from multiseg_cli.fit.views import Example
from multiseg_cli.image.resample import shrink_image, stretch
from multiseg_cli.image.scale import Scale, working_shape

MOST_PEOPLE = 6


class Pair(NamedTuple):
    image: Path
    truth: Path


def find_pairs(images: Path, truth: Path) -> list[Pair]:
    """Match files by their path within each folder, less the suffix. Every image needs a truth."""
    pictures = files_by_stem(images, IMAGE_SUFFIXES)
    answers = files_by_stem(truth, {*IMAGE_SUFFIXES, ".mat"})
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


def read_examples(pairs: list[Pair], scale: Scale | None) -> list[Example]:
    return [
        _read_example(pair, scale) for pair in tqdm(pairs, "reading", leave=False, disable=None)
    ]


def _read_example(pair: Pair, scale: Scale | None) -> Example:
    try:
        image = read_source(pair.image).image
        people = np.stack(read_truth(pair.truth).segmentations[:MOST_PEOPLE])
    except InputError as error:
        raise InputError(f"{pair.image} with {pair.truth}: {error}") from error
    if people.shape[1:] != image.shape:
        raise InputError(f"{pair.truth} is {people.shape[1:]}, but {pair.image} is {image.shape}")
    if not image.is_colour and len(image.channels) > 1:
        raise InputError(f"{pair.image} is neither grey nor RGB, which the fitted cues need")
    working = shrink_image(image, working_shape(image, scale))
    # In a user's labels 0 is the background, a region like any other; here it means masked.
    labels = np.where(working.valid, stretch(people, working.shape) + 1, 0)
    rgb = np.broadcast_to(working.channels, (3, *working.shape)).copy()
    return Example(rgb, labels.astype(np.int32, order="C"))
