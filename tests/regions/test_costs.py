import numpy as np
import pytest

from multiseg_cli.regions.costs import heights_of, joint_size
from multiseg_cli.regions.merging import start_merging


@pytest.mark.filterwarnings("error")
def test_heights_run_from_zero_through_a_half_to_one():
    costs = np.array([0, 1e-30, 2, 4, 8, 1e30], np.float32)
    np.testing.assert_allclose(heights_of(costs, 4, 2), [0, 0, 0.2, 0.5, 0.8, 1], atol=1e-12)
    np.testing.assert_array_equal(heights_of(costs[[1, -1]], 4, 20), [0, 1])


@pytest.mark.parametrize(
    ("rim", "full_size", "cores"), [(0, 1000, (100, 300)), (2, 100, (80, 280)), (50, 100, (2, 6))]
)
def test_a_pair_counts_by_its_areas_less_their_rims(rim, full_size, cores):
    merger = start_merging(np.array([[1, 2]]), np.array([[0], [100], [300]]), np.array([[10]]))
    expected = np.prod(cores) / sum(cores) / full_size
    assert joint_size(merger, 0, float(rim), float(full_size)) == pytest.approx(expected)
    assert joint_size(merger, 0, float(rim), 1.0) == 1
