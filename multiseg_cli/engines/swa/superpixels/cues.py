"""From a picture to superpixels, and to a pyramid's foot that is made of them."""

import math
from dataclasses import replace

import numpy as np

from multiseg_cli.arrays import Floats
from multiseg_cli.engines.swa.foot import Foot, foot_of_leaves
from multiseg_cli.engines.swa.learned.sight import as_seen, colour_planes, look
from multiseg_cli.engines.swa.learned.weights import load_weights
from multiseg_cli.engines.swa.parameters import Fitted, SwaParameters
from multiseg_cli.engines.swa.source import Cues
from multiseg_cli.engines.swa.superpixels.leaves import COLUMNS, Leaves, cell_side, find_leaves
from multiseg_cli.engines.swa.superpixels.merging import merge_evenly
from multiseg_cli.engines.swa.superpixels.parameters import Superpixels
from multiseg_cli.errors import UsageError
from multiseg_cli.image import Image
from multiseg_cli.image.resample import fill_holes
from multiseg_cli.image.windows import InMemory, Tile, tiles
from multiseg_cli.kernels.cores import map_on_cores
from multiseg_cli.regions.pieces import number_in_raster_order

TILE_SIDE, MARGIN = 704, 32
# One queue of all a large picture's basins would outgrow the caches, so each tile merges its own
# first. That leaves at least this many leaves in all, of at most this mean area.
LEAST_LEAVES, MOST_LEAF_AREA = 100_000, 100
FOOT_COUNT = 1000  # The pyramid serves only the levels and the salient segments.


def measure_superpixels(image: Image, parameters: SwaParameters) -> Cues:
    rules = parameters.superpixels
    assert rules is not None
    leaves = _leaves_by_tiles(as_seen(image), parameters.fitted, rules)
    hierarchy = merge_evenly(leaves, rules)
    foot = _foot(leaves.grouped(hierarchy.leaf_labels(k=FOOT_COUNT)), parameters)
    return Cues(image, foot, lambda _: hierarchy)


def _leaves_by_tiles(image: Image, fitted: Fitted | None, rules: Superpixels) -> Leaves:
    """A leaf ends at its tile's side, which is then a border like any other."""
    pixels = int(np.count_nonzero(image.valid))
    cell, leaf_area = cell_side(pixels), min(max(pixels / LEAST_LEAVES, 1), MOST_LEAF_AREA)
    labels, edge = np.empty(image.shape, np.int32), np.empty(image.shape, np.float32)

    def fill(tile: Tile) -> Floats:
        window = InMemory(image).window(*tile.window)
        leaves = find_leaves(*_see(fitted, window), window.valid, tile, cell)
        wanted = math.ceil(np.count_nonzero(leaves.labels) / leaf_area)
        if wanted < leaves.leaf_count:
            leaves = leaves.grouped(merge_evenly(leaves, rules).leaf_labels(k=wanted))
        labels[tile.core], edge[tile.core] = leaves.labels, leaves.edge
        return leaves.sums[1:]

    parts = tiles(image.shape, TILE_SIDE, MARGIN)
    tables, count = map_on_cores(fill, parts), 0
    for tile, table in zip(parts, tables, strict=True):
        np.add(labels[tile.core], count, out=labels[tile.core], where=image.valid[tile.core])
        count += len(table)
    sums = np.zeros((count + 1, COLUMNS), np.float32)
    sums[number_in_raster_order(labels, count)[1:]] = np.concatenate(tables)
    return Leaves(labels, sums, edge)


def _see(fitted: Fitted | None, image: Image) -> tuple[Floats, Floats]:
    """The edges are the given ones, or else the network's. With neither, colour alone decides."""
    if image.edges is not None or fitted is None:
        planes = colour_planes(replace(image, channels=fill_holes(image.channels, image.valid)))
        return np.zeros_like(
            planes[0]
        ) if image.edges is None else image.edges * image.valid, planes
    weights = load_weights(fitted.weights)
    if weights.judge:
        raise UsageError(f"{fitted.weights}: superpixels need an edge network, not one of objects")
    response, planes = look(weights.network, image, fitted.views)
    return response.edge, planes


def _foot(leaves: Leaves, parameters: SwaParameters) -> Foot:
    pairs, borders = leaves.borders()
    lengths, strengths = np.ascontiguousarray(borders.T)
    exponents = np.float32(parameters.given_edges.alpha) * strengths / lengths
    return foot_of_leaves(leaves.labels, leaves.sums[1:], pairs, lengths, exponents, parameters)
