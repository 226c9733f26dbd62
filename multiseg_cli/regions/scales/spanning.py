"""The flow: segment every octave in tiles, sew the finest together, and merge by them all."""

import functools
import math
from collections.abc import Callable
from typing import cast

import numpy as np

from multiseg_cli.arrays import Floats, Ints
from multiseg_cli.image import Image
from multiseg_cli.image.halving import most_threads
from multiseg_cli.image.resample import shrink_image
from multiseg_cli.image.scale import MOST_UNTILED, capped_shape
from multiseg_cli.image.windows import LeafStore, Tile, tiles
from multiseg_cli.kernels.cores import map_on_cores
from multiseg_cli.regions.enlarging import enlarge_salient
from multiseg_cli.regions.hierarchy import relabel
from multiseg_cli.regions.scales.contours import NO_SUMMIT, Contours, Summit, draw_contours
from multiseg_cli.regions.scales.judging import merge_across_scales
from multiseg_cli.regions.scales.octaves import Octaves
from multiseg_cli.regions.scales.patches import Patch, make_patch
from multiseg_cli.regions.scales.seams import Quilt, sew
from multiseg_cli.regions.scales.thinning import Tree, thin
from multiseg_cli.regions.segmentation import Levels, Segmentation

TILE_SIDE, MARGIN = 640, 32
FEWEST_LEAVES = 40_000
COARSE_LEAF_AREA = 150
MOST_OVERVIEW_PIXELS = 4 * MOST_UNTILED

Segmenter = Callable[[Image], Segmentation]


def span_scales(octaves: Octaves, segment: Segmenter, leaves: LeafStore) -> Segmentation:
    """``segment`` gives the hierarchy of one tile. ``leaves``, all 0 at first, is filled.

    What shows the engine's inside, such as the levels, is of the coarsest octave.
    """
    tiler = _Tiler(octaves, segment)
    contours, summit = _trace_coarser(tiler)
    quilt = _sew_full_size(tiler, contours, leaves)
    pixels = [octave.pixel for octave in octaves.levels]
    hierarchy = merge_across_scales(cast(Ints, leaves), quilt, pixels, octaves.contrast, summit)
    shapes = [list(octave.picture.shape) for octave in octaves.levels]
    like = tiler.example
    assert like is not None
    return Segmentation(
        hierarchy,
        summary=lambda: tiler.overview.summary(),
        levels=like.levels and (lambda: _levels(tiler.overview)),
        salient=like.salient and (lambda: enlarge_salient(tiler.overview, hierarchy.leaves > 0)),
        facts=like.facts
        | {"working_scale": 1.0, "octaves": shapes, "leaves": hierarchy.leaf_count},
    )


def leaf_area(pixels: int) -> float:
    """Memory and the last merge grow with the leaves, so those grow more slowly than the pixels."""
    return max(pixels / max(FEWEST_LEAVES, 0.25 * pixels**0.75), 1)


class _Tiler:
    """Segments tiles. ``example`` is the result on the first one of the coarsest octave."""

    def __init__(self, octaves: Octaves, segment: Segmenter) -> None:
        self.octaves, self._segment = octaves, segment
        self.top = len(octaves.levels) - 1
        self.example: Segmentation | None = None
        self.map = functools.partial(map_on_cores, most=most_threads(octaves.levels[0].picture))

    def tiles(self, level: int) -> list[Tile]:
        shape = self.octaves.levels[level].picture.shape
        is_whole = level == self.top and math.prod(shape) <= MOST_UNTILED
        return tiles(shape, max(shape) if is_whole else TILE_SIDE, MARGIN)

    def thinned(self, level: int, tile: Tile, area: float) -> tuple[Floats, Ints, Tree] | None:
        """The window's channels and leaves of about this area, or None for a masked core."""
        image = self.octaves.levels[level].picture.window(*tile.window)
        is_first = tile.core[0].start == tile.core[1].start == 0  # Even a blank picture has one.
        if not (is_first or image.valid[tile.inner].any()):
            return None
        result = self._segment(image)
        if is_first and level == self.top:
            self.example = result
        assert result.hierarchy is not None
        count = math.ceil(np.count_nonzero(image.valid) / area)
        return image.channels, *thin(result.hierarchy, count)

    @functools.cached_property
    def overview(self) -> Segmentation:
        """The coarsest octave in one piece."""
        if self.example and len(self.tiles(self.top)) == 1:
            return self.example
        sample, top = self.octaves.sample, self.octaves.levels[-1].picture.shape
        shape = min(sample.shape, capped_shape(top, MOST_OVERVIEW_PIXELS))
        return self._segment(shrink_image(sample, shape))


def _trace_coarser(tiler: _Tiler) -> tuple[list[Contours], Summit]:
    levels = range(tiler.top, 0, -1)
    is_whole = tiler.top > 0 and len(tiler.tiles(tiler.top)) == 1
    tiled = tiler.octaves.levels[1 : tiler.top + 1 - is_whole]
    contours = [Contours(np.zeros(one.picture.shape, np.uint8), one.pixel) for one in tiled]

    def trace(task: tuple[int, Tile]) -> Summit | None:
        level, tile = task
        is_summit = level > len(contours)
        if thinned := tiler.thinned(level, tile, 1 if is_summit else COARSE_LEAF_AREA):
            _, leaves, tree = thinned
            if is_summit:
                return Summit(leaves, tree, tiler.octaves.levels[level].pixel)
            contours[level - 1].drawing[tile.core] = draw_contours(leaves, tree)[tile.inner]
        return None

    summits = tiler.map(trace, [(level, tile) for level in levels for tile in tiler.tiles(level)])
    return contours, next(filter(None, summits), NO_SUMMIT)


def _sew_full_size(tiler: _Tiler, contours: list[Contours], leaves: LeafStore) -> Quilt:
    def cut_out(tile: Tile) -> Patch | None:
        if not (thinned := tiler.thinned(0, tile, leaf_area(tiler.octaves.valid_count))):
            return None
        leaves[tile.core], patch = make_patch(*thinned, tile, contours)
        return patch

    def renumber(task: tuple[Patch, Ints]) -> None:
        patch, table = task
        leaves[patch.core] = relabel(leaves[patch.core], table)

    patches = list(filter(None, tiler.map(cut_out, tiler.tiles(0))))
    quilt = sew(patches, contours)
    tiler.map(renumber, zip(patches, quilt.tables, strict=True))
    return quilt


def _levels(overview: Segmentation) -> Levels:
    assert overview.levels is not None
    return overview.levels()
