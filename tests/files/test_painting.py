import numpy as np
from scenes import patchwork

from multiseg_cli.files.write import painting
from multiseg_cli.kernels.cores import Cores


def test_strips_on_several_cores_paint_the_same_picture(monkeypatch):
    pixels, labels = patchwork(0, (90, 120))
    planes, labels = np.moveaxis(pixels, 2, 0) / np.float32(255), labels.astype(np.int32)
    whole = painting.paint_overlay(planes, labels)
    monkeypatch.setattr(painting, "PIXELS_PER_STRIP", 7 * 120)
    with Cores(3).working():
        np.testing.assert_array_equal(painting.paint_overlay(planes, labels), whole)
    assert (whole == 255).all(axis=2).any()
