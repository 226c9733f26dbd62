"""The height at which each boundary goes: as a grey picture, and as the benchmark's ``ucm2``."""

from pathlib import Path

import numpy as np

from multiseg_cli.arrays import Floats, Ints
from multiseg_cli.files import atomic
from multiseg_cli.files.result import Result, required, with_extension
from multiseg_cli.files.write.png import write_png
from multiseg_cli.kernels import kernel
from multiseg_cli.regions.ancestry import joining_merge, link_leaves
from multiseg_cli.regions.hierarchy import Hierarchy

# Larger maps are saved as singles: the heights have no more digits, and a .mat is limited in size.
MOST_DOUBLES = 1 << 25


def write_boundaries(stem: Path, result: Result) -> list[Path]:
    """A pixel shows the corner below and right of it, which is what the benchmark scores."""
    hierarchy = required(result.segmentation.hierarchy, "hierarchy")
    right, below = _side_heights(hierarchy)
    strength = _corner_heights(right, below, out=right)
    strength *= 255
    path = with_extension(stem, ".png")
    write_png(path, np.rint(strength, out=strength).astype(np.uint8))
    return [path]


def write_ucm2(stem: Path, result: Result) -> list[Path]:
    import scipy.io

    right, below = _side_heights(required(result.segmentation.hierarchy, "hierarchy"))
    height, width = right.shape
    precision = np.float64 if 4 * right.size <= MOST_DOUBLES else np.float32
    ucm2 = np.zeros((2 * height + 1, 2 * width + 1), precision, order="F")
    ucm2[1::2, 2::2], ucm2[2::2, 1::2] = right, below
    ucm2[0, 2::2], ucm2[2::2, 0] = right[0], below[:, 0]
    ucm2[2::2, 2::2] = _corner_heights(right, below, out=right)
    del right, below
    path = with_extension(stem, ".mat")
    with atomic.writing(path) as file:
        scipy.io.savemat(file, {"ucm2": ucm2}, do_compression=True)
    return [path]


def _side_heights(hierarchy: Hierarchy) -> tuple[Floats, Floats]:
    """The height of each pixel's right and lower side: 0 on the frame, 1 where nothing merges."""
    right, below = np.zeros((2, *hierarchy.leaves.shape), np.float32)
    links = link_leaves(hierarchy.merges, hierarchy.leaf_count)
    heights = np.append(hierarchy.heights, 1).astype(np.float32)
    _fill_sides(hierarchy.leaves, links, heights, right, below)
    return right, below


@kernel
def _fill_sides(leaves: Ints, links: Ints, heights: Floats, right: Floats, below: Floats) -> None:
    height, width = leaves.shape
    for y in range(height):
        for x in range(width):
            leaf = leaves[y, x]
            if x + 1 < width and leaves[y, x + 1] != leaf:
                right[y, x] = heights[joining_merge(links, leaf, leaves[y, x + 1])]
            if y + 1 < height and leaves[y + 1, x] != leaf:
                below[y, x] = heights[joining_merge(links, leaf, leaves[y + 1, x])]


@kernel
def _corner_heights(right: Floats, below: Floats, out: Floats) -> Floats:
    """The highest of four sides at each pixel's lower right corner. ``out`` may be ``right``."""
    height, width = right.shape
    for y in range(height):
        for x in range(width):
            upright = max(right[y, x], right[min(y + 1, height - 1), x])
            out[y, x] = max(upright, max(below[y, x], below[y, min(x + 1, width - 1)]))
    return out
