import numpy as np
import pytest
from skimage.measure import label as connected

from multiseg_cli.regions.hierarchy import Hierarchy
from multiseg_cli.regions.min_size import with_min_size
from multiseg_cli.regions.pieces import label_pieces
from multiseg_cli.regions.pruning import absorb_small_pieces, prune_hierarchy
from multiseg_cli.regions.segmentation import Segmentation


def assert_large_enough(labels, min_size):
    pieces, islands = connected(labels, connectivity=1), connected(labels > 0, connectivity=1)
    least = np.minimum(np.bincount(islands.ravel())[islands], min_size)
    assert (np.bincount(pieces.ravel())[pieces] >= least).all()


@pytest.mark.parametrize("masked", [0, 0.35, 1])
@pytest.mark.parametrize("min_size", [2, 9, 40, 10**30])
@pytest.mark.parametrize("seed", range(3))
def test_every_cut_is_large_enough_connected_and_exact(random_hierarchy, seed, min_size, masked):
    original = random_hierarchy(seed, masked=masked)
    pruned = with_min_size(Segmentation(original), min_size).hierarchy
    islands = connected(original.leaves > 0, connectivity=1).max()
    for k in range(islands, pruned.leaf_count + 1):
        labels = pruned.cut(k=k)
        assert labels.max() == k
        np.testing.assert_array_equal(labels, connected(labels, connectivity=1))
        np.testing.assert_array_equal(labels > 0, original.leaves > 0)
        assert_large_enough(labels, min(min_size, 1000))


@pytest.mark.parametrize("seed", range(4))
def test_large_regions_survive_at_every_threshold(random_hierarchy, seed):
    original = random_hierarchy(seed)
    pruned = prune_hierarchy(original, 12)
    for threshold in np.linspace(0.3, 1, 15):
        before, after = original.cut(threshold=threshold), pruned.cut(threshold=threshold)
        large = np.flatnonzero(np.bincount(before.ravel()) >= 12)
        images = [np.unique(after[before == label]) for label in large]
        assert all(len(image) == 1 for image in images)
        assert len(np.unique(images)) == len(large)


def test_a_speck_joins_across_its_longest_border():
    leaves = np.array([[1, 1, 2, 2, 2], [1, 1, 3, 2, 2], [1, 1, 2, 2, 2]], np.int32)
    merges = np.array([[1, 2], [3, 4]], np.int32)
    pruned = prune_hierarchy(Hierarchy(leaves, merges, np.float32([0.2, 0.9]), 3), 2)
    np.testing.assert_array_equal(pruned.leaves, np.minimum(leaves, 2))
    np.testing.assert_array_equal(pruned.heights, np.float32([0.2]))


@pytest.mark.parametrize("seed", range(6))
def test_small_pieces_of_classes_are_absorbed(seed):
    labels = np.random.default_rng(seed).integers(seed % 2, 4, (25, 31), np.int32)
    pieces = connected(labels, connectivity=1)
    np.testing.assert_array_equal(label_pieces(labels)[0], pieces)
    absorbed = with_min_size(Segmentation(classes=lambda k: labels), 6).cut(3)
    assert_large_enough(absorbed, 6)
    np.testing.assert_array_equal(absorbed > 0, labels > 0)
    assert list(dict.fromkeys(absorbed[absorbed > 0])) == list(range(1, absorbed.max() + 1))


def test_large_pieces_keep_their_class():
    labels = np.array([[1, 2, 3, 1], [1, 2, 1, 1]], np.int32)
    assert absorb_small_pieces(labels, 2).tolist() == [[1, 2, 1, 1], [1, 2, 1, 1]]
