"""The helpers that serve pictures give the plain answer on volumes too."""

from collections import Counter

import numpy as np
import pytest
from scipy import ndimage
from skimage import measure

from multiseg_cli.regions.adjacency import find_borders, find_overlaps
from multiseg_cli.regions.basins import basins
from multiseg_cli.regions.dynamics import merge_by_dip
from multiseg_cli.regions.limits import drop_regions
from multiseg_cli.regions.pieces import label_pieces
from multiseg_cli.regions.volumes.extents import measure_extents

pytestmark = pytest.mark.parametrize("seed", range(8))


def random_volume(seed):
    rng = np.random.default_rng(seed)
    shape = (rng.integers(2, 9), *rng.integers(1, 11, 2))
    return rng.random(shape, np.float32), rng.random(shape) > 0.2 * (seed % 2)


def neighbours(place, shape):
    for step in (*np.eye(3, dtype=int), *-np.eye(3, dtype=int)):
        if np.all((place + step >= 0) & (place + step < shape)):
            yield tuple(place + step)


def test_basins_follow_the_steepest_slope(seed):
    (height, valid), gap = random_volume(seed), [1, 2, 0.5, 4][seed % 4]
    sinks, expected = {}, np.zeros(valid.shape, int)
    for start in zip(*np.nonzero(valid), strict=True):
        at, before = start, None
        while at != before:
            slopes = {
                p: (height[p] - height[at]) / (gap if p[0] != at[0] else 1)
                for p in (at, *neighbours(at, valid.shape))
                if valid[p]
            }
            before, at = at, min(slopes, key=slopes.get)
        expected[start] = sinks.setdefault(at, len(sinks) + 1)
    labels, count = basins(height, valid, gap)
    assert count == len(sinks)
    np.testing.assert_array_equal(labels, expected)
    assert basins(0 * height, np.ones_like(valid), gap)[1] == 1


def test_pieces_match_scikit_image(seed):
    labels = (3 * random_volume(seed)[0]).astype(np.int32)
    # A frame keeps scikit-image from reordering axes of length 1.
    expected = measure.label(np.pad(labels, 1), connectivity=1)[1:-1, 1:-1, 1:-1]
    np.testing.assert_array_equal(label_pieces(labels)[0], expected)


def test_borders_match_a_plain_count_where_every_label_touches_every_other(seed):
    labels = (40 * random_volume(seed)[0]).astype(np.int32)
    expected = Counter(
        (labels[p], labels[q])
        for p in np.ndindex(labels.shape)
        for q in neighbours(p, labels.shape)
        if 0 < labels[p] < labels[q]
    )
    borders = find_borders(labels, 39)
    assert dict(zip(map(tuple, borders.pairs), borders.lengths(), strict=True)) == expected

    two = np.stack([labels[0], np.where(labels[1], labels[1] + 40, 0)])
    overlaps = find_overlaps(two, 79)
    expected = Counter(pair for pair in zip(two[0].flat, two[1].flat, strict=True) if all(pair))
    assert dict(zip(map(tuple, overlaps.pairs), overlaps.lengths(), strict=True)) == expected


def test_extents_match_scikit_image(seed):
    labels, count = basins(*random_volume(seed))
    extents = measure_extents(labels, count)
    for region in measure.regionprops(labels):
        assert tuple(extents.centroid[region.label]) == pytest.approx(region.centroid)
        assert (*extents.start[region.label], *extents.stop[region.label]) == region.bbox


def test_a_region_on_any_face_or_beside_the_mask_is_cut_off(seed):
    rng = np.random.default_rng(seed)
    valid = rng.random((9, 10, 11)) > 0.01 * (seed % 2)
    labels, count = basins(rng.random(valid.shape, np.float32), valid)
    cut_off = np.isin(labels, labels[~ndimage.binary_erosion(valid)])
    kept = drop_regions(labels, 1, None, valid) > 0
    assert kept.any()
    np.testing.assert_array_equal(kept, ~cut_off)
    if valid.all():
        np.testing.assert_array_equal(measure_extents(labels, count).touches_frame[labels], cut_off)


def test_a_hill_stays_apart_while_no_shallow_way_leads_higher(seed):
    relief, valid = random_volume(seed)
    leaves, count = basins(-relief, valid)
    labels = merge_by_dip(leaves, count, relief)[0].cut(threshold=0.3)
    peaks = ndimage.maximum_position(relief, leaves, range(1, count + 1))

    def stands_apart(peak):
        reach = ndimage.label(valid & (relief >= 0.7 * relief[peak]))[0]
        return relief[reach == reach[peak]].max() == relief[peak]

    assert sorted(labels[peak] for peak in peaks if stands_apart(peak)) == [
        *range(1, labels.max() + 1)
    ]
