import numpy as np
import pytest

from multiseg_cli.image import rasters
from multiseg_cli.image.rasters import DiskArray, count_nonzero, strips


@pytest.mark.parametrize(("shape", "dtype"), [((31, 17), "i4"), ((9, 40), "u2"), ((8, 8), "?")])
def test_a_disk_array_is_an_array(tmp_path, monkeypatch, shape, dtype):
    monkeypatch.setattr(rasters, "BAND_WIDTH", 7)
    rng = np.random.default_rng(0)
    stored, plain = DiskArray(shape, dtype, tmp_path), np.zeros(shape, dtype)
    for _ in range(50):
        written, read = (
            tuple(slice(*sorted(rng.integers(-2, side + 3, 2))) for side in shape[:2])
            for _ in range(2)
        )
        stored[written] = plain[written] = rng.integers(0, 9, plain[written].shape)
        np.testing.assert_array_equal(stored[read], plain[read], strict=True)
    np.testing.assert_array_equal((stored > 0)[:], plain > 0)
    np.testing.assert_array_equal(stored[1::3, :-1:4], plain[1::3, :-1:4])
    assert (stored.max(), count_nonzero(stored)) == (plain.max(), np.count_nonzero(plain))
    with pytest.raises(TypeError, match="by windows"):
        np.asarray(stored)


def test_strips_cover_each_row_once(monkeypatch):
    monkeypatch.setattr(rasters, "STRIP_VALUES", 20)
    array = np.arange(150).reshape(30, 5)
    for halo in range(3):
        parts = list(strips(array, halo))
        np.testing.assert_array_equal(np.vstack([part.values[part.own] for part in parts]), array)
        assert len(parts[1].values) == parts[1].rows.stop - parts[1].rows.start + 2 * halo
