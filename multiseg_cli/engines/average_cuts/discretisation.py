"""Step 3, from K eigenvectors to K classes (Yu and Shi 2003).

Rows are put on the unit sphere. Then each takes its nearest axis, and the axes turn to fit their
rows, until nothing improves.
"""

import numpy as np

from multiseg_cli.arrays import Doubles, Floats, Ints
from multiseg_cli.kernels import kernel

TRIAL_ROWS = 3000  # Starts are compared on a sample of this size.
MOST_TURNS = 50
SETTLED = 1e-5


def discretise(vectors: Floats, *, starts: int, seed: int) -> Ints:
    """Give each row of (n, K) vectors one of the classes 0..K−1, none of which stays empty."""
    lengths = np.sqrt(np.einsum("ij,ij->i", vectors, vectors))
    rows = np.ascontiguousarray(vectors / np.maximum(lengths, 1e-30)[:, None])
    random = np.random.default_rng(seed)
    chosen = np.sort(random.choice(len(rows), min(len(rows), TRIAL_ROWS), replace=False))
    trial = rows[chosen]
    firsts = random.choice(len(trial), min(len(trial), starts), replace=False)
    attempts = [_alternate(trial, _spread_axes(trial, first)) for first in firsts]
    _, axes, _ = max(attempts, key=lambda attempt: attempt[0])
    _, axes, classes = _alternate(rows, axes)
    _fill_empty_classes(classes, rows, axes)
    return classes


def _spread_axes(rows: Floats, first: int) -> Floats:
    """K rows that are as near to orthogonal as can be picked one by one."""
    axes = [rows[first]]
    overlap = np.zeros(len(rows), np.float32)
    for _ in range(rows.shape[1] - 1):
        overlap += np.abs(rows @ axes[-1])
        axes.append(rows[overlap.argmin()])
    return np.array(axes)


def _alternate(rows: Floats, axes: Floats) -> tuple[float, Floats, Ints]:
    classes = np.empty(len(rows), np.int32)
    fit = 0.0
    for _ in range(MOST_TURNS):
        sums = _assign(axes @ rows.T, rows, classes)
        left, singular, right = np.linalg.svd(sums)
        axes = (left @ right).astype(np.float32)
        previous, fit = fit, float(singular.sum())
        if fit - previous <= SETTLED * fit:
            break
    return fit, axes, classes


def _fill_empty_classes(classes: Ints, rows: Floats, axes: Floats) -> None:
    """Give an axis that won no row the rows that lie nearer to its best row than to their axes."""
    sizes = np.bincount(classes, minlength=len(axes))
    for empty in np.flatnonzero(sizes == 0):
        founder = np.where(sizes[classes] > 1, rows @ axes[empty], -np.inf).argmax()
        donor = classes[founder]
        members = np.flatnonzero(classes == donor)
        pull = rows[members] @ (rows[founder] - axes[donor])
        moved = members[pull > max(np.median(pull), 0)]
        classes[moved if len(moved) else founder] = empty
        sizes = np.bincount(classes, minlength=len(axes))


@kernel
def _assign(scores: Floats, rows: Floats, classes: Ints) -> Doubles:
    """Take each row's best of (K, n) scores, and sum the rows of each class."""
    count, size = scores.shape
    best = np.full(size, -np.inf, np.float32)
    for axis in range(count):
        score = scores[axis]
        for i in range(size):
            leader, leading = best[i], classes[i]
            classes[i] = axis if score[i] > leader else leading
            best[i] = max(score[i], leader)
    sums = np.zeros((count, count))
    for i in range(size):
        chosen = np.uint32(classes[i])
        for j in range(count):
            sums[chosen, j] += rows[i, j]
    return sums
