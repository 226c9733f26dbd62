"""Tiles, and pictures read by windows."""

import numpy as np
import pytest

from multiseg_cli.image.windows import tiles


@pytest.mark.parametrize("seed", range(20))
def test_cores_cover_the_picture_once_and_lie_inside_their_windows(seed):
    shape = tuple(int(size) for size in np.exp(np.random.default_rng(seed).uniform(0, 7, 2)))
    numbers, seen = np.arange(shape[0] * shape[1]).reshape(shape), np.zeros(shape, int)
    for tile in tiles(shape, 64, 5):
        seen[tile.core] += 1
        assert np.array_equal(numbers[tile.window][tile.inner], numbers[tile.core])
        assert numbers[tile.core].size <= 2 * 64 * 64
    assert np.all(seen == 1)
