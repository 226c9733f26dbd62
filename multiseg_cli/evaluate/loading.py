"""Read one image's result, of any kind, and score it."""

import contextlib
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from multiseg_cli.arrays import Doubles
from multiseg_cli.errors import InputError
from multiseg_cli.evaluate.matlab import read_variable
from multiseg_cli.evaluate.scores import (
    ImageScore,
    score_boundary_map,
    score_hierarchy,
    score_label_maps,
    score_ucm2,
)
from multiseg_cli.evaluate.truth import read_truth
from multiseg_cli.files.read.boundary_maps import scale_boundary_map
from multiseg_cli.files.read.dumps import read_pyramid
from multiseg_cli.files.read.images import read_source
from multiseg_cli.files.read.labels import read_labels


def score_files(kind: str, files: Sequence[Path], truth_file: Path, thresholds: int) -> ImageScore:
    """Only label images come several to an image. An InputError names the file at fault."""
    with naming(truth_file):
        truth = read_truth(truth_file)
    if kind == "labels":
        label_maps = []
        for file in files:
            with naming(file):
                label_maps.append(read_labels(file))
                truth.check_size(label_maps[-1].shape)
        return score_label_maps(label_maps, truth)

    [file] = files
    with naming(file):
        if kind == "boundaries":
            return score_boundary_map(read_strength(file), truth, thresholds)
        if kind == "ucm2":
            return score_ucm2(read_variable(file, "ucm2"), truth, thresholds)
        if kind == "segs":
            segs = read_variable(file, "segs")
            if segs.dtype != object:
                raise InputError("segs must be a cell array of label maps")
            return score_label_maps(list(segs.ravel("F")), truth)
        hierarchy = read_pyramid(file).segmentation.hierarchy
        if hierarchy is None:
            raise InputError("a K-way cut's dump has no hierarchy; score its labels")
        return score_hierarchy(hierarchy, truth, thresholds)


def read_strength(path: Path) -> Doubles:
    """A soft boundary map, with white as 1."""
    pixels = read_source(path).pixels
    if np.any(pixels[..., 1:] != pixels[..., :1]):
        raise InputError("a boundary map must be grey, not coloured")
    # One threshold is tried on all the images, so none may be scaled by its own maximum.
    if pixels.dtype.kind == "f" and not pixels.max() <= 1:
        raise InputError("a boundary map of floats must be from 0 to 1")
    return scale_boundary_map(pixels[..., 0], "this boundary map", np.float64)


@contextlib.contextmanager
def naming(path: Path) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{path}: {error}") from error
