"""The fast measures against plain references, on small random cases."""

import numpy as np
import pytest
from scipy import ndimage, sparse
from scipy.spatial.distance import cdist
from skimage import metrics, morphology

from multiseg_cli.errors import InputError
from multiseg_cli.evaluate import (
    Truth,
    matching,
    phases,
    score_boundary_map,
    score_hierarchy,
    score_label_maps,
    score_ucm2,
    summarise,
)
from multiseg_cli.evaluate.matching import Matcher
from multiseg_cli.evaluate.thinning import label_boundary, thin
from multiseg_cli.regions.hierarchy import Hierarchy

SHAPES = [(1, 1), (1, 40), (33, 1), (23, 31), (150, 210)]


def cells(rng, shape, count):
    """Voronoi cells, numbered from 0."""
    points = np.indices(shape).reshape(2, -1).T
    return cdist(points, rng.random((count, 2)) * shape).argmin(axis=1).reshape(shape)


def random_hierarchy(rng, shape=(8, 11), size=14):
    """Square leaves that join their neighbours in random order."""
    count = shape[0] * shape[1]
    grid = np.arange(1, count + 1, dtype=np.int32).reshape(shape)
    pairs = [*zip(grid[1:].flat, grid[:-1].flat, strict=True)]
    pairs += zip(grid[:, 1:].flat, grid[:, :-1].flat, strict=True)
    top, merges = np.arange(count + 1), []
    for a, b in rng.permutation(pairs):
        if top[a] != top[b]:
            merges.append((top[a], top[b]))
            top[np.isin(top, merges[-1])] = count + len(merges)
    heights = np.sort(rng.random(len(merges))).astype(np.float32)
    return Hierarchy(grid.repeat(size, 0).repeat(size, 1), np.int32(merges), heights, count)


def plain_ucm2(hierarchy):
    ucm2 = np.zeros([2 * side + 1 for side in hierarchy.leaves.shape])
    for made, height in enumerate(hierarchy.heights):
        labels = hierarchy.cut(k=hierarchy.leaf_count - made)
        ucm2[1::2, 2:-1:2][labels[:, 1:] != labels[:, :-1]] = height
        ucm2[2:-1:2, 1::2][labels[1:] != labels[:-1]] = height
    ucm2[::2, ::2] = ndimage.maximum_filter(ucm2, 3)[::2, ::2]
    return ucm2


def assert_same_regions(first, second):
    for ours, theirs in zip(first.regions, second.regions, strict=True):
        np.testing.assert_allclose(ours, theirs, atol=1e-9)


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("share", [0.1, 0.5, 0.9, 1])
def test_thinning_agrees_with_scikit_image(shape, share):
    marked = np.random.default_rng(0).random(shape) < share
    np.testing.assert_array_equal(thin(marked), morphology.thin(marked))


def test_a_boundary_marks_blocks_that_hold_two_labels():
    labels = np.random.default_rng(0).random((12, 17)) < 0.15
    expected = [
        [len(set(labels[y : y + 2, x : x + 2].flat)) > 1 for x in range(17)] for y in range(12)
    ]
    np.testing.assert_array_equal(label_boundary(labels), expected)


@pytest.mark.parametrize("shape", [(1, 90), (40, 3), (30, 45)])
@pytest.mark.parametrize("seed", range(8))
def test_the_matching_is_as_large_as_any(shape, seed):
    rng = np.random.default_rng(seed)
    drawn, found = (thin(rng.random(shape) < rng.uniform(0.1, 0.3)) for _ in range(2))
    tolerance = rng.uniform(0.01, 0.09)
    near = cdist(np.argwhere(drawn), np.argwhere(found)) <= tolerance * np.hypot(*shape)
    most = np.sum(sparse.csgraph.maximum_bipartite_matching(sparse.csr_array(near)) >= 0)
    matcher = Matcher([drawn], tolerance)
    matcher.count(np.flatnonzero(rng.random(shape) < 0.4))  # An earlier match leaves no trace.
    assert matcher.count(np.flatnonzero(found)) == (most, drawn.sum(), most, found.sum())


@pytest.mark.parametrize("people", [1, 2])
@pytest.mark.parametrize("seed", range(10))
def test_sweeps_give_a_largest_matching_at_every_threshold(seed, people, monkeypatch):
    monkeypatch.setattr(matching, "SEARCHED_PER_PIXEL", 0)
    monkeypatch.setattr(matching, "MOST_STEPS", seed)
    rng = np.random.default_rng(seed)
    drawn = thin(rng.random((50, 70)) < np.linspace(0.05, 0.25, 70))
    strength, tolerance = rng.random(drawn.shape), 0.02 * (seed + 1)
    matcher = Matcher([drawn] * people, tolerance)
    for share in np.linspace(0.3, 0.01, 12):
        found = thin(strength < share)
        near = cdist(np.argwhere(drawn), np.argwhere(found)) <= tolerance * np.hypot(50, 70)
        most = np.sum(sparse.csgraph.maximum_bipartite_matching(sparse.csr_array(near)) >= 0)
        counts = matcher.count(np.flatnonzero(found))
        assert (counts.recalled, counts.correct) == (people * most, most)


def test_a_crowded_picture_takes_few_sweeps_however_many_pixels_must_shift(monkeypatch):
    """Every line must move over by one, which took a search across the picture for each pixel."""
    drawn, found = np.zeros((2, 400, 400), bool)
    drawn[:, 4:390:4] = found[:, 8:394:4] = True
    sweeps, sweep = [], phases._sweep
    monkeypatch.setattr(phases, "_sweep", lambda *given: sweeps.append(1) or sweep(*given))
    monkeypatch.setattr(matching, "complete_matching", phases.complete_matching.py_func)
    assert Matcher([drawn]).count(np.flatnonzero(found)).recalled == drawn.sum()
    assert 1 <= len(sweeps) <= 10


def test_a_pixel_that_gives_way_takes_the_nearest_spare_one():
    drawn, other, found = np.zeros((3, 300, 400), bool)
    drawn[50, [47, 50]] = True  # The left one can reach only the pixel under the right one.
    found[[47, 50, 52], 50] = other[52, 50] = True
    assert Matcher([drawn, other]).count(np.flatnonzero(found)) == (3, 3, 2, 3)


def test_recall_pools_people_and_a_pixel_may_match_anyone():
    lines = np.zeros((3, 300, 400), bool)  # The tolerance is 3.75 pixels.
    lines[0, :, 100] = lines[1, :, 200] = lines[2, :, 300] = True
    found = np.zeros((300, 400), bool)
    found[:, [103, 197, 304, 350]] = True
    assert Matcher(list(lines)).count(np.flatnonzero(found)) == (600, 900, 600, 1200)


@pytest.mark.parametrize("shape", SHAPES[1:])
def test_region_measures_agree_with_their_definitions(shape):
    rng = np.random.default_rng(1)
    people = [cells(rng, shape, count) for count in (1, 4, 9)]
    maps = [cells(rng, shape, 3), cells(rng, shape, 12) * 10**9 - 7, rng.integers(0, 3, shape)]
    score = score_label_maps(maps, Truth.from_labels(people)).regions

    true_masks = [person == label for person in people for label in np.unique(person)]
    areas = [mask.sum() for mask in true_masks]
    best = []
    for i, labels in enumerate(maps):
        labels = np.unique(labels, return_inverse=True)[1]
        masks = [labels == label for label in np.unique(labels)]
        best.append([max((a & b).sum() / (a | b).sum() for b in masks) for a in true_masks])
        assert score.covering[i] == pytest.approx(np.average(best[-1], weights=areas))
        distances = [metrics.variation_of_information(p, labels).sum() for p in people]
        assert score.vi[i] == pytest.approx(np.mean(distances))
        if labels.size < 1000:
            pairs = np.triu_indices(labels.size, 1)
            ours, *theirs = (np.equal.outer(m.ravel(), m.ravel())[pairs] for m in (labels, *people))
            assert score.pri[i] == pytest.approx(np.mean(ours == theirs))
    assert score.best_covering == pytest.approx(np.average(np.max(best, axis=0), weights=areas))


@pytest.mark.parametrize("seed", range(3))
def test_a_hierarchy_scores_as_its_cuts_and_as_its_ucm2(seed):
    rng = np.random.default_rng(seed)
    hierarchy = random_hierarchy(rng)
    truth = Truth.from_labels([cells(rng, hierarchy.leaves.shape, count) for count in (5, 20)])
    score = score_hierarchy(hierarchy, truth)
    cuts = [hierarchy.cut(threshold=threshold) for threshold in score.thresholds]
    assert len(np.unique(score.boundary, axis=0)) > 30
    for other in (score_label_maps(cuts, truth), score_ucm2(plain_ucm2(hierarchy), truth)):
        np.testing.assert_array_equal(score.boundary, other.boundary)
        assert_same_regions(score, other)


def test_a_height_on_a_threshold_is_scored_as_in_a_ucm2():
    leaves = np.int32([[1, 2]]).repeat(20, 0).repeat(20, 1)
    hierarchy = Hierarchy(leaves, np.int32([[1, 2]]), np.float32([0.5]), 2)
    truth = Truth.from_labels([leaves])
    score, other = score_hierarchy(hierarchy, truth, 3), score_ucm2(plain_ucm2(hierarchy), truth, 3)
    assert score.boundary[:, 0].tolist() == other.boundary[:, 0].tolist() == [20, 20, 0]
    assert score.regions.covering.tolist() == other.regions.covering.tolist() == [1, 0.5, 0.5]


def test_a_mask_is_one_more_region():
    leaves = np.int32([[1, 2, 0, 3]]).repeat(20, 0).repeat(20, 1)
    forest = Hierarchy(leaves, np.int32([[1, 2]]), np.float32([0.3]), 3)
    summary = summarise([score_hierarchy(forest, Truth.from_labels([forest.cut(k=1)]))])
    assert (summary.f_ods, summary.cover_ods, summary.cover_threshold) == (1, 1, 0.31)


def test_regions_of_any_ucm2_are_its_eight_connected_pieces():
    rng = np.random.default_rng(2)
    ucm2 = rng.random((41, 61)) ** 0.3
    ucm2[1::2, 1::2] = 0
    truth = Truth.from_labels([cells(rng, (20, 30), 6)])
    score = score_ucm2(ucm2, truth, 19)
    pieces = [ndimage.label(ucm2 <= t, np.ones((3, 3)))[0][1::2, 1::2] for t in score.thresholds]
    assert_same_regions(score, score_label_maps(pieces, truth))


@pytest.mark.parametrize("shape", SHAPES)
def test_the_truth_itself_scores_perfectly(shape):
    labels = cells(np.random.default_rng(3), shape, 7)
    summary = summarise([score_label_maps([labels], Truth.from_labels([labels]))])
    assert (summary.cover_ods, summary.pri_ods, summary.vi_ods) == pytest.approx((1, 1, 0))
    assert summary.f_ods == (labels.size > 1)


def test_what_cannot_be_scored_is_refused():
    truth = Truth.from_labels([np.ones((4, 6), int)])
    with pytest.raises(InputError, match=r"4×6.*6×4"):
        score_label_maps([np.ones((6, 4), int)], truth)
    with pytest.raises(InputError, match="whole numbers"):
        score_label_maps([np.full((4, 6), 0.5)], truth)
    for strength in (255, -1, np.nan):
        with pytest.raises(InputError, match=r"in \[0, 1\]"):
            score_boundary_map(np.full((4, 6), strength), truth)
    with pytest.raises(InputError, match="same thresholds"):
        summarise([score_boundary_map(np.zeros((4, 6)), truth, count) for count in (3, 5)])
