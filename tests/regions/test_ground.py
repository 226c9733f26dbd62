import numpy as np
import pytest
from skimage import measure, segmentation

from multiseg_cli.errors import UsageError
from multiseg_cli.regions.adjacency import find_borders
from multiseg_cli.regions.ancestry import merges_across
from multiseg_cli.regions.basins import basins
from multiseg_cli.regions.ground import set_on_ground
from multiseg_cli.regions.hierarchy import Hierarchy
from multiseg_cli.regions.min_size import with_min_size
from multiseg_cli.regions.segmentation import Segmentation


def random_objects(seed):
    """A hierarchy without a ground, the same on one, and the height at which each object sinks."""
    rng = np.random.default_rng(seed)
    valid = np.ones((40, 50), bool)
    valid[10:14, 20:26] = False
    inside = valid & (rng.random((10, 10)) < 0.55).repeat(4, axis=0).repeat(5, axis=1)
    leaves, count = basins(rng.random(valid.shape, np.float32), inside)
    pairs = rng.permutation(find_borders(leaves, count).pairs)
    merges, _ = merges_across(pairs, count)
    bare = Hierarchy(leaves, merges, np.sort(rng.random(len(merges), np.float32)) ** 4, count)
    objects = bare.leaf_labels(threshold=0.5)
    sinking = rng.random(objects.max() + 1)
    return bare, set_on_ground(bare, pairs, valid, objects, sinking), sinking


def only(labels, kept):
    return measure.label(labels * kept[labels], connectivity=1)


@pytest.mark.parametrize("seed", range(8))
def test_a_cut_holds_the_objects_that_have_not_sunk(seed):
    bare, grounded, sinking = random_objects(seed)
    np.testing.assert_array_equal(
        grounded.cut(threshold=0.5), only(bare.cut(threshold=0.5), sinking > 0.5)
    )
    assert not grounded.cut(threshold=1).any()
    assert np.count_nonzero(grounded.leaves == 0) == 24
    for k in range(1, bare.leaf_count + 1, 7):
        labels = grounded.cut(k=k)
        assert labels.max() == k
        np.testing.assert_array_equal(labels, measure.label(labels, connectivity=1))


@pytest.mark.parametrize("seed", range(8))
def test_limits_drop_objects_and_leave_the_others_as_they_were(seed):
    hierarchy = random_objects(seed)[1]
    result = Segmentation(hierarchy, default_threshold=0.3, has_objects=True)
    labels = result.cut()
    areas = np.bincount(labels.ravel())
    wanted = only(labels, (areas >= 9) & (areas <= 30))
    np.testing.assert_array_equal(result.cut(min_size=9, max_size=30), wanted)
    np.testing.assert_array_equal(with_min_size(result, 9).cut(max_size=30), wanted)
    away = np.pad(~segmentation.find_boundaries(hierarchy.leaves > 0)[1:-1, 1:-1], 1)
    whole = ~np.isin(np.arange(len(areas)), labels[~away])
    np.testing.assert_array_equal(result.cut(exclude_edges=True), only(labels, whole))


def test_small_regions_join_a_neighbour_unless_they_are_objects():
    bare = random_objects(0)[0]
    joined = Segmentation(bare).cut(threshold=0, min_size=12)
    np.testing.assert_array_equal(joined > 0, bare.leaves > 0)
    dropped = Segmentation(bare, has_objects=True).cut(threshold=0, min_size=12)
    assert np.count_nonzero(dropped) < np.count_nonzero(joined)


@pytest.mark.parametrize(
    "limits", [{"min_size": -1}, {"max_size": 2.5}, {"min_size": 9, "max_size": 8}]
)
def test_bad_limits_are_refused(limits):
    with pytest.raises(UsageError):
        Segmentation(random_objects(0)[1]).cut(3, **limits)


@pytest.mark.parametrize(("chance", "expected"), [(0.2, [1, 0, 0, 2]), (0.95, [1, 2, 2, 3])])
def test_a_doubtful_object_sinks_even_where_objects_fill_the_picture(chance, expected):
    leaves, pairs = np.array([[1, 2, 3, 4]], np.int32), np.array([[2, 3], [1, 2], [3, 4]], np.int32)
    bare = Hierarchy(leaves, merges_across(pairs, 4)[0], np.float32([0.1, 0.7, 0.8]), 4)
    objects, sinking = bare.leaf_labels(threshold=0.5), np.array([0, 0.99, chance, 0.99])
    grounded = set_on_ground(bare, pairs, leaves > 0, objects, sinking)
    assert grounded.cut(threshold=0.5).tolist() == [expected]
