"""One tile of a large picture: its leaves, merged as far as is safe without the tiles around it.

What is left are nodes, which are few. An object that lies inside the tile is one node.
"""

from typing import NamedTuple

import numpy as np

from multiseg_cli.arrays import Floats, Ints, Longs, Mask
from multiseg_cli.engines.swa.learned.objects.features import (
    BORDER_COLUMNS,
    COLUMN,
    REGION_COLUMNS,
    ROW,
)
from multiseg_cli.engines.swa.learned.objects.leaves import find_leaves, sum_over_leaves
from multiseg_cli.engines.swa.learned.objects.maps import ObjectMaps
from multiseg_cli.engines.swa.learned.objects.merging import merge_to_the_end, start_merging_objects
from multiseg_cli.engines.swa.learned.scorer import Scorer
from multiseg_cli.engines.swa.parameters import SwaParameters
from multiseg_cli.engines.swa.pyramid import build_pyramid
from multiseg_cli.image.windows import Tile
from multiseg_cli.regions.adjacency import find_borders
from multiseg_cli.regions.ground import DEFAULT_HEIGHT, order_of_joining
from multiseg_cli.regions.grouping import add_up, add_up_borders, join_pairs
from multiseg_cli.regions.hierarchy import Hierarchy
from multiseg_cli.regions.merging import AREA, LENGTH
from multiseg_cli.regions.pieces import label_pieces, number_in_raster_order

SURE_HEIGHT = 0.2  # A merge as low as this is made even in an object that the tile cuts off.


class Seam(NamedTuple):
    """The cracks between a core and its neighbours, where both sides seem to be in objects.

    Both tiles give a crack the same ``keys``. ``leaves`` is the one on this side, ``is_shared``
    says that its basin goes on across, and ``sums`` is the crack's part of a border's sums.
    """

    keys: Longs
    leaves: Ints
    is_shared: Mask
    sums: Floats


class Graph(NamedTuple):
    """Leaves 1..n in nodes 1..m. Arrays by leaf or by node have an entry for 0.

    ``starts`` is the flat place in the picture of each leaf's first pixel, and ``nodes`` its node.
    ``links`` are touching leaves, which join at ``heights`` and make up the nodes. ``regions`` are
    the nodes' sums. Each row of ``borders`` has the sums between the nodes of one of the ``pairs``.
    """

    starts: Longs
    nodes: Ints
    links: Ints
    heights: Floats
    regions: Floats
    pairs: Ints
    borders: Floats


class Merged(NamedTuple):
    """``levels`` counts those of the tile's pyramid."""

    graph: Graph
    seam: Seam
    levels: int

    @classmethod
    def empty(cls) -> "Merged":
        zero, pairs = np.zeros(1, np.int32), np.empty((0, 2), np.int32)
        regions = np.zeros((1, REGION_COLUMNS), np.float32)
        borders, places = np.empty((0, BORDER_COLUMNS), np.float32), zero.astype(np.int64)
        graph = Graph(places, zero, pairs, np.empty(0, np.float32), regions, pairs, borders)
        return cls(graph, Seam(places[:0], zero[:0], np.empty(0, bool), borders), 1)


def merge_tile(
    tile: Tile,
    width: int,
    tone: Floats,
    valid: Mask,
    maps: ObjectMaps,
    scorer: Scorer,
    parameters: SwaParameters,
) -> tuple[Ints, Merged]:
    """The leaves of the core, from its window in a picture this wide. 0 is no object."""
    fitted = parameters.fitted
    assert fitted is not None
    basins, count = find_leaves(tone, valid, maps, fitted)
    parts, own, count = _cut_at_core(basins, count, tile)
    cracks = find_borders(parts, count)
    measured = sum_over_leaves(parts, count, cracks, tone, valid, maps, parameters)
    pyramid = build_pyramid(measured.foot, parameters)
    merger = start_merging_objects(measured, pyramid, parameters)
    hierarchy = merge_to_the_end(merger, parts, scorer, fitted)

    pairs, leaves = measured.pairs, np.ascontiguousarray(parts[tile.inner])
    is_own = pairs[:, 1] <= own
    links, heights, nodes = _safe_merges(hierarchy, pairs[is_own], own)
    regions = measured.regions[: own + 1]
    for column, span in zip((ROW, COLUMN), tile.window, strict=True):
        regions[:, column] += regions[:, AREA] * (span.start * maps.zoom)
    first_pairs, borders = add_up_borders(nodes[pairs[is_own]], measured.borders[is_own])
    firsts = np.searchsorted(np.maximum.accumulate(leaves.reshape(-1)), np.arange(own + 1))

    is_crossing = (pairs[:, 0] <= own) & ~is_own
    ends, border = np.hsplit(cracks.cracks[is_crossing[cracks.cracks[:, 2]]], [2])
    sums = measured.borders[border[:, 0]]
    seam = Seam(
        keys=2 * in_picture(ends[:, 0], tile.window, width) + (ends[:, 1] - ends[:, 0] > 1),
        leaves=pairs[border[:, 0], 0],
        is_shared=basins.flat[ends[:, 0]] == basins.flat[ends[:, 1]],
        sums=sums * (np.float32(maps.zoom) / sums[:, [LENGTH]]),
    )
    graph = Graph(
        starts=in_picture(firsts, tile.core, width),
        nodes=nodes,
        links=links,
        heights=heights,
        regions=add_up(nodes, regions),
        pairs=pairs[is_own][first_pairs],
        borders=borders,
    )
    return leaves, Merged(graph, seam, len(pyramid.levels))


def in_picture(places: Ints | Longs, window: tuple[slice, slice], width: int) -> Longs:
    """From flat places in a window."""
    rows, columns = window
    y, x = np.divmod(places.astype(np.int64), columns.stop - columns.start)
    return (y + rows.start) * width + x + columns.start


def _cut_at_core(basins: Ints, count: int, tile: Tile) -> tuple[Ints, int, int]:
    """Number the basins' pieces in the core first, then their parts in the margin. Count both."""
    (core, basin_of_piece), parts = label_pieces(basins[tile.inner].copy()), basins.copy()
    parts[tile.inner] = 0
    own, others = len(basin_of_piece) - 1, int(number_in_raster_order(parts, count).max())
    np.add(parts, own, out=parts, where=parts > 0)
    parts[tile.inner] = core
    return parts, own, own + others


def _safe_merges(hierarchy: Hierarchy, pairs: Ints, own: int) -> tuple[Ints, Floats, Ints]:
    """Some of the ``pairs`` in the core with their heights, and the node that each leaf is in."""
    order, heights = order_of_joining(hierarchy, pairs)
    pairs, objects = pairs[order], hierarchy.leaf_labels(threshold=DEFAULT_HEIGHT)
    is_cut_off = np.isin(objects[pairs[:, 0]], objects[own + 1 :])
    safe = np.flatnonzero(heights <= np.where(is_cut_off, SURE_HEIGHT, DEFAULT_HEIGHT))
    nodes, used = join_pairs(pairs[safe], own)
    return pairs[safe[used]], heights[safe[used]], nodes
