"""What the coarser octaves say of a border at full size."""

from typing import NamedTuple

import numpy as np

from multiseg_cli.arrays import Bytes, Floats, Ints, Longs
from multiseg_cli.image.windows import Window
from multiseg_cli.kernels import kernel
from multiseg_cli.regions.adjacency import Borders, find_borders
from multiseg_cli.regions.scales.thinning import Tree

LEVELS = 255


class Contours(NamedTuple):
    """A tiled octave's borders, drawn with their heights on the pixels of both sides.

    A coarse border is placed only to within one of its pixels, which that width allows for.
    """

    drawing: Bytes
    pixel: tuple[float, float]

    def along(self, borders: Borders, window: Window) -> Floats:
        """The sum of the heights over each border of a full-size window's labels."""
        rows, columns = (
            _under(np.arange(span.start, span.stop), size, count)
            for span, size, count in zip(window, self.pixel, self.drawing.shape, strict=True)
        )
        return _sum_heights(self.drawing, rows, columns, borders.cracks, len(borders.pairs))


class Summit(NamedTuple):
    """The hierarchy of a small version that is in one piece."""

    leaves: Ints
    tree: Tree
    pixel: tuple[float, float]

    def leaves_at(self, places: Ints) -> Ints:
        """For rows of (y, x) at full size."""
        return self.leaves[*map(_under, places.T, self.pixel, self.leaves.shape)]


NO_SUMMIT = Summit(
    np.zeros((1, 1), np.int32), Tree(np.zeros((1, 2), np.int32), np.ones(1, np.float32), 0), (1, 1)
)


def _under(places: Ints | Longs, pixel: float, count: int) -> Ints:
    return np.minimum((places + 0.5) / pixel, count - 1).astype(np.int32)


def draw_contours(leaves: Ints, tree: Tree) -> Bytes:
    borders = find_borders(leaves, len(tree.links) - 1)
    drawing = np.zeros(leaves.shape, np.uint8)
    heights = np.rint(LEVELS * tree.apart(borders.pairs)).astype(np.uint8)
    _draw(borders.cracks, heights, drawing.reshape(-1))
    return drawing


@kernel(borrows=True)
def _draw(cracks: Ints, heights: Bytes, drawing: Bytes) -> None:
    for i in range(len(cracks)):
        for side in range(2):
            place = np.uint32(cracks[i, side])
            drawing[place] = max(drawing[place], heights[np.uint32(cracks[i, 2])])


@kernel
def _sum_heights(drawing: Bytes, rows: Ints, columns: Ints, cracks: Ints, count: int) -> Floats:
    sums, width = np.zeros(count, np.float32), np.uint32(len(columns))
    for i in range(len(cracks)):
        y, x = divmod(np.uint32(cracks[i, 0]), width)
        height = drawing[np.uint32(rows[y]), np.uint32(columns[x])]
        sums[np.uint32(cracks[i, 2])] += np.float32(1 / LEVELS) * height
    return sums
