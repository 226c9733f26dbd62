"""Sparse matrices, and the graph at the foot of the pyramid (section 2)."""

from typing import NamedTuple

import numpy as np

from multiseg_cli.arrays import Floats, Ints, Mask
from multiseg_cli.kernels import kernel

# Couplings shrink level after level; these bounds keep them clear of float32's slow denormals.
MOST_EXPONENT = np.float32(18)
LEAST_WEIGHT = np.float32(1e-24)


class Sparse(NamedTuple):
    """Compressed rows: row i holds ``values[starts[i]:starts[i + 1]]`` at those ``columns``."""

    starts: Ints
    columns: Ints
    values: Floats

    def rows(self) -> Ints:
        """The row of each entry."""
        return np.repeat(np.arange(len(self.starts) - 1, dtype=np.int32), np.diff(self.starts))

    def trimmed(self) -> "Sparse":
        """Without the room that was not needed."""
        size = int(self.starts[-1])
        return Sparse(self.starts, self.columns[:size], self.values[:size])


def empty_sparse(rows: int, room: int) -> Sparse:
    """For a kernel to fill, row by row."""
    return Sparse(
        np.zeros(rows + 1, np.int32), np.empty(room, np.int32), np.empty(room, np.float32)
    )


@kernel(inline=True, borrows=True)
def entries(matrix: Sparse, row: int) -> range:
    """Unsigned positions, which spare every look-up numba's test for a negative index."""
    return range(
        np.uint32(matrix.starts[np.uint32(row)]), np.uint32(matrix.starts[np.uint32(row + 1)])
    )


@kernel(inline=True, borrows=True)
def column_of(matrix: Sparse, entry: int) -> np.uint32:
    return np.uint32(matrix.columns[entry])


def decay(exponents: Floats) -> Floats:
    """exp(−x), in place."""
    np.minimum(exponents, MOST_EXPONENT, out=exponents)
    return np.exp(np.negative(exponents, out=exponents), out=exponents)


def pixel_graph(values: Floats, valid: Mask, alpha: float) -> Sparse:
    """Couple 4-connected valid pixels by exp(−α‖I_i − I_j‖). ``values`` is (valid pixels, C)."""
    nodes = np.full((valid.shape[0] + 2, valid.shape[1] + 2), -1, np.int32)
    nodes[1:-1, 1:-1][valid] = np.arange(len(values), dtype=np.int32)
    starts, columns = _grid_neighbours(nodes, len(values))
    graph = Sparse(starts, columns, np.zeros(len(columns), np.float32))
    add_distances(graph, values, np.float32(alpha), graph.values)
    decay(graph.values)
    return graph


@kernel
def _grid_neighbours(nodes: Ints, count: int) -> tuple[Ints, Ints]:
    starts, columns = np.zeros(count + 1, np.int32), np.empty(4 * count + 1, np.int32)
    used = np.uint64(0)
    for y in range(len(nodes) - 2):
        above, row, below = nodes[y], nodes[y + 1], nodes[y + 2]
        for x in range(len(row) - 2):
            if row[x + 1] >= 0:
                for neighbour in (above[x + 1], row[x], row[x + 2], below[x + 1]):
                    columns[used] = neighbour
                    used += np.uint64(neighbour >= 0)
                starts[row[x + 1] + 1] = used
    return starts, columns[:used]


@kernel(reorder=True, borrows=True)
def add_distances(graph: Sparse, vectors: Floats, factor: np.float32, totals: Floats) -> None:
    """For each coupling, add ``factor`` times the distance between its two nodes' vectors."""
    width = vectors.shape[1]
    for i in range(len(vectors)):
        for entry in entries(graph, i):
            j = column_of(graph, entry)
            if width == 1:  # Grey and colour are spelt out: a loop this short costs double.
                distance = abs(vectors[i, 0] - vectors[j, 0])
            elif width == 3:
                a, b = vectors[i, 0] - vectors[j, 0], vectors[i, 1] - vectors[j, 1]
                distance = np.sqrt(a * a + b * b + (vectors[i, 2] - vectors[j, 2]) ** 2)
            else:
                squared = np.float32(0)
                for c in range(width):
                    squared += (vectors[i, c] - vectors[j, c]) ** 2
                distance = np.sqrt(squared)
            totals[entry] += factor * distance


def symmetric_graph(pairs: Ints, weights: Floats, count: int) -> Sparse:
    """The graph with these (E, 2) distinct couplings."""
    one_each = Sparse(np.arange(pairs.size + 1, dtype=np.int32), pairs.ravel(), weights.repeat(2))
    by_node = transpose(one_each, count)
    return by_node._replace(columns=pairs.ravel()[by_node.columns ^ 1])


def transpose(matrix: Sparse, width: int) -> Sparse:
    result = empty_sparse(width + 1, len(matrix.columns))
    _transpose(matrix, result)
    return Sparse(result.starts[:-1], result.columns, result.values)


@kernel(borrows=True)
def _transpose(matrix: Sparse, result: Sparse) -> None:
    """The starts have one to spare. They begin a place late, and move up as their rows fill."""
    starts = result.starts
    for entry in range(len(matrix.columns)):
        starts[np.uint32(matrix.columns[entry] + 2)] += 1
    for column in range(len(starts) - 2):
        starts[column + 2] += starts[column + 1]
    for row in range(len(matrix.starts) - 1):
        for entry in entries(matrix, row):
            cursor = np.uint32(matrix.columns[entry] + 1)
            place = np.uint32(starts[cursor])
            result.columns[place], result.values[place] = row, matrix.values[entry]
            starts[cursor] += 1


def degrees(graph: Sparse) -> Floats:
    result = np.empty(len(graph.starts) - 1, np.float32)
    _sum_rows(graph, result)
    return result


@kernel(borrows=True)
def _sum_rows(graph: Sparse, result: Floats) -> None:
    for i in range(len(result)):
        total = np.float32(0)
        for entry in entries(graph, i):
            total += graph.values[entry]
        result[i] = total
