"""Each step of the pyramid against a plain dense reference, on small random graphs."""

import numpy as np
import pytest
from scipy import sparse

from multiseg_cli.engines.swa.aggregation import aggregate, prune
from multiseg_cli.engines.swa.boundaries import fit_side
from multiseg_cli.engines.swa.continuation import completion_energy, raise_couplings
from multiseg_cli.engines.swa.descent import descend
from multiseg_cli.engines.swa.foot import foot_of_pixels
from multiseg_cli.engines.swa.graph import Sparse, degrees, pixel_graph, symmetric_graph, transpose
from multiseg_cli.engines.swa.interpolation import interpolate
from multiseg_cli.engines.swa.pyramid import build_pyramid
from multiseg_cli.engines.swa.reweighing import unlikeness
from multiseg_cli.engines.swa.saliency import border_saliency
from multiseg_cli.engines.swa.seeds import select_seeds
from multiseg_cli.engines.swa.sharpening import sharpen
from multiseg_cli.presets import load_preset

seeded = pytest.mark.parametrize("seed", range(8))
PLAIN = {"continuation": None, "sharpening.from_level": None}


def dense(matrix, width=None):
    rows = len(matrix.starts) - 1
    return sparse.csr_array(matrix[::-1], (rows, width or rows)).toarray().astype(float)


def random_graph(seed):
    """Couplings run from far under 1 to far over it, and some nodes have none."""
    rng = np.random.default_rng(seed)
    count = rng.integers(5, 60)
    pairs = np.argwhere(np.triu(rng.random((count, count)) < 0.15, 1)).astype(np.int32, order="C")
    weights = np.exp(rng.normal(0, 2, len(pairs))).astype(np.float32)
    graph = symmetric_graph(pairs, weights, count)
    volume = (2.0 ** rng.integers(0, 5, count)).astype(np.float32)
    return graph, select_seeds(graph, degrees(graph), volume, 0.2), volume


def random_pyramid(seed, overrides=PLAIN):
    rng = np.random.default_rng(seed)
    planes = rng.random((1 + seed % 4, 18, 21), np.float32) / 2
    valid = rng.random((18, 21)) > (0.2 if seed % 2 else 0)
    parameters = load_preset("swa-paper", overrides).parameters
    return (
        build_pyramid(foot_of_pixels(planes, valid, parameters), parameters),
        planes[:, valid].T,
        valid,
        parameters,
    )


def chained(levels, bottom, top):
    """P from level ``bottom`` to level ``top`` (eq. 7)."""
    product = np.eye(len(levels[bottom]))
    for level in levels[bottom + 1 : top + 1]:
        product = product @ dense(level.interpolation, len(level))
    return product


@seeded
def test_pixel_graph(seed):
    _, values, valid, _ = random_pyramid(seed)
    places = np.argwhere(valid)
    touching = np.abs(places[:, None] - places).sum(2) == 1
    expected = touching * np.exp(-3 * np.linalg.norm(values[:, None] - values, axis=2))
    np.testing.assert_allclose(dense(pixel_graph(values.copy(), valid, 3)), expected, rtol=1e-5)


@seeded
def test_seeds(seed):
    graph, seeds, volume = random_graph(seed)
    weights, expected = dense(graph), []
    np.testing.assert_array_equal(weights, weights.T)
    for node in np.argsort(-volume, kind="stable"):
        if weights[node, expected].sum() <= 0.2 * weights[node].sum():
            expected.append(node)
    assert seeds.tolist() == sorted(expected)


@seeded
@pytest.mark.parametrize("parents", [1, 2, 4])
def test_interpolation(seed, parents):
    graph, seeds, _ = random_graph(seed)
    expected = dense(graph)[:, seeds]
    expected[seeds] = np.eye(len(seeds))
    rank = np.argsort(np.argsort(-expected, axis=1), axis=1)
    expected *= (rank < parents) & (expected >= 0.2 * expected.max(1, keepdims=True))
    found = dense(interpolate(graph, seeds, parents, 0.2), len(seeds))
    np.testing.assert_allclose(found, expected / expected.sum(1, keepdims=True), rtol=1e-5)


@seeded
def test_aggregation_and_pruning(seed):
    graph, seeds, internal = random_graph(seed)
    interpolation = interpolate(graph, seeds, 4, 0.0)
    p = dense(interpolation, len(seeds))
    expected = p.T @ dense(graph) @ p + np.diag(p.T @ internal)  # Eq. 6.
    coarse, inside = aggregate(graph, internal, interpolation, transpose(interpolation, len(seeds)))
    np.testing.assert_allclose(dense(coarse) + np.diag(inside), expected, rtol=1e-5)

    weights, degree = dense(coarse), degrees(coarse)
    main = np.eye(len(seeds))[p.argmax(1)]
    kept = (weights >= 0.05 * np.minimum.outer(degree, degree)) | (main.T @ dense(graph) @ main > 0)
    pruned = prune(coarse, degree, 0.05, graph, interpolation)
    np.testing.assert_array_equal(dense(pruned), weights * kept)


def test_aggregation_makes_room_when_couplings_multiply():
    spokes = np.array([(0, i) for i in range(1, 41)], np.int32)
    graph = symmetric_graph(spokes, np.ones(40, np.float32), 41)
    rng = np.random.default_rng(0)
    p = sparse.csr_array(rng.dirichlet(np.ones(30), 41).astype(np.float32))
    interpolation = Sparse(p.indptr, p.indices, p.data)
    zeros = np.zeros(41, np.float32)
    coarse, inside = aggregate(graph, zeros, interpolation, transpose(interpolation, 30))
    np.testing.assert_allclose(dense(coarse) + np.diag(inside), p.T @ dense(graph) @ p, rtol=1e-4)


@seeded
def test_rows_of_p_sum_to_one_and_volume_is_conserved(seed):
    pyramid, _, valid, _ = random_pyramid(
        seed, {"sharpening.from_level": 2, "continuation.from_level": 2}
    )
    assert len(pyramid.levels) > 3
    for level in pyramid.levels[1:]:
        np.testing.assert_allclose(dense(level.interpolation, len(level)).sum(1), 1, rtol=1e-5)
        assert level.measurements.volume.sum() == pytest.approx(valid.sum(), rel=1e-5)


@seeded
def test_measurements_are_integrals_over_the_aggregates(seed):
    overrides = PLAIN | {"orientation": {"weight": 1, "from_level": 2}}
    pyramid, values, valid, _ = random_pyramid(seed, overrides)
    levels, places = pyramid.levels, np.argwhere(valid)
    for top in range(1, len(levels)):
        found, shares = levels[top].measurements, chained(levels, 0, top).T
        shares /= shares.sum(1, keepdims=True)
        np.testing.assert_allclose(found.mean, shares @ values, atol=1e-5)
        variance = (shares @ values**2 - (shares @ values) ** 2).sum(1)
        np.testing.assert_allclose(found.variances[:, -1], variance, atol=1e-5)
        (yy, xy), (_, xx) = np.cov(places.T, aweights=shares[0], bias=True)
        shape = np.array([xx - yy, 2 * xy]) / (xx + yy + 1 / 6)
        np.testing.assert_allclose(found.orientations[0, -2:], shape, atol=1e-3)
        for t in range(1, top):
            finer = levels[t].measurements
            parts = chained(levels, t, top).T * finer.volume
            expected = parts @ finer.variances[:, -1] / parts.sum(1)
            np.testing.assert_allclose(found.variances[:, t - 1], expected, atol=1e-5)


@seeded
def test_couplings_fall_with_mean_and_variance_distance(seed):
    variance = {"beta": [9, 9, 2], "spread_floor": 0.5, "least_deviation": 0.01}
    overrides = {"alpha_tilde": [1, 2, 5], "variance": variance | {"scale_preference": 0.5}}
    pyramid, _, _, parameters = random_pyramid(seed, PLAIN | overrides)
    level = pyramid.levels[3]
    ends = level.graph.rows(), level.graph.columns
    mean, logs = level.measurements.mean, np.log(np.sqrt(level.measurements.variances + 0.01**2))
    squares = (logs[ends[0]] - logs[ends[1]]) ** 2 / (logs.var(0) + 0.5**2)
    distance = np.sqrt(np.average(squares, axis=1, weights=[4, 2, 1]))
    expected = 5 * np.linalg.norm(mean[ends[0]] - mean[ends[1]], axis=1) + 2 * distance
    found = unlikeness(level.graph, level.measurements, parameters)
    np.testing.assert_allclose(found, expected, rtol=1e-3, atol=1e-4)


def plain_descent(levels, top, bottom):
    states = np.eye(len(levels[top]))
    for level in levels[top:bottom:-1]:
        states = dense(level.interpolation, len(level)) @ states
        weak = (states < 0.2) & (states < states.max(1, keepdims=True))
        states = np.where(states > 0.8, 1, np.where(weak, 0, states))  # Eq. 10.
    return states


@seeded
def test_descent_and_sharpening(seed):
    pyramid, _, _, parameters = random_pyramid(seed)
    levels = pyramid.levels[:4]
    found = dense(descend(levels, 3, 0, parameters.sharpening), len(levels[3]))
    np.testing.assert_allclose(found, plain_descent(levels, 3, 0), atol=1e-5)

    whole = plain_descent(levels, 3, 1) == 1
    expected = dense(levels[1].graph) * (1 + whole @ whole.T)
    np.testing.assert_allclose(dense(sharpen(levels, parameters.sharpening).graph), expected)


@seeded
def test_a_border_is_as_strong_as_the_most_salient_aggregate_that_it_bounds(seed):
    pyramid, _, valid, parameters = random_pyramid(seed)
    levels = pyramid.levels
    pairs = np.random.default_rng(seed).integers(len(levels[1]), size=(50, 2), dtype=np.int32)
    expected = np.zeros(50)
    for top, level in enumerate(levels[1:], 1):
        ratio = np.maximum(level.cut, 1e-24).astype(float) / np.maximum(level.internal, 1e-24)
        salience = -np.log(ratio) * (level.measurements.volume < valid.sum() / 2)
        owners = plain_descent(levels, top, 1).argmax(1)[pairs]
        expected = np.maximum(expected, salience[owners].max(1) * (owners[:, 0] != owners[:, 1]))
    np.testing.assert_allclose(border_saliency(pyramid, 1, pairs, parameters), expected, atol=1e-4)


@seeded
def test_a_side_is_the_least_squares_line_and_runs_clockwise(seed):
    rng = np.random.default_rng(seed)
    points = rng.multivariate_normal([50, 50], [[90, 40], [40, 30]], 30).astype(np.int32)
    axis = np.linalg.svd(points - points.mean(0))[2][0] * rng.choice([-1, 1])
    side = np.empty(4)
    fit_side(points, axis[1], -axis[0], side)
    along = (points - points.mean(0)) @ axis
    np.testing.assert_allclose(
        side, (points.mean(0) + np.outer([along.min(), along.max()], axis)).ravel()
    )


def test_completion_energy_prefers_lines_to_arcs_to_steps():
    def energy(phi_1, phi_2):
        """Two very long sides, at these angles to a gap of 1000."""
        before = np.array([1e8 * np.sin(phi_1), -1e8 * np.cos(phi_1), 0, 0])
        after = np.array([0, 1000, 1e8 * np.sin(phi_2), 1000 + 1e8 * np.cos(phi_2)])
        return completion_energy(before, after)

    assert energy(0, 0) == pytest.approx(0, abs=1e-4)
    assert energy(0.3, 0.3) == pytest.approx(4 * 0.09, rel=0.01)
    assert energy(0.3, -0.3) == pytest.approx(4 * 0.27, rel=0.01)


@seeded
def test_a_match_gets_the_highest_coupling_of_either_node(seed):
    graph, _, _ = random_graph(seed)
    expected, highest = dense(graph), dense(graph).max(1)
    pairs = np.array([[0, 1], [3, 2], [1, 0]], np.int32)
    for a, b in pairs:
        expected[a, b] = expected[b, a] = max(highest[a], highest[b])
    np.testing.assert_allclose(dense(raise_couplings(graph, pairs, 1.0)), expected)
