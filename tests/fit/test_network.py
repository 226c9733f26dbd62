import json

import numpy as np
import pytest
from scenes import covering, patchwork

from multiseg_cli.engines.swa.learned import response, running
from multiseg_cli.engines.swa.learned.layers import EMBEDDING, NEARBY
from multiseg_cli.engines.swa.learned.leaves import (
    measure_leaves,
    merge_leaves,
    patch_sums,
    saliency_of_borders,
)
from multiseg_cli.engines.swa.learned.merging import (
    describe_borders,
    merge_by_score,
)
from multiseg_cli.engines.swa.learned.scorer import LOGIT_OFFSET
from multiseg_cli.engines.swa.learned.weights import load_weights, write_weights
from multiseg_cli.engines.swa.learned.winograd import filter_patches, transform_filters
from multiseg_cli.errors import UsageError
from multiseg_cli.image import Image
from multiseg_cli.presets import load_preset
from multiseg_cli.regions.adjacency import find_borders
from multiseg_cli.regions.merging import start_merging


def shipped(name="swa"):
    parameters = load_preset(name).parameters
    return load_weights(parameters.fitted.weights), parameters


def picture(shape=(64, 112)):
    return Image.from_array(patchwork(1, shape)[0])


@pytest.mark.parametrize("name", ["swa", "swa-best"])
def test_numba_agrees_with_pytorch(name):
    torch = pytest.importorskip("torch")
    from multiseg_cli.engines.swa.learned.torch_network import TorchNetwork

    network, planes = shipped(name)[0].network, picture().channels
    with torch.no_grad():
        expected = TorchNetwork(network)(torch.from_numpy(planes[None]))[-1]
    edge = torch.nn.functional.pixel_shuffle(expected[:, :NEARBY], 2).sigmoid()[0, 0]
    found = response.respond(network, planes)
    np.testing.assert_allclose(found.edge, edge, atol=1e-4)
    np.testing.assert_allclose(found.blocks[..., NEARBY], expected[0, NEARBY].sigmoid(), atol=1e-4)
    embedding = expected[0, EMBEDDING:].permute(1, 2, 0)
    np.testing.assert_allclose(found.blocks[..., EMBEDDING:], embedding, atol=1e-3)


@pytest.mark.parametrize("seed", range(8))
def test_winograd_gives_the_plain_sums_and_keeps_the_frame(seed):
    rng = np.random.default_rng(seed)
    height, width = rng.integers(4, 45, 2)
    depth, channels = 16 * rng.integers(1, 6, 2)
    frame = (1, 1), (1, 1), (0, 0)
    source, added = (
        np.pad(rng.standard_normal((height, width, n), np.float32), frame)
        for n in (depth, channels)
    )
    matrix = rng.standard_normal((channels, 9 * depth + 1), np.float32) / np.float32(depth**0.5)
    windows = np.lib.stride_tricks.sliding_window_view(source, (3, 3, depth))
    sums = windows.reshape(height, width, -1) @ matrix[:, :-1].T + matrix[:, -1]
    expected = np.maximum(np.pad(sums, frame) + added * (seed % 2), 0)
    found = np.zeros_like(added)
    skip = added if seed % 2 else added[:0]
    filter_patches(source, transform_filters(matrix), skip, np.float32(0), found)
    np.testing.assert_allclose(found, expected, atol=2e-4)


@pytest.mark.parametrize("seed", range(4))
def test_joined_basins_are_the_foot_of_one_hierarchy(seed):
    weights, parameters = shipped()
    image = Image.from_array(patchwork(seed, (150, 200))[0])
    measured = measure_leaves(image, weights.network, parameters.fitted, parameters)
    patches, saliency = measured.patches, saliency_of_borders(measured, parameters)
    count = len(patches.regions) - 1
    assert count < patches.joined.leaf_count
    np.testing.assert_array_equal(np.bincount(patches.labels.ravel()), patches.regions[:, 0])
    borders = find_borders(patches.labels, count)
    lengths = dict(zip(map(frozenset, patches.pairs.tolist()), patches.borders[:, 0], strict=True))
    assert lengths == dict(
        zip(map(frozenset, borders.pairs.tolist()), borders.lengths(), strict=True)
    )
    hierarchy = merge_leaves(measured, saliency, weights, parameters.fitted)
    assert np.all(np.diff(hierarchy.heights) >= 0) and hierarchy.cut(k=1).max() == 1
    assert covering(hierarchy.cut(k=count), patches.labels) > 0.95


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
    measured = measure_leaves(picture(), weights.network, parameters.fitted, parameters)
    merger = start_merging(*patch_sums(measured, saliency_of_borders(measured, parameters)))
    values = describe_borders(merger, np.arange(len(merger.ends), dtype=np.int32))
    for matrix in weights.merger[:3]:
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
        (lambda arrays: {"format": 4}, "upgrade"),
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
