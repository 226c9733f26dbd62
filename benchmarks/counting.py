"""Finding small objects in large micrographs, drawn here and unlike the scenes fitted on."""

import argparse
from typing import Any

import numpy as np
from common import heading, row
from numpy.typing import NDArray
from scipy import ndimage, sparse
from scipy.spatial import KDTree
from skimage.segmentation import find_boundaries

from multiseg_cli import segment
from multiseg_cli.arrays import Ints

Scene = tuple[NDArray[Any], Ints]  # The truth is 0 on the background.
RADIUS, PITCH = 8, 64
FOUND_IOU = 0.7


def _nearest(sites: NDArray[Any], side: int) -> tuple[NDArray[Any], Ints]:
    distance, index = KDTree(sites).query(np.indices((side, side)).reshape(2, -1).T)
    return distance.reshape(side, side), index.reshape(side, side).astype(np.int32) + 1


def discs(rng: np.random.Generator, noise: float, *, pairs: bool = False) -> Scene:
    """1,024 discs, or 1,024 touching pairs, in 16 bits. ``noise`` is a share of their contrast."""
    centres = (np.indices((32, 32)).reshape(2, -1).T + 0.5) * PITCH + rng.uniform(
        -12, 12, (1024, 2)
    )
    if pairs:
        angle = rng.uniform(0, np.pi, 1024)
        half = 0.92 * RADIUS * np.column_stack([np.sin(angle), np.cos(angle)])
        centres = np.concatenate([centres - half, centres + half])
    distance, nearest = _nearest(centres, 32 * PITCH)
    truth = nearest * (distance <= RADIUS)
    return (2000 + 2000 * rng.normal(truth > 0, noise)).clip(0).astype(np.uint16), truth


def grains(rng: np.random.Generator, count: int) -> Scene:
    truth = _nearest(rng.uniform(0, 1024, (count, 2)), 1024)[1]
    tones = np.where(find_boundaries(truth), 50, rng.uniform(140, 200, count + 1)[truth])
    return rng.normal(ndimage.gaussian_filter(tones, 0.7), 8).clip(0, 255).astype(np.uint8), truth


def measure(labels: Ints, truth: Ints) -> tuple[str, str, str]:
    """The share of objects found, the error of the count, and the mean error of their areas."""
    shared = sparse.csr_array((np.ones(truth.size), (truth.ravel(), labels.ravel())))
    areas, true_areas = shared.sum(0), shared.sum(1)[1:]
    match, common = shared.argmax(axis=1)[1:], shared.max(axis=1).toarray()[1:]
    found = common >= FOUND_IOU * (true_areas + areas[match] - common)
    count = labels.max()
    bias = np.mean(areas[match][found] / true_areas[found]) - 1 if found.any() else np.nan
    return f"{found.mean():.1%}", f"{count / truth.max() - 1:+.1%}", f"{bias:+.1%}"


def main() -> None:
    arguments = argparse.ArgumentParser(description=__doc__)
    arguments.add_argument("--general", default="swa", help="the preset that is told the count")
    arguments.add_argument("--counter", default="swa-objects", help="the preset that is not")
    options, rng = arguments.parse_args(), np.random.default_rng(0)
    scenes = {f"Discs, noise {noise:.0%}": discs(rng, noise) for noise in (0.1, 0.3)}
    scenes["Touching pairs, noise 10%"] = discs(rng, 0.1, pairs=True)
    scenes |= {f"{count} grains": grains(rng, count) for count in (100, 600)}
    heading("Scene", f"{options.general} at the true K", options.counter, "Its count", "Its areas")
    for name, (picture, truth) in scenes.items():
        told = segment(picture, options.general).cut(len(np.unique(truth)))
        row(name, measure(told, truth)[0], *measure(segment(picture, options.counter).cut(), truth))


if __name__ == "__main__":
    main()
