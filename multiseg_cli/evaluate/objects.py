"""The measures of counting: objects matched one to one by their IoU, with 0 as the background."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy import sparse

from multiseg_cli.arrays import Doubles, Ints
from multiseg_cli.files.read.frames import read_header
from multiseg_cli.files.read.labels import read_label_stack, read_labels
from multiseg_cli.regions.pieces import label_pieces

THRESHOLDS = np.arange(10, 20) / 20


class ObjectScores(NamedTuple):
    """``precision`` is TP / (TP + FP + FN) at IoU 0.5, and ``mean_precision`` over 0.5 to 0.95.

    ``count_error`` is |found − true| / true. A blank picture scores 1 if nothing is found on it.
    """

    precision: float
    mean_precision: float
    f1: float
    count_error: float
    found: int
    true: int


def read_objects(path: Path) -> Ints:
    """Read a label image or z-stack. In a mask of one value, each connected piece is an object."""
    labels = (
        read_labels(path) if read_header(path, volume=True).frames == 1 else read_label_stack(path)
    )
    if (top := labels.max()) and np.all((labels == 0) | (labels == top)):
        return label_pieces(labels)[0]
    if top > labels.size:
        return np.searchsorted(np.union1d(labels, 0), labels).astype(np.int32)
    return labels


def matched_ious(overlap: sparse.csr_array) -> Doubles:
    """For each row of a table of shared pixels, its IoU with a true object if 0.5 or more, else 0.

    Row 0 and column 0 are the backgrounds.
    """
    found_areas, true_areas, shared = overlap.sum(axis=1), overlap.sum(axis=0), overlap.tocoo()
    found, true = shared.coords
    iou = shared.data / (found_areas[found] + true_areas[true] - shared.data)
    # Only two exact halves can match one object, and then the first does.
    matches = np.flatnonzero((iou >= THRESHOLDS[0]) & (found > 0) & (true > 0))
    matches = matches[np.unique(true[matches], return_index=True)[1]]
    ious = np.zeros(len(found_areas))
    ious[found[matches]] = iou[matches]
    return ious


def score_objects(labels: Ints, truth: Ints) -> ObjectScores:
    """Score one label map, or volume, against another of the same shape."""
    overlap = _shared_pixels(labels.ravel(), truth.ravel())
    found, true = (int(np.count_nonzero(overlap.sum(axis=axis)[1:])) for axis in (1, 0))
    if not found + true:
        return ObjectScores(1.0, 1.0, 1.0, 0.0, 0, 0)
    hits = np.count_nonzero(matched_ious(overlap) >= THRESHOLDS[:, None], axis=1)
    precisions = hits / (found + true - hits)
    f1, error = 2 * hits[0] / (found + true), abs(found - true) / max(true, 1)
    return ObjectScores(
        float(precisions[0]), float(precisions.mean()), float(f1), error, found, true
    )


def _shared_pixels(labels: Ints, truth: Ints) -> sparse.csr_array:
    """Counted by runs, which are far fewer than pixels."""
    changes = (labels[1:] != labels[:-1]) | (truth[1:] != truth[:-1])
    starts = np.concatenate([[0], np.flatnonzero(changes) + 1])
    lengths = np.diff(starts, append=labels.size).astype(float)
    return sparse.csr_array((lengths, (labels[starts], truth[starts])))


def summarise_objects(scores: Sequence[ObjectScores]) -> ObjectScores:
    """The means over the images, the median of their count errors, and the total counts."""
    table = np.array(scores)
    precision, mean_precision, f1 = table[:, :3].mean(axis=0).tolist()
    found, true = map(int, table[:, 4:].sum(axis=0))
    return ObjectScores(precision, mean_precision, f1, float(np.median(table[:, 3])), found, true)
