"""The object network's runner and the features, against plain references."""

import numpy as np
import pytest
from scenes import discs
from scipy import ndimage

from multiseg_cli.engines.swa.learned import running
from multiseg_cli.engines.swa.learned.objects import features
from multiseg_cli.engines.swa.learned.objects.leaves import measure_leaves
from multiseg_cli.engines.swa.learned.objects.maps import MIRRORING, map_objects
from multiseg_cli.engines.swa.learned.objects.outputs import INWARD, SIZE
from multiseg_cli.engines.swa.learned.scorer import Scorer, score_rows
from multiseg_cli.engines.swa.learned.weights import load_weights
from multiseg_cli.image import Image
from multiseg_cli.presets import load_preset

PARAMETERS = load_preset("swa-objects").parameters
WEIGHTS = load_weights(PARAMETERS.fitted.weights)
PLANES = Image.from_array(discs(0, grid=(5, 8))[0][:128, :256]).channels


def test_numba_agrees_with_pytorch():
    torch = pytest.importorskip("torch")
    from multiseg_cli.engines.swa.learned.torch_network import TorchNetwork

    model, rgb = TorchNetwork(WEIGHTS.network), torch.from_numpy(PLANES.repeat(3, axis=0)[None])
    with torch.no_grad():
        context = model(torch.nn.functional.avg_pool2d(rgb, 4))[model.context_source]
        expected, blind = (model(rgb, c)[-1][0].permute(1, 2, 0) for c in (context, None))
    found = running.run_network(WEIGHTS.network, PLANES, MIRRORING, 1)
    np.testing.assert_allclose(found, expected, atol=5e-3)
    assert not np.allclose(found, blind, atol=0.1)


def test_tiles_and_mirrored_views_give_the_same_maps(monkeypatch):
    whole = map_objects(WEIGHTS.network, PLANES, (128, 256), 1)
    mirrored = map_objects(WEIGHTS.network, PLANES, (128, 256), 4)
    assert np.abs(mirrored.foreground - whole.foreground).mean() < 0.01
    inside = whole.foreground[::2, ::2] > 0.9
    assert np.abs(mirrored.blocks - whole.blocks)[inside, INWARD:SIZE].mean() < 0.1
    monkeypatch.setattr(running, "TILE_SIDE", 64)
    tiled = map_objects(WEIGHTS.network, PLANES, (128, 256), 1)
    assert np.abs(tiled.foreground - whole.foreground).max() < 0.1


def test_the_sums_over_leaves_match_plain_ones():
    maps, valid = map_objects(WEIGHTS.network, PLANES, (128, 256), 1), np.ones((128, 256), bool)
    measured = measure_leaves(PLANES, valid, maps, PARAMETERS.fitted, PARAMETERS)
    leaves, blocks = measured.foot.nodes, maps.blocks.repeat(2, axis=0).repeat(2, axis=1)
    cross = np.array([[0, 1, 0], [1, 0, 1], [0, 1, 0]])
    expected = {
        features.ROW: np.indices(leaves.shape)[0],
        features.TONE: PLANES[0],
        features.FOREGROUND: maps.foreground,
        features.DEPTH_SQUARE: maps.depth**2,
        features.LOG_SIZE: blocks[..., SIZE],
        features.WAY_SQUARE: np.square(blocks[..., INWARD:SIZE]).sum(2),
        features.SHORE: ndimage.convolve(1 * (leaves == 0), cross, mode="constant"),
        features.FRAME: ndimage.convolve(0 * leaves, cross, mode="constant", cval=1),
    }
    assert measured.regions[:, features.FRAME].any()
    for column, values in expected.items():
        sums = np.bincount(leaves.ravel(), values.ravel())[1:]
        np.testing.assert_allclose(measured.regions[1:, column], sums, rtol=1e-4, atol=1e-3)


def test_the_judge_matches_a_plain_network():
    values = rows = np.random.default_rng(0).normal(size=(29, WEIGHTS.judge[0].shape[1] - 1))
    for matrix in WEIGHTS.judge:
        logits = values @ matrix[:, :-1].T + matrix[:, -1]
        values = np.maximum(logits, 0)
    found = score_rows(Scorer.of(WEIGHTS.judge), rows.astype(np.float32))
    np.testing.assert_allclose(found, logits[:, 0], rtol=1e-3, atol=1e-3)
