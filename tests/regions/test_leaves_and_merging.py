from collections import Counter

import numpy as np
import pytest
from skimage import measure

from multiseg_cli.regions.adjacency import find_borders, region_sums
from multiseg_cli.regions.basins import basins
from multiseg_cli.regions.contrast import Linkage, merge_by_contrast
from multiseg_cli.regions.pieces import label_pieces

SEEDS = range(12)


def random_leaves(seed):
    rng = np.random.default_rng(seed)
    shape = tuple(rng.integers(1, 30, 2))
    height = rng.random(shape, np.float32)
    valid = rng.random(shape) > (0.25 if seed % 2 else 0)
    return height, valid, *basins(height, valid)


def neighbours(y, x, shape):
    steps = ((y - 1, x), (y + 1, x), (y, x - 1), (y, x + 1))
    return [(v, u) for v, u in steps if 0 <= v < shape[0] and 0 <= u < shape[1]]


@pytest.mark.parametrize("seed", SEEDS)
def test_basins_follow_steepest_descent(seed):
    height, valid, labels, count = random_leaves(seed)
    sinks, expected = {}, np.zeros_like(labels)
    for start in zip(*np.nonzero(valid), strict=True):
        at, before = start, None
        while at != before:
            options = [at] + [p for p in neighbours(*at, valid.shape) if valid[p]]
            before, at = at, min(options, key=height.__getitem__)
        expected[start] = sinks.setdefault(at, len(sinks) + 1)
    assert count == len(sinks)
    np.testing.assert_array_equal(labels, expected)


def test_level_ground_is_one_basin():
    assert basins(np.zeros((9, 7), np.float32), np.ones((9, 7), bool))[1] == 1


@pytest.mark.parametrize("seed", SEEDS)
def test_pieces_match_scikit_image(seed):
    labels = np.random.default_rng(seed).integers(0, 3, (17, 23), np.int32)
    np.testing.assert_array_equal(label_pieces(labels)[0], measure.label(labels, connectivity=1))


@pytest.mark.parametrize("seed", SEEDS)
def test_border_sums_match_a_plain_count(seed):
    height, _, labels, count = random_leaves(seed)
    expected = Counter()
    for p in np.ndindex(labels.shape):
        for q in neighbours(*p, labels.shape):
            if 0 < labels[p] < labels[q]:
                expected[labels[p], labels[q]] += (height[p] + height[q]) / 2
    borders = find_borders(labels, count)
    found = dict(zip(map(tuple, borders.pairs), borders.sums(height), strict=True))
    assert found == pytest.approx(expected, rel=1e-5)


def average_linkage(seed):
    height, valid, leaves, count = random_leaves(seed)
    borders = find_borders(leaves, count)
    sums = np.stack([borders.lengths(), borders.sums(height)], 1)
    areas = region_sums(leaves, count, height[None])[:, :1]
    linkage = Linkage(full_size=1, size_exponent=0, rim=0, half_cost=1, steepness=1)
    return merge_by_contrast(leaves, borders.pairs, areas, sums, linkage), borders, sums, valid


@pytest.mark.parametrize("seed", SEEDS)
def test_without_features_merging_is_average_linkage(seed):
    hierarchy, borders, sums, _ = average_linkage(seed)
    left = dict(zip(map(frozenset, borders.pairs.tolist()), sums.astype(float), strict=True))
    for step, merge in enumerate(hierarchy.merges):
        cheapest = min(left, key=lambda pair: left[pair][1] / left[pair][0])
        assert set(merge) == cheapest
        del left[cheapest]
        for pair in [pair for pair in left if pair & cheapest]:
            joined = pair - cheapest | {hierarchy.leaf_count + 1 + step}
            left[joined] = left.get(joined, 0) + left.pop(pair)
    assert not left


@pytest.mark.parametrize("seed", SEEDS)
def test_cuts_are_exact_connected_nested_and_in_raster_order(seed):
    hierarchy, _, _, valid = average_linkage(seed)
    coarser = measure.label(valid, connectivity=1)
    for k in range(coarser.max(), hierarchy.leaf_count + 1):
        labels = hierarchy.cut(k=k)
        assert labels.max() == k
        np.testing.assert_array_equal(labels, measure.label(labels, connectivity=1))
        assert len(set(zip(labels[valid], coarser[valid], strict=True))) == k
        coarser = labels
