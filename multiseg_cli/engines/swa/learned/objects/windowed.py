"""Objects in a large picture: tiles on all cores, then one merger and one judge for them all.

An object of any size is whole, and is counted once, since leaves and borders go on across seams.
"""

import dataclasses
import functools
from typing import Any

import numpy as np

from multiseg_cli.arrays import Floats, Ints
from multiseg_cli.engines.swa.inspection import describe_levels, list_salient, summarise
from multiseg_cli.engines.swa.learned.objects.channels import object_view
from multiseg_cli.engines.swa.learned.objects.judging import sinking_heights
from multiseg_cli.engines.swa.learned.objects.leaves import foot_of_sums, tone_of
from multiseg_cli.engines.swa.learned.objects.merging import find_candidates
from multiseg_cli.engines.swa.learned.objects.sizing import Sight, sight_of
from multiseg_cli.engines.swa.learned.objects.stitching import stitch
from multiseg_cli.engines.swa.learned.objects.tile_merging import (
    Graph,
    Merged,
    in_picture,
    merge_tile,
)
from multiseg_cli.engines.swa.learned.weights import Weights, load_weights
from multiseg_cli.engines.swa.level import Pyramid
from multiseg_cli.engines.swa.parameters import Fitted, SwaParameters
from multiseg_cli.engines.swa.pyramid import build_pyramid
from multiseg_cli.image.windows import InMemory, LeafStore, Tile, Windowed, tiles
from multiseg_cli.kernels.cores import map_on_cores
from multiseg_cli.regions.ancestry import merges_across
from multiseg_cli.regions.ground import choose_ground, link_to_ground, order_of_joining
from multiseg_cli.regions.hierarchy import Hierarchy, relabel
from multiseg_cli.regions.merging import start_merging
from multiseg_cli.regions.segmentation import Segmentation

SIDE, MARGIN = 720, 16  # A tile and its margin are one tile of the network.
TILES_AT_ONCE = 6  # Of a picture on disk. Each takes about 130 MB.
NOWHERE = np.iinfo(np.int64).max
NO_PICTURE = np.empty((0, 0), np.int32)


def segment_windows(
    picture: Windowed, parameters: SwaParameters, leaves: LeafStore
) -> Segmentation:
    fitted = parameters.fitted
    assert fitted is not None
    weights = load_weights(fitted.weights)
    sight = sight_of(picture, object_view(picture), fitted)
    cover = tiles(picture.shape, round(SIDE / max(sight.zoom, 1)), MARGIN)
    measure = functools.partial(_measure, picture, sight, weights, parameters, leaves)
    most = None if isinstance(picture, InMemory) else TILES_AT_ONCE
    found = map_on_cores(measure, cover, most)

    levels = max(merged.levels for merged, _ in found)
    ground_start = min(start for _, start in found)
    whole, parts = stitch([merged for merged, _ in found])
    del found
    hierarchy, numbers = _merge_and_judge(whole, ground_start, leaves, weights, fitted)

    def renumber(i: int) -> None:
        table = np.concatenate([[0], numbers[parts[i]], numbers[-1:]], dtype=np.int32)
        leaves[cover[i].core] = relabel(np.ascontiguousarray(leaves[cover[i].core]), table)

    map_on_cores(renumber, range(len(cover)), most)
    nodes = np.zeros(len(numbers), np.int32)
    nodes[numbers[:-1]] = whole.nodes
    sums = whole.regions, whole.nodes[whole.pairs], whole.borders
    pyramid = functools.cache(lambda: _pyramid(hierarchy.leaves, nodes, *sums, parameters))
    everything = slice(0, picture.shape[0]), slice(0, picture.shape[1])
    return Segmentation(
        hierarchy,
        summary=lambda: summarise(pyramid(), parameters),
        levels=lambda: describe_levels(pyramid(), parameters),
        salient=lambda: list_salient(pyramid(), picture.window(*everything), parameters),
        facts={
            "cues": "objects",
            "working_scale": sight.zoom,
            "levels": levels,
            "leaves": hierarchy.leaf_count,
            "tiles": len(cover),
        },
        has_objects=True,
    )


def _measure(
    picture: Windowed,
    sight: Sight,
    weights: Weights,
    parameters: SwaParameters,
    leaves: LeafStore,
    tile: Tile,
) -> tuple[Merged, int]:
    """Store the tile's own leaves, with its ground as one more. Return where that starts."""
    image, width = picture.window(*tile.window), picture.shape[1]
    valid = image.valid[tile.inner]
    if not valid.any():
        return Merged.empty(), NOWHERE
    maps, tone = sight.map(weights.network, tile.window), tone_of(sight.view(image), image.valid)
    own, merged = merge_tile(tile, width, tone, image.valid, maps, weights.scorer, parameters)
    is_ground = valid & (own == 0)
    leaves[tile.core] = np.where(is_ground, np.int32(len(merged.graph.nodes)), own)
    start = in_picture(np.array([is_ground.argmax()]), tile.core, width)[0]
    return merged, int(start) if is_ground.any() else NOWHERE


def _merge_and_judge(
    whole: Graph, ground_start: int, leaves: Any, weights: Weights, fitted: Fitted
) -> tuple[Hierarchy, Ints]:
    """Also return each leaf's number in raster order, and last that of the bare ground."""
    node_pairs = whole.nodes[whole.pairs]
    merger = start_merging(node_pairs, whole.regions, whole.borders)
    top, objects, features = find_candidates(merger, NO_PICTURE, weights.scorer, fitted)
    del merger
    sinking, objects = sinking_heights(weights.judge, features), objects[whole.nodes]
    count, ground = choose_ground(objects, sinking, is_bare=ground_start != NOWHERE)
    order, heights = order_of_joining(top, node_pairs)
    pairs, heights = np.vstack([whole.links, whole.pairs[order]]), np.append(whole.heights, heights)
    pairs, heights = link_to_ground(pairs, heights, objects, sinking, ground)

    numbers = np.zeros(len(whole.starts) + 1, np.int32)
    in_order = np.argsort(np.append(whole.starts[1:], ground_start)) + 1
    numbers[in_order] = np.arange(1, len(numbers))
    merges, used = merges_across(numbers[pairs], count)
    return Hierarchy(leaves, merges, heights[used], count, int(numbers[ground])), numbers


def _pyramid(
    leaves: Ints,
    nodes: Ints,
    regions: Floats,
    pairs: Ints,
    borders: Floats,
    parameters: SwaParameters,
) -> Pyramid:
    """The tiles' own pyramids are gone, so the one to show stands on their nodes."""
    foot = foot_of_sums(relabel(leaves, nodes), regions, pairs, borders, parameters)
    return build_pyramid(foot, dataclasses.replace(parameters, continuation=None))
