"""The regions of a ``ucm2``: 8-connected pieces of the doubled grid at or below a threshold."""

import itertools
from collections.abc import Iterator

import numpy as np

from multiseg_cli.arrays import Doubles, Ints, Longs
from multiseg_cli.kernels import kernel
from multiseg_cli.regions.pieces import find_root


def nested_regions(ucm2: Doubles, thresholds: Doubles) -> tuple[Ints, Iterator[Ints | None]]:
    """Return the leaves, and per threshold each leaf's region, or None where nothing changed."""
    from scipy import ndimage

    is_open = ucm2 <= thresholds[0]
    is_open[1::2, 1::2] = True  # Every pixel is in some region.
    pieces, count = ndimage.label(is_open, np.ones((3, 3)))
    leaves = np.ascontiguousarray(pieces[1::2, 1::2])

    # Every cell touches a pixel, so a cell that opens joins pieces and never starts one.
    rows, columns = np.nonzero(~is_open)
    opens_at = np.searchsorted(thresholds, ucm2[rows, columns])
    order = np.argsort(opens_at, kind="stable")
    nodes = np.pad(pieces, 1)
    cells = (rows[order] + 1) * nodes.shape[1] + columns[order] + 1
    stops = np.searchsorted(opens_at[order], np.arange(len(thresholds)), side="right")

    def groupings() -> Iterator[Ints | None]:
        parent = np.arange(count + 1, dtype=np.int32)
        yield parent.copy()
        for start, stop in itertools.pairwise(stops):
            joined = _open(cells[start:stop], nodes.reshape(-1), nodes.shape[1], parent)
            yield parent.copy() if joined else None

    return leaves, groupings()


@kernel
def _open(cells: Longs, nodes: Ints, stride: int, parent: Ints) -> bool:
    """Open ``cells``, leave ``parent`` pointing at roots, and say whether any pieces joined."""
    joined = False
    for cell in cells:
        root = 0
        for row in range(cell - stride, cell + stride + 1, stride):
            for neighbour in range(row - 1, row + 2):
                other = find_root(parent, nodes[neighbour])
                if root == 0:
                    root = other
                elif other != 0 and other != root:
                    parent[max(root, other)] = min(root, other)
                    root, joined = min(root, other), True
        nodes[cell] = root
    for node in range(len(parent)):
        parent[node] = parent[parent[node]]
    return joined
