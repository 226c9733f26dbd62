"""Small leaves that follow edges: basins, of which the large ones are cut along a grid."""

import math
from typing import NamedTuple

import numpy as np

from multiseg_cli.arrays import Floats, Ints, Mask
from multiseg_cli.cues.gradients import gradient_magnitude
from multiseg_cli.image.resample import blur
from multiseg_cli.image.windows import Tile
from multiseg_cli.kernels import kernel
from multiseg_cli.regions.adjacency import find_borders, region_sums
from multiseg_cli.regions.basins import basins
from multiseg_cli.regions.hierarchy import relabel
from multiseg_cli.regions.merging import AREA
from multiseg_cli.regions.pieces import label_pieces

# Columns of the sums over a leaf, after AREA. They are the moments that the pyramid starts from.
ROW, COLUMN, LAB, SQUARE, COLUMNS = 1, 2, 3, 6, 7
# The basins are those of the edges plus this much gradient, blurred.
GRADIENT, BLUR = np.float32(1.5), 0.6
FAINTEST = np.float32(0.005)  # Below this, the network only ripples.
# The grid has at least this many cells, of at most this side. No leaf is larger than two of them.
LEAST_CELLS, WIDEST_CELL = 6000, 12


class Leaves(NamedTuple):
    """``sums`` has a row for each label and for 0. ``edge`` is the map that they follow."""

    labels: Ints
    sums: Floats
    edge: Floats

    @property
    def leaf_count(self) -> int:
        return len(self.sums) - 1

    def borders(self) -> tuple[Ints, Floats]:
        """The pairs that touch, with the length and the summed strength of their borders."""
        found = find_borders(self.labels, self.leaf_count)
        return found.pairs, np.column_stack([found.lengths(), found.sums(self.edge)])

    def grouped(self, table: Ints) -> "Leaves":
        """With each leaf in the region that ``table`` gives it."""
        sums = region_sums(table, int(table.max()), np.ascontiguousarray(self.sums.T))[:, 1:]
        return Leaves(relabel(self.labels, table), sums.astype(np.float32, order="C"), self.edge)


def cell_side(pixels: int) -> int:
    return min(max(math.isqrt(pixels // LEAST_CELLS), 1), WIDEST_CELL)


def find_leaves(edge: Floats, planes: Floats, valid: Mask, tile: Tile, cell: int) -> Leaves:
    """Those of a tile's core, from the edges, colours and mask of its window."""
    height = np.maximum(edge, FAINTEST) + GRADIENT * gradient_magnitude(planes)
    height, edge, planes, valid = (
        np.ascontiguousarray(layer[..., *tile.inner])
        for layer in (blur(height[None], BLUR)[0], edge, planes, valid)
    )
    labels, count = _small_basins(height, valid, cell)
    sums = np.zeros((count + 1, COLUMNS), np.float32)
    _sum_leaves(labels, planes, tile.core[0].start, tile.core[1].start, sums)
    sums[0] = 0
    return Leaves(labels, sums, edge)


def _small_basins(height: Floats, valid: Mask, cell: int) -> tuple[Ints, int]:
    labels, count = basins(height, valid)
    areas = np.bincount(labels.reshape(-1), minlength=count + 1)
    is_large = areas > 2 * cell * cell
    is_large[0] = False
    rows, columns = (np.arange(size, dtype=np.int32) // cell % 2 for size in labels.shape)
    _mark_cells(labels, is_large, rows, columns)
    pieces, label_of_piece = label_pieces(labels)
    return pieces, len(label_of_piece) - 1


@kernel(borrows=True)
def _mark_cells(labels: Ints, is_large: Mask, rows: Ints, columns: Ints) -> None:
    """Give the large basins two labels each, in a chequerboard."""
    for y in range(len(rows)):
        for x in range(len(columns)):
            label = labels[y, x]
            labels[y, x] = 2 * label + is_large[np.uint32(label)] * (rows[y] ^ columns[x])


@kernel(borrows=True)
def _sum_leaves(labels: Ints, planes: Floats, top: int, left: int, sums: Floats) -> None:
    for y in range(labels.shape[0]):
        for x in range(labels.shape[1]):
            leaf = np.uint32(labels[y, x])
            lightness, a, b = planes[0, y, x], planes[1, y, x], planes[2, y, x]
            sums[leaf, AREA] += np.float32(1)
            sums[leaf, ROW] += np.float32(top + y)
            sums[leaf, COLUMN] += np.float32(left + x)
            sums[leaf, LAB] += lightness
            sums[leaf, LAB + 1] += a
            sums[leaf, LAB + 2] += b
            sums[leaf, SQUARE] += lightness * lightness + a * a + b * b
