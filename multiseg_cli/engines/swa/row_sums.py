"""One row of a sparse product, added up in a dense array."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from multiseg_cli.arrays import Floats
from multiseg_cli.engines.swa.graph import Sparse, column_of, entries
from multiseg_cli.kernels import kernel


class RowSums(NamedTuple):
    """``values`` is 0 but at the columns that open ``touched``. The caller keeps their count.

    Sums stay above zero once touched, which is how a column is listed only once.
    """

    values: Floats
    touched: NDArray[np.uint32]


def row_sums(width: int) -> RowSums:
    return RowSums(np.zeros(width, np.float32), np.empty(width + 1, np.uint32))


@kernel(inline=True, reorder=True, borrows=True)
def add_row(sums: RowSums, count: int, factor: np.float32, matrix: Sparse, row: int) -> np.uint64:
    """Add ``factor`` times a row of ``matrix``, and return the new count."""
    touched = np.uint64(count)
    for entry in entries(matrix, row):
        column = column_of(matrix, entry)
        touched = touch(sums, touched, column)
        sums.values[column] += factor * matrix.values[entry]
    return touched


@kernel(inline=True, borrows=True)
def touch(sums: RowSums, count: np.uint64, column: int) -> np.uint64:
    """List a column that is about to be added to, and return the new count."""
    sums.touched[count] = column
    return count + np.uint64(sums.values[column] == 0)


@kernel(inline=True, borrows=True)
def take(sums: RowSums, place: int) -> tuple[np.uint32, np.float32]:
    """A touched column and its sum, which is cleared for the next row."""
    column = sums.touched[place]
    value, sums.values[column] = sums.values[column], 0
    return column, value
