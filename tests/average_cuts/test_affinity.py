"""Steps 1 and 2, and the matrix of step 3, against plain references."""

import itertools
import math

import numpy as np
import pytest
from scipy import ndimage

from multiseg_cli.cues.filters import filter_bank, quadrature_pair, strongest_response
from multiseg_cli.engines.average_cuts.edges import find_edges
from multiseg_cli.engines.average_cuts.graphs import build_graphs
from multiseg_cli.engines.average_cuts.picture import Picture
from multiseg_cli.engines.average_cuts.total_affinity import contract, multiply
from multiseg_cli.presets import load_preset


def parameters(**settings):
    return load_preset("average-cuts-paper", settings).parameters


def random_picture(seed, shape, channels=1, holes=0.0):
    rng = np.random.default_rng(seed)
    planes = ndimage.gaussian_filter(rng.random((channels, *shape), np.float32), (0, 1, 1))
    return Picture(planes, rng.random(shape) >= holes, False)


def dense(graph):
    targets, weights = graph.links()
    matrix = np.zeros((targets.shape[1],) * 2)
    np.add.at(matrix, (np.arange(targets.shape[1]), targets), weights)
    return matrix


def contour_cost(edges, one, other):
    """The costliest step between two pixels, in 1022nds of the peak."""
    start, end = np.array(sorted([one, other]))
    unit = (end - start) // math.gcd(*(end - start))
    per_unit = np.abs(unit).max()
    line = [
        start + i // per_unit * unit + np.rint(i % per_unit * unit / per_unit).astype(int)
        for i in range(np.abs(end - start).max() + 1)
    ]
    values = np.array([edges.response[:, y, x] for y, x in line], float)
    crossing = (values[1:] < 0) != (values[:-1] < 0)
    means = crossing * (np.abs(values[1:]) + np.abs(values[:-1])) / 2
    return min(round(np.linalg.norm(means, axis=1).max() / edges.peak * 1022), 1022)


def reference_row(edges, pixel, grid, settings):
    height, width = edges.valid.shape
    row = np.zeros((height, width))
    span = range(-settings.radius, settings.radius + 1)
    candidates = []
    for dy, dx in itertools.product(span, span):
        y, x = pixel[0] + dy * grid * edges.distance, pixel[1] + dx * grid * edges.distance
        if (dy or dx) and 0 <= y < height and 0 <= x < width and edges.valid[y, x]:
            candidates.append((contour_cost(edges, pixel, (y, x)), dy * dy + dx * dx, y, x))
    for cost, _, y, x in sorted(candidates)[: settings.neighbours - settings.own_neighbour]:
        row[y, x] = np.exp(-min((cost / 1022) ** 2 / settings.sensitivity, 40))
    row[pixel] = settings.own_neighbour
    return row.ravel() / (row.sum() or 1) * edges.valid[pixel]


@pytest.mark.parametrize(("shape", "across", "along"), [((20, 37), 1, 2), ((3, 70), 2.2, 5.5)])
def test_filters_match_plain_correlation(shape, across, along):
    planes = np.random.default_rng(0).random((2, *shape), np.float32)
    pairs = [quadrature_pair(across, along, np.pi * i / 6) for i in range(6)]
    margin = len(pairs[0][0])
    responses = strongest_response(planes, filter_bank(across, along, 6))
    for plane, response in zip(planes, responses, strict=True):
        padded, inner = np.pad(plane.astype(float), margin, "symmetric"), np.s_[margin:-margin]
        both = np.array([[ndimage.correlate(padded, f)[inner, inner] for f in p] for p in pairs])
        magnitude = np.linalg.norm(both, axis=1)
        even = np.take_along_axis(both[:, 1], magnitude.argmax(axis=0)[None], axis=0)[0]
        np.testing.assert_allclose(response, np.copysign(magnitude.max(axis=0), even), atol=1e-6)


def test_filters_ignore_brightness_and_have_unit_norm():
    for weights in quadrature_pair(1.7, 3.4, 0.4):
        assert weights.sum() == pytest.approx(0, abs=1e-12)
        assert np.abs(weights).sum() == pytest.approx(1)


@pytest.mark.parametrize(
    ("shape", "channels", "holes", "settings"),
    [
        ((37, 41), 1, 0.0, {"scales": [1], "elongations": [1]}),
        ((40, 60), 3, 0.2, {"scales": [3], "elongations": [1], "own_neighbour": False}),
        ((70, 5), 1, 0.1, {"scales": [5], "elongations": [1], "radius": 2, "neighbours": 25}),
        ((1, 50), 2, 0.0, {"scales": [1], "elongations": [2], "radius": 1, "neighbours": 2}),
        ((50, 1), 1, 0.0, {"scales": [1], "elongations": [3], "sensitivity": 0.5}),
    ],
)
def test_affinity_matches_a_per_pair_reference(shape, channels, holes, settings):
    settings = parameters(**settings)
    (edges,) = find_edges(random_picture(1, shape, channels, holes), settings)
    size = math.prod(shape)
    pixels = [0, size - 1, *np.random.default_rng(2).choice(size, 25)]
    for grid, graph in zip(settings.grids, build_graphs(edges, settings), strict=True):
        expected = [reference_row(edges, divmod(int(p), shape[1]), grid, settings) for p in pixels]
        np.testing.assert_allclose(dense(graph)[pixels], expected, atol=1e-5)


def test_products_and_contractions_match_the_explicit_matrix():
    settings, picture = parameters(scales=[1, 3]), random_picture(3, (24, 31), holes=0.1)
    graphs = [g for edges in find_edges(picture, settings) for g in build_graphs(edges, settings)]
    assert len(graphs) == 2 * 3 * 3
    total = np.mean([dense(graph) for graph in graphs], axis=0)
    matrix = (total + total.T) / 2
    rng = np.random.default_rng(4)
    vectors = rng.random((len(matrix), 16), np.float32)
    np.testing.assert_allclose(multiply(graphs, vectors), matrix @ vectors, atol=1e-5)
    nodes = rng.integers(1, 8, picture.valid.shape, np.int32) * picture.valid
    members = np.eye(8)[nodes.ravel(), 1:]
    np.testing.assert_allclose(contract(graphs, nodes, 7), members.T @ matrix @ members, rtol=1e-3)


def test_the_winning_edge_map_is_the_strongest_and_keeps_each_spacing():
    picture = random_picture(5, (30, 40))
    separate = find_edges(picture, parameters())
    winning = find_edges(picture, parameters(winning_edges=True))
    strongest = np.max([edges.magnitude for edges in separate], axis=0)
    assert [edges.distance for edges in winning] == [1, 2, 3, 3, 6, 9, 5, 10, 15]
    for edges in winning:
        np.testing.assert_allclose(np.abs(edges.response[0]), strongest, atol=1e-6)


def test_a_hole_makes_no_edge():
    valid = np.ones((40, 40), bool)
    valid[10:25, 5:30] = False
    picture = Picture(np.float32(0.8) * valid[None], valid, False)
    assert max(edges.magnitude.max() for edges in find_edges(picture, parameters())) < 1e-5
