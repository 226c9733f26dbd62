"""What the coarser octaves say of a border at full size."""

from typing import NamedTuple

import numpy as np

from multiseg_cli.arrays import Bytes, Floats, Ints
from multiseg_cli.image.windows import Window
from multiseg_cli.kernels import kernel
from multiseg_cli.regions.adjacency import Borders, find_borders
from multiseg_cli.regions.scales.thinning import Tree

LEVELS = 255


class Contours(NamedTuple):
    """An octave's borders, drawn with their heights on the pixels of both sides.

    A coarse border is placed only to within one of its pixels, which that width allows for.
    """

    drawing: Bytes
    pixel: tuple[float, float]

    def along(self, borders: Borders, window: Window) -> Floats:
        """The sum of the heights over each border of a full-size window's labels."""
        rows, columns = (
            ((np.arange(span.start, span.stop) + 0.5) / size).astype(np.int32).clip(max=count - 1)
            for span, size, count in zip(window, self.pixel, self.drawing.shape, strict=True)
        )
        return _sum_heights(self.drawing, rows, columns, borders.cracks, len(borders.pairs))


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
