"""What people drew on one image."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from multiseg_cli.arrays import Ints, Longs, Mask
from multiseg_cli.errors import InputError
from multiseg_cli.evaluate.matlab import read_variable
from multiseg_cli.evaluate.thinning import label_boundary, thin


class TrueRegions(NamedTuple):
    """All people's regions. Region i is ``runs[first_run[i] : first_run[i + 1]]``, and a run is a
    range [start, stop) of flat positions."""

    runs: Longs
    first_run: Longs
    areas: Longs


@dataclass(frozen=True)
class Truth:
    """One (H, W) label map and one thin boundary map per person. Every label is a region, 0 too."""

    segmentations: list[Ints]
    boundaries: list[Mask]

    def __post_init__(self) -> None:
        if not self.segmentations:
            raise InputError("the truth holds no segmentation")
        if len({layer.shape for layer in (*self.segmentations, *self.boundaries)}) > 1:
            raise InputError("the truth's segmentations differ in size")

    @classmethod
    def from_labels(cls, label_maps: Sequence[NDArray[Any]]) -> "Truth":
        segmentations = [as_labels(labels) for labels in label_maps]
        return cls(segmentations, [thin(label_boundary(labels)) for labels in segmentations])

    @property
    def shape(self) -> tuple[int, ...]:
        return self.segmentations[0].shape

    def check_size(self, shape: tuple[int, ...], *, doubled: bool = False) -> None:
        """Refuse a result of another size. A ``ucm2`` is ``doubled``."""
        check_shape(shape, tuple(2 * side + 1 for side in self.shape) if doubled else self.shape)

    @functools.cached_property
    def regions(self) -> TrueRegions:
        people, run_counts = [], []
        for labels in self.segmentations:
            flat = labels.reshape(-1)
            cuts = np.r_[0, np.flatnonzero(flat[1:] != flat[:-1]) + 1, flat.size]
            run_labels = flat[cuts[:-1]]
            order = np.argsort(run_labels, kind="stable")
            people.append(np.stack([cuts[order], cuts[order + 1]], axis=1))
            run_counts.append(np.unique(run_labels, return_counts=True)[1])
        runs = np.concatenate(people)
        first_run = np.r_[0, np.cumsum(np.concatenate(run_counts))]
        areas = np.add.reduceat(runs[:, 1] - runs[:, 0], first_run[:-1])
        return TrueRegions(runs, first_run, areas)


def check_shape(shape: tuple[int, ...], expected: tuple[int, ...]) -> None:
    if shape != expected:
        got, wanted = ("×".join(map(str, sides[::-1])) for sides in (shape, expected))
        raise InputError(f"size mismatch: this is {got}, and its truth calls for {wanted}")


def read_truth(path: str | Path) -> Truth:
    """Read a BSDS ``groundTruth`` .mat file, or a label image as one person's work."""
    path = Path(path)
    if path.suffix.lower() != ".mat":
        from multiseg_cli.files.read.labels import read_labels

        return Truth.from_labels([read_labels(path)])
    cells = read_variable(path, "groundTruth")
    try:
        people = [(cell["Segmentation"].item(), cell["Boundaries"].item()) for cell in cells.flat]
        boundaries = [np.ascontiguousarray(boundary, bool) for _, boundary in people]
    except (IndexError, TypeError, ValueError):
        raise InputError("groundTruth must be cells with Segmentation and Boundaries") from None
    return Truth([as_labels(labels) for labels, _ in people], boundaries)


def as_labels(labels: NDArray[Any]) -> Ints:
    """Check a label map, and renumber it if its values could not index a table of its size."""
    labels = np.asarray(labels)
    if labels.ndim != 2 or labels.size == 0 or labels.dtype.kind not in "buif":
        raise InputError(f"expected an (H, W) label map, got {labels.dtype} {labels.shape}")
    if labels.dtype.kind == "f" and np.any(labels != np.rint(labels)):
        raise InputError("labels must be whole numbers")
    if labels.min() < 0 or labels.max() > labels.size:
        labels = np.unique(labels, return_inverse=True)[1].reshape(labels.shape)
    return np.ascontiguousarray(labels, np.int32)
