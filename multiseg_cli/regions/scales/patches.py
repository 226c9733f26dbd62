"""What is kept of a tile at full size: sums over its leaves and borders, and its four sides."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from multiseg_cli.arrays import Doubles, Floats, Ints, Longs
from multiseg_cli.image.windows import Tile, Window
from multiseg_cli.kernels import kernel
from multiseg_cli.regions.adjacency import Borders, find_borders
from multiseg_cli.regions.pieces import label_pieces
from multiseg_cli.regions.scales.contours import Contours
from multiseg_cli.regions.scales.thinning import Tree

REACH = 4  # Neighbouring tiles compare their leaves this far to either side of their seam.


class Side(NamedTuple):
    """``band`` (2·REACH, L) holds the tile's leaves across a seam, from the upper or left on.

    ``pieces`` (L,) are the core's along it.
    """

    band: Ints
    pieces: Ints


class Patch(NamedTuple):
    """The pieces of a tile's leaves that lie in its core, numbered from 1.

    Row i of ``moments`` and ``starts`` is piece i + 1's: its area, the sums of its squared values
    and of each channel, and its first pixel's (y, x).
    ``sums`` has each border's length, then its summed height at every octave. ``sides[axis]`` are
    the first and the last along that axis, and None at the picture's frame.
    """

    core: Window
    moments: Doubles
    starts: Longs
    pairs: Ints
    sums: Floats
    tree: Tree
    sides: list[list[Side | None]]


def make_patch(
    planes: Floats, leaves: Ints, tree: Tree, tile: Tile, contours: Sequence[Contours]
) -> tuple[Ints, Patch]:
    """Also gives the pieces of the core."""
    pieces, leaf_of_piece = label_pieces(np.ascontiguousarray(leaves[tile.inner]))
    count = len(leaf_of_piece) - 1
    borders = find_borders(pieces, count)
    sums = border_sums(borders, tree.apart(leaf_of_piece[borders.pairs]), contours, tile.core)
    rows, columns = tile.inner
    moments, firsts = _measure_pieces(pieces, count, planes, rows.start, columns.start)
    starts = np.column_stack(np.divmod(firsts, pieces.shape[1])) + [s.start for s in tile.core]
    sides = [_sides(leaves[:, columns], pieces, rows), _sides(leaves[rows].T, pieces.T, columns)]
    return pieces, Patch(tile.core, moments, starts, borders.pairs, sums, tree, sides)


def border_sums(
    borders: Borders, heights: Floats, contours: Sequence[Contours], window: Window
) -> Floats:
    lengths = borders.lengths()
    coarse = (octave.along(borders, window) for octave in contours)
    return np.column_stack([lengths, lengths * heights, *coarse])


def _sides(leaves: Ints, pieces: Ints, core: slice) -> list[Side | None]:
    return [
        Side(leaves[seam - REACH : seam + REACH].copy(), edge.copy())
        if 0 < seam < len(leaves)
        else None
        for seam, edge in ((core.start, pieces[0]), (core.stop, pieces[-1]))
    ]


@kernel
def _measure_pieces(
    pieces: Ints, count: int, planes: Floats, top: int, left: int
) -> tuple[Doubles, Ints]:
    """Run by run. The pieces' corner is at (top, left) of the planes."""
    moments, firsts = np.zeros((count + 1, 2 + len(planes))), np.zeros(count + 1, np.int32)
    height, width = pieces.shape
    ends, running = np.empty(width + 1, np.uint32), np.zeros((width + 1, 2))
    for y in range(height):
        row, runs = pieces[y], 0
        for x in range(1, width):
            ends[runs] = x
            runs += row[x] != row[x - 1]
        ends[runs] = width
        start = np.uint32(0)
        for end in ends[: runs + 1]:
            piece = np.uint32(row[start])
            firsts[piece] = firsts[piece] if moments[piece, 0] else y * width + start
            moments[piece, 0] += end - start
            start = end
        for c in range(len(planes)):
            values, total, squares = planes[c, top + y, left:], 0.0, 0.0
            for x in range(width):
                total, squares = total + values[x], squares + np.float64(values[x]) ** 2
                running[x + 1, 0], running[x + 1, 1] = squares, total
            start = np.uint32(0)
            for end in ends[: runs + 1]:
                piece = np.uint32(row[start])
                moments[piece, 1] += running[end, 0] - running[start, 0]
                moments[piece, 2 + c] += running[end, 1] - running[start, 1]
                start = end
    return moments[1:], firsts[1:]
