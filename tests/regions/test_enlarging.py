import numpy as np
import pytest
from scenes import patchwork
from skimage import measure

from multiseg_cli.cues.gradients import gradient_magnitude
from multiseg_cli.image import Image
from multiseg_cli.image.resample import shrink_image
from multiseg_cli.regions.adjacency import find_borders, region_sums
from multiseg_cli.regions.basins import basins
from multiseg_cli.regions.contrast import Linkage, merge_by_contrast
from multiseg_cli.regions.enlarging import enlarge


def enlarged_hierarchy(image, shape):
    working = shrink_image(image, shape)
    leaves, count = basins(gradient_magnitude(working.channels), working.valid)
    borders = find_borders(leaves, count)
    sums = np.column_stack([borders.lengths(), np.zeros(len(borders.pairs))])
    regions = region_sums(leaves, count, working.channels)
    linkage = Linkage(full_size=50, size_exponent=1, rim=0.5, half_cost=1, steepness=1)
    return enlarge(merge_by_contrast(leaves, borders.pairs, regions, sums, linkage), working, image)


@pytest.mark.parametrize("seed", range(12))
def test_cuts_stay_exact_and_connected(seed):
    rng = np.random.default_rng(seed)
    picture = patchwork(seed, (70, 90), noise=0.2)[0]
    valid = rng.random((70, 90)) > (0.3 if seed % 2 else 0)
    valid[10:30, 20:50] = seed % 4 != 1
    factor = rng.uniform(1.3, 6)
    image = Image.from_array(picture, valid=valid)
    hierarchy = enlarged_hierarchy(image, (round(70 / factor), round(90 / factor)))
    assert np.all(np.diff(hierarchy.heights) >= 0)
    for k in range(measure.label(valid, connectivity=1).max(), hierarchy.leaf_count + 1, 3):
        labels = hierarchy.cut(k=k)
        assert labels.max() == k
        np.testing.assert_array_equal(labels > 0, valid)
        np.testing.assert_array_equal(labels, measure.label(labels, connectivity=1))


def test_borders_land_on_the_pixel():
    disc = np.hypot(*np.mgrid[-200:200, -190:210]) < 123
    picture = np.random.default_rng(0).normal(disc, 0.03)
    labels = enlarged_hierarchy(Image.from_array(picture), (67, 67)).cut(k=2)
    perimeter = 2 * np.pi * 123
    assert np.count_nonzero((labels == 2) != disc) < 0.3 * perimeter
