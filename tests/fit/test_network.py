import json

import numpy as np
import pytest
from scenes import patchwork

from multiseg_cli.engines.swa.learned import response, running
from multiseg_cli.engines.swa.learned.layers import EMBEDDING, NEARBY
from multiseg_cli.engines.swa.learned.leaves import prepare_merging
from multiseg_cli.engines.swa.learned.merging import (
    describe_borders,
    merge_by_score,
)
from multiseg_cli.engines.swa.learned.scorer import LOGIT_OFFSET
from multiseg_cli.engines.swa.learned.weights import load_weights, write_weights
from multiseg_cli.errors import UsageError
from multiseg_cli.image import Image
from multiseg_cli.presets import load_preset


def shipped(name="swa"):
    parameters = load_preset(name).parameters
    return load_weights(parameters.fitted.weights), parameters


def picture(shape=(64, 112)):
    return Image.from_array(patchwork(1, shape)[0])


@pytest.mark.parametrize("name", ["swa", "swa-best"])
def test_numba_agrees_with_pytorch(name):
    torch = pytest.importorskip("torch")
    from multiseg_cli.fit.torch_network import TorchNetwork

    network, planes = shipped(name)[0].network, picture().channels
    with torch.no_grad():
        expected = TorchNetwork(network)(torch.from_numpy(planes[None]))[-1]
    edge = torch.nn.functional.pixel_shuffle(expected[:, :NEARBY], 2).sigmoid()[0, 0]
    found = response.respond(network, planes)
    np.testing.assert_allclose(found.edge, edge, atol=1e-4)
    np.testing.assert_allclose(found.blocks[..., NEARBY], expected[0, NEARBY].sigmoid(), atol=1e-4)
    embedding = expected[0, EMBEDDING:].permute(1, 2, 0)
    np.testing.assert_allclose(found.blocks[..., EMBEDDING:], embedding, atol=1e-3)


def test_tiles_and_mirrored_views_give_the_same_edges(monkeypatch):
    network, planes = shipped()[0].network, picture((200, 330)).channels
    whole = response.respond(network, planes).edge
    assert whole.max() > 0.5
    assert np.abs(response.respond(network, planes, views=4).edge - whole).mean() < 0.004
    monkeypatch.setattr(running, "TILE_SIDE", 128)
    assert np.abs(response.respond(network, planes).edge - whole).max() < 0.03


def test_a_speck_changes_the_edges_only_near_it():
    network, planes = shipped()[0].network, picture((400, 400)).channels
    dusty = planes.copy()
    dusty[:, 21:23, 21:23] = (0, 1), (0, 1)
    clean, specked = (response.respond(network, each).edge for each in (planes, dusty))
    assert np.abs(specked - clean)[:40, :40].max() > 0.01
    np.testing.assert_allclose(specked[250:], clean[250:], atol=1e-4)


def test_the_merger_starts_at_the_border_that_a_plain_network_scores_lowest():
    weights, parameters = shipped()
    merger = prepare_merging(picture(), weights.network, parameters.fitted, parameters)[1]
    values = describe_borders(merger, np.arange(len(merger.ends), dtype=np.int32))
    for matrix in weights.merger:
        logits = values @ matrix[:, :-1].T + matrix[:, -1]
        values = np.maximum(logits, 0)
    cheapest = set(merger.ends[logits.argmin()])
    merge_by_score(merger, weights.scorer, 1)
    assert set(merger.merges[0]) == cheapest
    assert merger.costs[0] - LOGIT_OFFSET == pytest.approx(logits.min(), abs=1e-3)


def test_weights_survive_saving(tmp_path):
    weights = shipped()[0]
    with (tmp_path / "copy.npz").open("wb") as file:
        write_weights(file, weights)
    copy = load_weights(tmp_path / "copy.npz")
    assert (copy.network.layers, copy.fitted_on) == (weights.network.layers, weights.fitted_on)
    for index, matrix in weights.network.filters.items():
        np.testing.assert_allclose(copy.network.filters[index], matrix, atol=1e-6)


def wrong_source(arrays):
    layers = json.loads(str(arrays["layers"]))
    layers[-2]["added"] = 3
    return {"layers": json.dumps(layers)}


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda arrays: {"format": 3}, "upgrade"),
        (wrong_source, "does not fit"),
        (lambda arrays: {"taps": arrays["taps"][:-5]}, "cannot use"),
        (lambda arrays: {"merger": arrays["merger"] * np.nan}, "not finite"),
        (lambda arrays: {"fitted_on": np.array([{}], object)}, "pickle"),
    ],
)
def test_damaged_weights_are_refused(tmp_path, damage, cause):
    arrays = dict(np.load(shipped()[1].fitted.weights))
    np.savez(tmp_path / "bad.npz", **(arrays | damage(arrays)))
    with pytest.raises(UsageError, match=cause):
        load_weights(tmp_path / "bad.npz")
