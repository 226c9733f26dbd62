"""Score one image at every threshold."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from multiseg_cli.arrays import Doubles, Ints, Longs
from multiseg_cli.errors import InputError, UsageError
from multiseg_cli.evaluate.matching import Matcher
from multiseg_cli.evaluate.overlap import Overlap, RegionMeasures
from multiseg_cli.evaluate.thinning import label_boundary
from multiseg_cli.evaluate.truth import Truth, as_labels
from multiseg_cli.evaluate.ucm import nested_regions
from multiseg_cli.regions.hierarchy import Hierarchy


class RegionScore(NamedTuple):
    """Measures per threshold. Covering is pooled over images by ``weight``: pixels × people."""

    covering: Doubles
    pri: Doubles
    vi: Doubles
    best_covering: float
    weight: int


@dataclass(frozen=True)
class ImageScore:
    """``boundary`` holds a row of ``BoundaryCounts`` per threshold; a soft map has no regions."""

    thresholds: Doubles
    boundary: Longs
    regions: RegionScore | None


def score_hierarchy(hierarchy: Hierarchy, truth: Truth, thresholds: int = 99) -> ImageScore:
    """Score a hierarchy as its ``ucm2`` would be scored. Masked pixels are one more region."""
    truth.check_size(hierarchy.leaves.shape)
    levels = _spread(thresholds)

    def groupings(merges_made: Longs) -> Iterator[Ints | None]:
        for made, is_new in zip(merges_made, np.diff(merges_made, prepend=-1), strict=True):
            yield hierarchy.leaf_labels(k=hierarchy.leaf_count - made) if is_new else None

    # A border exactly at a threshold still counts as a boundary, but no longer parts regions.
    heights = hierarchy.heights.astype(np.float64)
    below, up_to = np.searchsorted(heights, levels), np.searchsorted(heights, levels, "right")
    return ImageScore(
        levels,
        _count_boundaries(_borders(hierarchy.leaves, groupings(below)), truth),
        _score_nested(hierarchy.leaves, groupings(up_to), truth),
    )


def score_ucm2(ucm2: NDArray[Any], truth: Truth, thresholds: int = 99) -> ImageScore:
    """Score an ultrametric contour map of shape (2H + 1, 2W + 1), with values in [0, 1]."""
    truth.check_size(ucm2.shape, doubled=True)
    _check_strengths(ucm2)
    ucm2 = np.ascontiguousarray(ucm2, np.float64)
    score = score_boundary_map(ucm2[2::2, 2::2], truth, thresholds)
    regions = _score_nested(*nested_regions(ucm2, score.thresholds), truth)
    return ImageScore(score.thresholds, score.boundary, regions)


def score_boundary_map(strength: NDArray[Any], truth: Truth, thresholds: int = 99) -> ImageScore:
    """Score an (H, W) map of boundary strength in [0, 1]."""
    truth.check_size(strength.shape)
    _check_strengths(strength)
    levels = _spread(thresholds)

    def boundaries() -> Iterator[Longs | None]:
        flat = strength.reshape(-1)
        pixels = np.flatnonzero(flat >= levels[0])
        yield pixels
        for level in levels[1:]:
            stays = flat[pixels] >= level
            pixels = pixels[stays]
            yield None if stays.all() else pixels

    return ImageScore(levels, _count_boundaries(boundaries(), truth), None)


def score_label_maps(label_maps: Sequence[NDArray[Any]], truth: Truth) -> ImageScore:
    """Score segmentations that need not be nested. Their "thresholds" are 1, 2, 3…"""
    maps = [as_labels(labels) for labels in label_maps]
    if not maps:
        raise InputError("there is no segmentation to score")
    for labels in maps:
        truth.check_size(labels.shape)
    boundaries = (np.flatnonzero(label_boundary(labels)) for labels in maps)
    return ImageScore(
        np.arange(1.0, len(maps) + 1),
        _count_boundaries(boundaries, truth),
        _collect([Overlap(labels, truth).measure() for labels in maps], truth),
    )


def _spread(count: int) -> Doubles:
    if count < 1:
        raise UsageError(f"thresholds must be 1 or more, not {count}")
    # i / (count + 1), rounded as MATLAB's linspace rounds it: 8-bit maps have values right on some.
    first, last = 1 / (count + 1), 1 - 1 / (count + 1)
    return np.r_[first + np.arange(count - 1) * (last - first) / max(count - 1, 1), last]


def _check_strengths(strength: NDArray[Any]) -> None:
    if strength.dtype.kind not in "buif":
        raise InputError(f"boundary strengths must be numbers, not {strength.dtype}")
    low, high = strength.min(), strength.max()
    if not (low >= -1e-6 and high <= 1 + 1e-6):
        raise InputError(f"boundary strengths must lie in [0, 1]; these span {low:g} to {high:g}")


def _borders(leaves: Ints, groupings: Iterable[Ints | None]) -> Iterator[Longs | None]:
    """The boundary pixels of ever coarser groupings, each sifted from the one before."""
    height, width = leaves.shape
    pixels = np.flatnonzero(label_boundary(leaves))
    right, down = pixels % width < width - 1, (pixels < (height - 1) * width) * width
    blocks = leaves.reshape(-1)[
        np.stack([pixels, pixels + right, pixels + down, pixels + down + right])
    ]
    for region_of_leaf in groupings:
        if region_of_leaf is None:
            yield None
            continue
        regions = region_of_leaf.take(blocks)
        stays = (regions[1:] != regions[0]).any(axis=0)
        pixels, blocks = pixels[stays], blocks.compress(stays, axis=1)
        yield pixels


def _count_boundaries(boundaries: Iterable[Longs | None], truth: Truth) -> Longs:
    """Match each boundary; None stands for the one before."""
    matcher = Matcher(truth.boundaries)
    counts: list[tuple[int, ...]] = []
    for pixels in boundaries:
        counts.append(counts[-1] if pixels is None else matcher.count(pixels))
    return np.array(counts, np.int64)


def _score_nested(leaves: Ints, groupings: Iterable[Ints | None], truth: Truth) -> RegionScore:
    overlap = Overlap(leaves, truth)
    measures: list[RegionMeasures] = []
    for region_of_leaf in groupings:
        measures.append(measures[-1] if region_of_leaf is None else overlap.measure(region_of_leaf))
    return _collect(measures, truth)


def _collect(measures: list[RegionMeasures], truth: Truth) -> RegionScore:
    best_iou, pri, vi = (np.array(column) for column in zip(*measures, strict=True))
    areas = truth.regions.areas
    weight = int(areas.sum())
    covering = (best_iou * areas).sum(axis=1) / weight
    best_covering = float((best_iou.max(axis=0) * areas).sum() / weight)
    return RegionScore(covering, pri, vi, best_covering, weight)
