"""Regions as polygons that follow the pixels' sides exactly."""

import itertools
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from multiseg_cli.arrays import Ints, Longs, Mask
from multiseg_cli.kernels import kernel
from multiseg_cli.regions.runs import Runs, label_at, run_at, split_into_pieces, start_of


class Outlines(NamedTuple):
    """Rings of (x, y) corners: ring i is ``corners[starts[i]:ends[i]]`` and bounds ``label[i]``.

    Rings are closed, simple and sorted by label. Each 4-connected piece gives a shell, of positive
    area, and then its holes, of negative area.
    """

    corners: NDArray[Any]
    starts: Longs
    ends: Longs
    label: Ints
    is_shell: Mask

    def regions(self) -> Iterator[tuple[int, list[list[NDArray[Any]]]]]:
        """Each label with its pieces. A piece is its shell and then its holes."""
        rings = zip(self.label, self.is_shell, self.starts, self.ends, strict=True)
        for label, own_rings in itertools.groupby(rings, key=lambda ring: ring[0]):
            pieces: list[list[NDArray[Any]]] = []
            for _, is_shell, start, end in own_rings:
                if is_shell:
                    pieces.append([])
                pieces[-1].append(self.corners[start:end])
            yield int(label), pieces


def trace_outlines(runs: Runs, *, with_junctions: bool = False) -> Outlines:
    """``with_junctions`` adds a corner to a straight side wherever its neighbour changes."""
    pieces, label_of_piece = split_into_pieces(runs)
    sizes = _trace(pieces, with_junctions, np.empty((0, 2), np.int32), np.empty((0, 3), np.int64))
    corners, rings = np.empty((sizes[0], 2), np.int32), np.empty((sizes[1], 3), np.int64)
    _trace(pieces, with_junctions, corners, rings)
    # The sort is stable, and a piece's shell is met before its holes.
    piece, starts, ends = rings[np.lexsort((rings[:, 0], label_of_piece[rings[:, 0]]))].T
    return Outlines(corners, starts, ends, label_of_piece[piece], np.diff(piece, prepend=0) != 0)


@kernel(inline=True, borrows=True)
def _piece_at(pieces: Runs, x: int, y: int, dx: int, dy: int) -> int:
    """The piece that lies diagonally from a corner, by steps of ±1."""
    return label_at(pieces, x + (dx - 1) // 2, y + (dy - 1) // 2)


@kernel
def _trace(pieces: Runs, with_junctions: bool, corners: Ints, rings: Longs) -> tuple[int, int]:
    """Count corners and rings and, given room, write them. A ring is (piece, start, end)."""
    left_is_traced = np.zeros(len(pieces.labels), np.bool_)
    corner_count, ring_count = 0, 0
    for row in range(len(pieces.first) - 1):
        for run in range(pieces.first[row], pieces.first[row + 1]):
            piece = pieces.labels[run]
            if piece == 0 or left_is_traced[run]:
                continue
            start, column = corner_count, start_of(pieces, row, run)
            x, y, dx, dy = column, row, 0, -1  # As if it had come up the run's left side.
            while True:  # Walk with the piece on the right.
                if dy == -1:
                    left_is_traced[run_at(pieces, x, y)] = True
                left = _piece_at(pieces, x, y, dx + dy, dy - dx)
                # Left goes first where the piece touches itself at a corner: rings stay simple.
                if left == piece:
                    dx, dy, is_corner = dy, -dx, True
                elif _piece_at(pieces, x, y, dx - dy, dy + dx) == piece:
                    is_corner = with_junctions and left != _piece_at(
                        pieces, x, y, dy - dx, -dx - dy
                    )
                else:
                    dx, dy, is_corner = -dy, dx, True
                if is_corner:
                    if len(corners):
                        corners[corner_count, 0], corners[corner_count, 1] = x, y
                    corner_count += 1
                if x == column and y == row and corner_count > start + 1:
                    break
                x, y = x + dx, y + dy
            if len(rings):
                rings[ring_count, 0], rings[ring_count, 1] = piece, start
                rings[ring_count, 2] = corner_count
            ring_count += 1
    return corner_count, ring_count
