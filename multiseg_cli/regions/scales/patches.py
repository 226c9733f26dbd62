"""What is kept of a tile at full size: sums over its leaves and borders, and its four sides."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from multiseg_cli.arrays import Doubles, Floats, Ints
from multiseg_cli.image.windows import Tile, Window
from multiseg_cli.kernels import kernel
from multiseg_cli.regions.adjacency import Borders, find_borders
from multiseg_cli.regions.pieces import label_pieces
from multiseg_cli.regions.scales.contours import Contours
from multiseg_cli.regions.scales.starkness import starkness
from multiseg_cli.regions.scales.thinning import Tree

FIRST, MIDDLE = 0, 1
REACH = 4  # Neighbouring tiles compare their leaves this far to either side of their seam.


class Side(NamedTuple):
    """``band`` (2·REACH, L) holds the tile's leaves across a seam, from the upper or left on.

    ``pieces`` (L,) are the core's along it.
    """

    band: Ints
    pieces: Ints


class Patch(NamedTuple):
    """The pieces of a tile's leaves that lie in its core, numbered from 1.

    Row i of ``moments`` and ``places`` is piece i + 1's. The moments are its area, and the sums of
    its squared values and of each channel. The places are the (y, x) of its first pixel, and of
    the middle of its longest row.
    ``sums`` has each border's length, then its summed height at every octave, and its starkness.
    ``sides[axis]`` are the first and the last along that axis, and None at the picture's frame.
    """

    core: Window
    moments: Doubles
    places: Ints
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
    rows, columns = tile.inner
    moments, places = _measure_pieces(pieces, count, planes, rows.start, columns.start)
    places += np.array([span.start for span in tile.core], np.int32)
    heights = tree.apart(leaf_of_piece[borders.pairs])
    stark = starkness(moments, moments, borders.pairs)
    sums = border_sums(borders, heights, stark, contours, tile.core)
    sides = [_sides(leaves[:, columns], pieces, rows), _sides(leaves[rows].T, pieces.T, columns)]
    return pieces, Patch(tile.core, moments, places, borders.pairs, sums, tree, sides)


def border_sums(
    borders: Borders, heights: Floats, stark: Floats, contours: Sequence[Contours], window: Window
) -> Floats:
    lengths = borders.lengths()
    coarse = (octave.along(borders, window) for octave in contours)
    return np.column_stack([lengths, lengths * heights, *coarse, lengths * stark])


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
    moments, places = np.zeros((count + 1, 2 + len(planes))), np.zeros((count + 1, 2, 2), np.int32)
    longest, ends = np.zeros(count + 1, np.int32), np.empty(pieces.shape[1], np.int32)
    for y, row in enumerate(pieces):
        runs = 0
        for x in range(1, len(row)):
            ends[runs] = x
            runs += row[x] != row[x - 1]
        ends[runs], start = len(row), 0
        for end in ends[: runs + 1]:
            piece = np.uint32(row[start])
            if not longest[piece]:
                places[piece, FIRST, 0], places[piece, FIRST, 1] = y, start
            if end - start > longest[piece]:
                longest[piece] = end - start
                places[piece, MIDDLE, 0], places[piece, MIDDLE, 1] = y, (start + end) // 2
            moments[piece, 0] += end - start
            for c in range(len(planes)):
                values, total, squares = planes[c, top + y, left + start : left + end], 0.0, 0.0
                for value in values:
                    total, squares = total + value, squares + value * value
                moments[piece, 1] += squares
                moments[piece, 2 + c] += total
            start = end
    return moments[1:], places[1:]
