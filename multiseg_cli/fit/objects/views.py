"""Random views of labelled objects, at any pose and magnification, with the network's targets."""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from scipy import ndimage

from multiseg_cli.arrays import Bytes, Doubles, Floats, Ints, Mask
from multiseg_cli.engines.swa.learned.objects.outputs import USUAL_DIAMETER
from multiseg_cli.fit.scenes.surfaces import borders_of, log_uniform
from multiseg_cli.fit.views import mirror
from multiseg_cli.image.resample import resize
from multiseg_cli.kernels import kernel
from multiseg_cli.regions.adjacency import region_sums

MASKED = -1
FULL_SCALE = 65535
SEAM = 3  # In pixels of the view, either side of the picture's frame.
# The planes of a view's targets. WHOLE is 0 where the view mirrors the picture beyond its frame.
IS_OBJECT, IS_OUTLINE, DEPTH_SHARE, DOWN, ACROSS, LOG_SIZE, WHOLE, KNOWN = range(8)


class Specimen(NamedTuple):
    """A picture at every halving, and its objects 1..n; 0 is the ground.

    ``shapes`` holds each label's centroid and radius, and ``depth`` runs to 255 in each object.
    """

    octaves: list[NDArray[np.uint16]]
    labels: Ints
    depth: Bytes
    shapes: Doubles


class Pose(NamedTuple):
    """View pixel p shows the picture at ``corner + axes @ p``."""

    axes: Doubles
    corner: Doubles


class View(NamedTuple):
    planes: Floats
    labels: Ints
    targets: Floats


def make_specimen(planes: Floats, labels: Ints) -> Specimen:
    """``planes`` is grey or RGB in the working range, and ``labels`` is MASKED where unknown."""
    octaves = [planes]
    while min(shape := octaves[-1].shape[1:]) >= 8:
        octaves.append(resize(octaves[-1], (shape[0] // 2, shape[1] // 2)))
    objects = np.maximum(labels, 0)
    sums = region_sums(objects, int(objects.max()), np.indices(labels.shape, np.float32))
    area = np.maximum(sums[:, :1], 1)
    distance = borders_of(objects)
    deepest = ndimage.maximum(distance, objects, np.arange(len(sums)))
    return Specimen(
        [np.rint(octave.clip(0, 1) * FULL_SCALE).astype(np.uint16) for octave in octaves],
        labels,
        (255 * (objects > 0) * distance / deepest[objects]).astype(np.uint8),
        np.hstack([sums[:, 1:] / area + 0.5, np.sqrt(area / np.pi)]),
    )


def random_pose(specimen: Specimen, side: int, rng: Generator) -> Pose:
    """A turned, flipped, stretched and zoomed square, mostly inside the picture."""
    size = np.array(specimen.labels.shape)
    zoom, angle, stretch = 1.0, np.pi / 2 * rng.integers(4), 1.0
    if (choice := rng.random()) > 0.2:  # The rest keep the crisp noise that interpolation smooths.
        zoom, stretch = log_uniform(rng, 0.6, 1.6), np.exp(rng.normal(0, 0.08))
        angle += rng.uniform(-1, 1) * np.pi / 4 * (rng.random() < 0.7)
    if choice > 0.72 and len(specimen.shapes) > 1:
        typical = 2 * np.median(specimen.shapes[1:, 2])
        zoom = np.clip(log_uniform(rng, 9, 110) / typical, min(100 / size.min(), 1), 4)
    turn = np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
    axes = np.diag([stretch, rng.choice([-1, 1]) / stretch]) @ turn / zoom
    slack = np.abs(size - side / zoom) / 2
    return Pose(axes, np.rint(size / 2 + rng.uniform(-slack, slack) - axes.sum(1) * side / 2))


def take_view(specimen: Specimen, pose: Pose, side: int) -> View:
    step = np.sqrt(abs(np.linalg.det(pose.axes)))
    octave = specimen.octaves[int(np.clip(np.log2(step) + 0.35, 0, len(specimen.octaves) - 1))]
    inverse = np.linalg.inv(pose.axes) * step
    return View(*_warp(octave, *specimen[1:], *pose, inverse, step, side))


def is_mirrored(specimen: Specimen, pose: Pose, side: int) -> Mask:
    """Where a view looks past the picture's frame."""
    places = np.moveaxis(np.indices((side, side)), 0, 2) + 0.5
    places = pose.corner + places @ pose.axes.T
    return np.logical_or.reduce((places < 0) | (places >= specimen.labels.shape), axis=2)


@kernel(inline=True, borrows=True)
def _sample(plane: NDArray[np.unsignedinteger], v: float, u: float) -> float:
    top, left = int(v), int(u)
    bottom, right = min(top + 1, plane.shape[0] - 1), min(left + 1, plane.shape[1] - 1)
    upper = plane[top, left] * (1 - u + left) + plane[top, right] * (u - left)
    lower = plane[bottom, left] * (1 - u + left) + plane[bottom, right] * (u - left)
    return upper + (v - top) * (lower - upper)


@kernel(reorder=True)
def _warp(
    octave: NDArray[np.uint16],
    labels: Ints,
    depth: Bytes,
    shapes: Doubles,
    axes: Doubles,
    corner: Doubles,
    inverse: Doubles,
    step: float,
    side: int,
) -> tuple[Floats, Ints, Floats]:
    (rows, columns), (count, small_rows, small_columns) = labels.shape, octave.shape
    planes, seen = np.empty((count, side, side), np.float32), np.empty((side, side), np.int32)
    targets = np.zeros((KNOWN + 1, side, side), np.float32)
    log_sizes = np.log(2 * shapes[:, 2] / step / USUAL_DIAMETER)
    for y in range(side):
        for x in range(side):
            row = corner[0] + axes[0, 0] * (y + 0.5) + axes[0, 1] * (x + 0.5)
            column = corner[1] + axes[1, 0] * (y + 0.5) + axes[1, 1] * (x + 0.5)
            v = mirror(row * (small_rows / rows), small_rows)
            u = mirror(column * (small_columns / columns), small_columns)
            for c in range(count):
                planes[c, y, x] = _sample(octave[c], v, u) * (1 / FULL_SCALE)
            v, u = mirror(row, rows), mirror(column, columns)
            seen[y, x] = label = labels[int(v + 0.5), int(u + 0.5)]
            targets[KNOWN, y, x] = label != MASKED
            if label > 0:
                down = (shapes[label, 0] - row) / shapes[label, 2]
                across = (shapes[label, 1] - column) / shapes[label, 2]
                targets[IS_OBJECT, y, x], targets[LOG_SIZE, y, x] = 1, log_sizes[label]
                targets[DEPTH_SHARE, y, x] = _sample(depth, v, u) * (1 / 255)
                targets[DOWN, y, x] = inverse[0, 0] * down + inverse[0, 1] * across
                targets[ACROSS, y, x] = inverse[1, 0] * down + inverse[1, 1] * across
                targets[WHOLE, y, x] = 0 <= row < rows and 0 <= column < columns
                # An object and its mirror image look like a touching pair, but have one label.
                if min(v, u, rows - 1 - v, columns - 1 - u) < SEAM * step:
                    targets[KNOWN, y, x] = 0
            if x and seen[y, x - 1] != label:
                targets[IS_OUTLINE, y, x - 1] = targets[IS_OUTLINE, y, x] = 1
            if y and seen[y - 1, x] != label:
                targets[IS_OUTLINE, y - 1, x] = targets[IS_OUTLINE, y, x] = 1
    return planes, seen, targets
