"""The paper's K-way cut, end to end."""

import json

import numpy as np
import pytest
from scenes import covering, patchwork
from scipy.sparse.linalg import LinearOperator, eigsh

from multiseg_cli.cues.colour import grey
from multiseg_cli.engines.average_cuts import classes
from multiseg_cli.engines.average_cuts.edges import find_edges
from multiseg_cli.engines.average_cuts.graphs import build_graphs
from multiseg_cli.engines.average_cuts.picture import Picture
from multiseg_cli.engines.average_cuts.total_affinity import multiply
from multiseg_cli.errors import UsageError
from multiseg_cli.image import Image
from multiseg_cli.presets import load_preset


def segment(pixels, valid=None, settings=()):
    preset = load_preset("average-cuts-paper", dict(settings))
    return preset.segment(Image.from_array(pixels, valid=valid))


def first_appearances(labels):
    return list(dict.fromkeys(labels[labels > 0].tolist()))


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"criterion": "normalized"},
        {"winning_edges": True},
        {"scales": [1], "colour": True},
        {"classes.refinement_steps": 0},
        {"radius": 2, "neighbours": 20, "orientations": 4, "grids": [1, 4]},
    ],
)
def test_flat_patches_are_found(settings):
    pixels, truth = patchwork(3, (90, 110), channels=1, cells=4)
    assert covering(segment(pixels, settings=settings).cut(4), truth) > 0.93


@pytest.mark.parametrize("criterion", ["average", "normalized"])
@pytest.mark.parametrize("k", [4, 14])
def test_the_record_holds_the_objective_and_its_bound(criterion, k):
    pixels, _ = patchwork(1, (40, 50), channels=1)
    image, preset = Image.from_array(pixels), load_preset("average-cuts-paper")
    edge_maps = find_edges(Picture(grey(image), image.valid, False), preset.parameters)
    graphs = [graph for edges in edge_maps for graph in build_graphs(edges, preset.parameters)]

    def times(vector):
        return multiply(graphs, np.repeat(vector.astype(np.float32)[:, None], 16, axis=1))[:, 0]

    result = segment(pixels, settings={"criterion": criterion})
    members = [result.cut(k).ravel() == label for label in range(1, k + 1)]
    mass = np.ones(2000) if criterion == "average" else times(np.ones(2000))
    objective = np.mean([times(member)[member].sum() / mass[member].sum() for member in members])
    scaled = LinearOperator((2000, 2000), lambda v: times(v / mass**0.5) / mass**0.5, dtype=float)
    bound = eigsh(scaled, k, which="LA", tol=1e-5, v0=np.ones(2000))[0].mean()
    recorded = json.loads(json.dumps(result.facts))["cuts"][str(k)]
    assert recorded["objective"] == pytest.approx(objective, rel=1e-4)
    assert objective < recorded["bound"] <= bound + 1e-4
    assert recorded["bound"] == pytest.approx(bound, rel=0.002 if k == 4 else 0.02)


def test_cuts_share_one_solution_and_do_not_depend_on_each_other(monkeypatch):
    pixels, _ = patchwork(2, (70, 90), cells=9)
    alone = {k: segment(pixels).cut(k) for k in (3, 10, 32, 40)}
    solves, solve = [], classes.leading_eigenvectors
    monkeypatch.setattr(
        classes, "leading_eigenvectors", lambda *a, **kw: solves.append(a[2]) or solve(*a, **kw)
    )
    result = segment(pixels)
    for k in (40, 10, 32, 3):
        np.testing.assert_array_equal(result.cut(k), alone[k])
        assert first_appearances(alone[k]) == list(range(1, k + 1))
    assert solves == [64, 32]


@pytest.mark.parametrize("shape", [(1, 1), (1, 2), (3, 3), (1, 300), (300, 2), (64, 64)])
@pytest.mark.parametrize("noise", [0, 50])
def test_flat_and_tiny_pictures_give_the_classes_they_can(shape, noise):
    result = segment(np.random.default_rng(0).integers(0, noise + 1, shape, np.uint8))
    labels = result.cut(10)
    assert first_appearances(labels) == list(range(1, min(10, labels.size) + 1))
    assert labels.min() == 1


@pytest.mark.parametrize("settings", [{}, {"criterion": "normalized"}, {"working_pixels": 4000}])
def test_masked_pixels_get_label_0_and_have_no_say(settings):
    pixels, truth = patchwork(3, (90, 110), channels=1, cells=4)
    valid = np.ones(truth.shape, bool)
    valid[20:30, 40:70] = valid[:, 5:7] = False
    labels = segment(pixels, valid, settings).cut(4)
    np.testing.assert_array_equal(labels > 0, valid)
    assert covering(labels, truth * valid) > 0.88
    pixels[~valid] = 255
    np.testing.assert_array_equal(segment(pixels, valid, settings).cut(4), labels)


def test_nothing_valid_gives_no_class():
    assert not segment(np.full((8, 8), np.nan)).cut(3).any()


def test_too_many_classes_are_refused():
    with pytest.raises(UsageError, match="at most 256"):
        segment(patchwork(0, (100, 100))[0]).cut(300)


@pytest.mark.parametrize(
    "settings",
    [{"radius": 4}, {"radius": 1}, {"reductions": [2]}, {"classes": None}, {"scales": []}],
)
def test_what_cannot_be_done_is_refused(settings):
    with pytest.raises(UsageError, match=next(iter(settings))):
        load_preset("average-cuts-paper", settings)


def test_levels_hold_every_edge_map_and_the_eigenvectors():
    result = segment(patchwork(0)[0])
    arrays = result.levels().arrays
    assert sum(name.startswith("edges_") for name in arrays) == 9
    assert arrays["eigenvectors"][arrays["nodes"]].shape == (60, 80, 32)
    np.testing.assert_array_equal(result.summary()["eigenvectors"], arrays["eigenvectors"])
