"""Each preset's scores on the sample photos, which fall when its quality does.

The reference is model-labelled: three cuts by `swa-max`, which stand in for three
people. Running this file draws them anew with the installed `swa-max`. Presets see the photos
mirrored, so that none is merely compared with its own output.
"""

from pathlib import Path

import imageio.v3 as imageio
import numpy as np
import pytest
from scenes import covering

from multiseg_cli import segment
from multiseg_cli.evaluate import Truth, score_hierarchy, score_label_maps, summarise
from multiseg_cli.presets import load_preset

SAMPLES = Path(__file__).parents[2] / "sample_images"
LABELS = Path(__file__).parent / "model-labelled"
PHOTOS = ("cat.jpg", "coffee.jpg", "rocket.jpg", "coins.png")
MIRRORS = (np.s_[:, ::-1], np.s_[::-1], np.s_[::-1, ::-1])

SMALL_NETWORK = load_preset("swa").parameters.fitted.weights
# The least boundary F and covering, and a loss that they catch. Each floor is 0.015 to 0.04 under
# the shipped score, just beyond what a harmless change of a value does to it.
FLOORS = {
    "swa": ((0.83, 0.8), {"fitted.blur": 5, "leaves.least": 1}),
    "swa-best": ((0.89, 0.85), {"fitted.weights": SMALL_NETWORK}),
    "swa-classic": ((0.825, 0.765), {"strength.saliency": 0}),
    "swa-paper": ((0.69, 0.695), {"alpha_tilde": 0}),
    "average-cuts": ((0.84, 0.8), {"colour": False}),
    "average-cuts-paper": ((0.58, 0.365), {"scales": [1]}),
}


def read_photo(name):
    photo = imageio.imread(SAMPLES / name)
    top, left = (
        max(size - kept, 0) // 2 for size, kept in zip(photo.shape, (300, 450), strict=False)
    )
    return photo[top : top + 300, left : left + 450]


def scores(name, overrides=None):
    preset, found = load_preset(name, overrides), []
    for photo in PHOTOS:
        cuts = imageio.imread(LABELS / f"{Path(photo).stem}.png").astype(np.int32)
        for mirror in MIRRORS if "hierarchy" in preset.abilities else MIRRORS[:1]:
            truth = Truth.from_labels(list(np.moveaxis(cuts[mirror], 2, 0)))
            result = segment(read_photo(photo)[mirror], preset)
            if result.hierarchy is None:
                found.append(score_label_maps([result.cut(k) for k in (4, 8, 12, 24)], truth))
            else:
                found.append(score_hierarchy(result.hierarchy, truth, 19))
    summary = summarise(found)
    return np.array([summary.f_ods, summary.cover_ods])


@pytest.mark.parametrize("name", FLOORS)
def test_the_preset_keeps_its_quality(name):
    np.testing.assert_array_less(FLOORS[name][0], scores(name))


@pytest.mark.filterwarnings("ignore:changing")
@pytest.mark.parametrize("name", FLOORS)
def test_a_degraded_preset_would_be_caught(name):
    floors, degraded = FLOORS[name]
    assert np.any(scores(name, degraded) < floors)


@pytest.mark.parametrize("change", ["shift", "speck", "JPEG", "noise"])
def test_the_default_is_steady(change):
    rng, found = np.random.default_rng(0), []
    for photo in (read_photo(name)[mirror] for name in PHOTOS for mirror in MIRRORS):
        changed = photo[1:, 1:] if change == "shift" else photo.copy()
        if change == "speck":
            changed[101:103, 77:79] = 255 * (photo[101, 77].mean() < 128)
        elif change == "JPEG":
            changed = imageio.imread(
                imageio.imwrite("<bytes>", photo, extension=".jpg", quality=90)
            )
        elif change == "noise":
            changed = np.rint(rng.normal(photo, 2)).clip(0, 255).astype(np.uint8)
        after = segment(changed).cut(10)
        found.append(covering(after, segment(photo).cut(10)[-len(after) :, -after.shape[1] :]))
    assert np.median(found) >= 0.92


if __name__ == "__main__":
    for photo in PHOTOS:
        result = segment(read_photo(photo), "swa-max")
        cuts = np.dstack([result.cut(threshold=height) for height in (0.3, 0.4, 0.55)])
        assert cuts.max() < 256
        imageio.imwrite(LABELS / f"{Path(photo).stem}.png", cuts.astype(np.uint8), optimize=True)
