"""What ``Segmentation.pick`` guarantees."""

from pathlib import Path

import imageio.v3 as iio
import numpy as np
import pytest

from multiseg_cli import segment
from multiseg_cli.errors import InputError
from multiseg_cli.regions.hierarchy import Hierarchy
from multiseg_cli.regions.picking.division import SPLITS, Hints, divide
from multiseg_cli.regions.picking.features import measure_parts
from multiseg_cli.regions.picking.network import REGION, SLOTS, pass_messages, plan_messages
from multiseg_cli.regions.segmentation import Segmentation

SAMPLES = Path(__file__).parents[2] / "sample_images"


@pytest.fixture(scope="module")
def holed():
    """A photo that a mask cuts in two."""
    picture = iio.imread(SAMPLES / "coffee.jpg")[::2, ::2]
    valid = np.ones(picture.shape[:2], bool)
    valid[:, 100:104] = False
    return segment(picture, mask=valid), valid


@pytest.mark.parametrize("classes", [2, 3, 40])
@pytest.mark.parametrize("count", [50, 5000])
def test_every_seed_keeps_its_class_and_every_pixel_gets_one(holed, classes, count):
    (segmentation, valid), rng = holed, np.random.default_rng(classes)
    seeds = np.zeros(valid.shape, np.uint16)
    seeds.flat[rng.choice(seeds.size, count)] = 7 * rng.integers(1, classes + 1, count)
    given = seeds.copy()
    picked = segmentation.pick(seeds)
    np.testing.assert_array_equal(seeds, given)
    np.testing.assert_array_equal(picked[seeds > 0], (seeds * valid)[seeds > 0])
    np.testing.assert_array_equal(picked > 0, valid)
    assert set(picked[valid].tolist()) == set(seeds[valid].tolist()) - {0}


def test_a_leaf_with_two_classes_is_parted_between_them():
    one_leaf = Hierarchy(np.ones((5, 20), np.int32), np.empty((0, 2), np.int32), np.empty(0), 1)
    seeds = np.zeros((5, 20), int)
    seeds[2, 2], seeds[2, 13] = 1, 2
    assert Segmentation(one_leaf).pick(seeds).tolist() == [[1] * 8 + [2] * 12] * 5


def test_a_lone_point_or_a_box_takes_one_coin_of_many():
    picture = iio.imread(SAMPLES / "coins.png")
    segmentation, coins = segment(picture), segment(picture, "swa-objects").cut()
    scores = []
    for label in range(1, coins.max() + 1):
        coin = coins == label
        rows, columns = np.nonzero(coin)
        point, box = np.zeros_like(coins), np.full_like(coins, 2)
        point[int(rows.mean()), int(columns.mean())] = 1
        box[rows.min() - 3 : rows.max() + 4, columns.min() - 3 : columns.max() + 4] = 0
        picks = [segmentation.pick(seeds) for seeds in (point, box)]
        assert all(np.unique(each).tolist() == [1, 2] for each in picks)
        scores.append([np.sum(coin & (p == 1)) / np.sum(coin | (p == 1)) for p in picks])
    assert len(scores) == 24 and np.min(scores) > 0.8


@pytest.mark.parametrize("columns", [3, 20])
def test_each_of_several_classes_gets_its_own_object(columns):
    greys = np.array([60, 250, 150, 20] * 5, np.uint8)[:columns]
    truth = np.kron(np.arange(1, columns + 1), np.ones((40, 24), int))
    seeds = np.zeros_like(truth)
    seeds[20, 12::24] = truth[20, 12::24]
    assert np.mean(segment(greys[truth - 1]).pick(seeds) == truth) > 0.98


def test_the_parts_are_few_and_the_region_message_is_a_mean_over_all_cuts(holed):
    tree, hierarchy = holed[0].picker.tree, holed[0].hierarchy
    wanted = np.arange(len(tree.leaves)) == 300
    division = divide(tree, Hints(wanted, np.roll(wanted, 200), (0, 0, *tree.shape[::-1])))
    parts = measure_parts(tree, division)
    assert SPLITS / 2 < len(parts.areas) <= SPLITS + 2 < hierarchy.leaf_count
    assert parts.areas.sum() == holed[1].sum()

    values = np.random.default_rng(0).random(len(parts.areas))
    messages = plan_messages(tree, division, parts)
    rows = np.zeros((messages.rows, 1))
    rows[: SLOTS * len(values) : SLOTS, 0] = values
    pass_messages(*messages[:3], rows)
    by_leaf, areas, cuts = values[division.part_of_leaf], tree.leaves[:, 0], []
    for threshold in (np.arange(500) + 0.5) / 500:
        labels = hierarchy.leaf_labels(threshold=threshold)
        means = np.bincount(labels, by_leaf * areas) / np.maximum(np.bincount(labels, areas), 1)
        cuts.append(means[labels])
    heard = rows[REGION + SLOTS * division.part_of_leaf, 0]
    np.testing.assert_allclose(heard[1:], np.mean(cuts, axis=0)[1:], atol=0.005)


def test_bad_seeds_are_explained(holed):
    segmentation, valid = holed
    for seeds, message in [
        (valid[1:], "the seeds have shape"),
        (0 * valid, "no hint"),
        (~valid, "on a masked pixel"),
        (-1 * valid, "whole numbers"),
        (0.5 * valid, "whole numbers"),
        (np.nan * valid, "whole numbers"),
        (2**40 * valid, "whole numbers"),
    ]:
        with pytest.raises(InputError, match=message):
            segmentation.pick(seeds)
