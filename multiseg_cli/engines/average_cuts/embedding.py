"""Step 3 for a hierarchy: the eigenvectors as coordinates of the nodes."""

import numpy as np

from multiseg_cli.arrays import Floats, Ints
from multiseg_cli.engines.average_cuts.eigenvectors import Spectrum, leading_eigenvectors
from multiseg_cli.engines.average_cuts.graphs import Graph
from multiseg_cli.engines.average_cuts.leaves import Nodes
from multiseg_cli.engines.average_cuts.parameters import AverageCutsParameters
from multiseg_cli.engines.average_cuts.total_affinity import contract
from multiseg_cli.regions.hierarchy import relabel


def embed(
    graphs: list[Graph], nodes: Nodes, labels: Ints, parameters: AverageCutsParameters
) -> Spectrum:
    """Solve (diag(S·1) − S)v = λ·area·v, given the nodes' ``labels`` at the working size.

    This is the dislike of eq. 11. Unlike the likeness of eq. 10, its relaxation does not favour
    popular pixels. The constant vector is left out; the rest have unit mean square and a row for
    each label from 0.
    """
    settings = parameters.hierarchy
    assert settings is not None
    # An island of the mask has no border to weigh, and there may be any number of them.
    linked, pairs = np.unique(nodes.borders.pairs, return_inverse=True)
    count = len(linked)
    if count == 0 or settings.eigenvectors == 0:
        return Spectrum(np.zeros(0), np.zeros((nodes.count + 1, 0), np.float32))
    if count < nodes.count:
        table = np.zeros(nodes.count + 1, np.int32)
        table[linked] = np.arange(1, count + 1)
        labels = relabel(labels, table)
    matrix = contract(graphs, labels, count)
    # A node too small for any graph to sample still follows its neighbours.
    scale = labels.size / nodes.labels.size
    contact = settings.contact * np.sqrt(scale) * nodes.lengths
    matrix[pairs[:, 0], pairs[:, 1]] += contact
    matrix[pairs[:, 1], pairs[:, 0]] += contact
    mass = degree = matrix.sum(axis=1).astype(np.float64)
    if parameters.criterion == "average":
        # Area far above the degree, for want of samples, would make a speck an eigenvector.
        mass = np.clip(nodes.sums[linked, 0] * scale, degree / 2, degree * 2)
    matrix[np.diag_indices(count)] -= degree
    values, vectors = leading_eigenvectors(
        matrix,
        mass,
        settings.eigenvectors + 1,
        tolerance=parameters.tolerance,
        seed=parameters.seed,
    )
    rows = np.zeros((nodes.count + 1, len(values) - 1), np.float32)
    rows[linked] = vectors[:, 1:] * np.sqrt(mass.sum())
    return Spectrum(-values[1:], rows)


def separations(spectrum: Spectrum, pairs: Ints, least_eigenvalue: float) -> Floats:
    """How far apart two nodes lie, with each eigenvector spanning 1/√λ.

    At unit mean square instead, one that picks out a speck would tower over the rest.
    """
    spans = np.maximum(np.ptp(spectrum.vectors, axis=0), 1)
    places = spectrum.vectors / (spans * np.sqrt(np.maximum(spectrum.values, least_eigenvalue)))
    return np.linalg.norm(places[pairs[:, 0]] - places[pairs[:, 1]], axis=1).astype(np.float32)
