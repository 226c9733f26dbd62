"""The eigensolvers against ARPACK and LAPACK, and the discretisation on known classes."""

import numpy as np
import pytest
from scipy import sparse
from scipy.sparse.linalg import eigsh

from multiseg_cli.engines.average_cuts import eigenvectors
from multiseg_cli.engines.average_cuts.discretisation import discretise
from multiseg_cli.engines.average_cuts.eigenvectors import leading_eigenvectors
from multiseg_cli.engines.average_cuts.refinement import refine
from multiseg_cli.errors import InputError


def nearby_points(size, seed):
    points = np.random.default_rng(seed).random((size, 2))
    distances = np.linalg.norm(points[:, None] - points, axis=2) * np.sqrt(size)
    return (np.exp(-distances) * (distances < 3)).astype(np.float32)


@pytest.mark.parametrize(("size", "count"), [(40, 5), (500, 10), (700, 32)])
def test_eigenvectors_agree_with_arpack(size, count):
    matrix = nearby_points(size, seed=size)
    mass = matrix.sum(axis=1, dtype=float) * np.random.default_rng(0).uniform(0.9, 1.1, size)
    values, vectors = leading_eigenvectors(matrix, mass, count, tolerance=1e-5, seed=0)
    operator = sparse.csr_array(matrix.astype(float))
    exact, basis = eigsh(operator, count, sparse.diags_array(mass), which="LA", v0=np.ones(size))
    np.testing.assert_allclose(values, exact[::-1], atol=1e-5)
    overlap = np.linalg.svd(basis.T @ (vectors * mass[:, None]), compute_uv=False)
    np.testing.assert_allclose(overlap, 1, atol=1e-3)


@pytest.mark.parametrize("pieces", [6, 30, 300])
def test_a_disconnected_graph_gives_its_repeated_eigenvalue(pieces):
    matrix = sparse.block_diag([nearby_points(300 // pieces, s) for s in range(pieces)]).toarray()
    mass = matrix.sum(axis=1, dtype=float)
    values, vectors = leading_eigenvectors(matrix, mass, 6, tolerance=1e-4, seed=0)
    np.testing.assert_allclose(values, 1, atol=1e-4)
    np.testing.assert_allclose(vectors.T @ (vectors * mass[:, None]), np.eye(6), atol=1e-3)


def test_a_solver_that_does_not_converge_says_so(monkeypatch):
    monkeypatch.setattr(eigenvectors, "MOST_ROUNDS", 2)
    with pytest.raises(InputError, match="did not converge"):
        leading_eigenvectors(nearby_points(500, 0), np.ones(500), 10, tolerance=1e-5, seed=0)


def test_refinement_climbs_to_the_eigenvalues_and_stays_there():
    matrix = nearby_points(400, 1)
    exact, basis = np.linalg.eigh(matrix)
    exact, basis = exact[:-17:-1], np.ascontiguousarray(basis[:, :-17:-1])
    noise = np.random.default_rng(2).normal(0, 0.02, basis.shape)
    rough = np.linalg.qr(basis + noise)[0].astype(np.float32)
    errors = [(exact - refine(matrix.__matmul__, rough, n).values)[:8].max() for n in (0, 2, 6)]
    assert errors[0] > 5 * errors[1] > 5 * errors[2] > -1e-3
    np.testing.assert_allclose(refine(matrix.__matmul__, basis, 3).values, exact, atol=1e-4)


@pytest.mark.parametrize("count", [1, 2, 7, 20])
def test_discretisation_recovers_rotated_indicators(count):
    rng = np.random.default_rng(count)
    truth = rng.integers(count, size=5000)
    rotation = np.linalg.qr(rng.normal(size=(count, count)))[0]
    vectors = (np.eye(count)[truth] + rng.normal(0, 0.05, (5000, count))) @ rotation
    classes = discretise(vectors.astype(np.float32), starts=3, seed=0)
    assert len(set(zip(truth, classes, strict=True))) == len(set(classes)) == count


def test_no_class_stays_empty():
    classes = discretise(np.ones((9, 5), np.float32), starts=2, seed=0)
    assert set(classes) == set(range(5))
