"""Compare `average-cuts-paper` with ARPACK on the explicit matrix.

    python benchmarks/solver_accuracy.py IMAGE... [-k K] [--set KEY=VALUE]...

Needs about 1.5 GB for a 481×321 photo. Exits with 1 if an objective falls more than 0.5% short of
ARPACK's, or the median adjusted Rand index is under 0.95.
"""

import argparse
import sys
from pathlib import Path

import imageio.v3 as iio
import numpy as np
from scipy import sparse
from scipy.sparse.linalg import eigsh

from multiseg_cli.arrays import Ints
from multiseg_cli.cues.colour import grey
from multiseg_cli.engines.average_cuts.discretisation import discretise
from multiseg_cli.engines.average_cuts.edges import find_edges
from multiseg_cli.engines.average_cuts.graphs import Graph, build_graphs
from multiseg_cli.engines.average_cuts.picture import Picture
from multiseg_cli.image import Image
from multiseg_cli.presets import Preset, load_preset, parse_setting

LARGEST_SHORTFALL, LEAST_MEDIAN_ARI = 0.005, 0.95


def explicit_matrix(graphs: list[Graph]) -> sparse.csr_array:
    size = len(graphs[0].shares)
    total = sparse.csr_array((size, size), dtype=np.float32)
    for graph in graphs:
        targets, weights = graph.links()
        starts = np.arange(size + 1, dtype=np.int32) * len(targets)
        part = sparse.csr_array((weights.T.ravel(), targets.T.ravel(), starts), (size, size))
        part.sum_duplicates()
        total += part
    return (total + total.T) / np.float32(2 * len(graphs))


def objective(matrix: sparse.csr_array, classes: Ints) -> float:
    members = np.eye(classes.max() + 1, dtype=np.float32)[classes]
    links = (members * (matrix @ members)).sum(axis=0, dtype=np.float64)
    return float(np.mean(links / np.bincount(classes)))


def adjusted_rand_index(one: Ints, other: Ints) -> float:
    table = sparse.coo_array((np.ones(len(one)), (one, other))).toarray()
    both, rows, columns, everything = (
        np.sum(counts * (counts - 1) / 2)
        for counts in (table, table.sum(axis=1), table.sum(axis=0), table.sum())
    )
    chance = rows * columns / everything
    return float((both - chance) / ((rows + columns) / 2 - chance))


def compare(image: Image, preset: Preset, k: int) -> tuple[float, float]:
    """The objective's change from ARPACK's, as a share of it, and the agreement of the labels."""
    parameters = preset.parameters
    ours = preset.segment(image).cut(k).ravel() - 1
    edge_maps = find_edges(Picture(grey(image), image.valid, False), parameters)
    matrix = explicit_matrix([g for edges in edge_maps for g in build_graphs(edges, parameters)])
    start = np.random.default_rng(0).random(len(ours), np.float32)
    vectors = eigsh(matrix, k, which="LA", v0=start, ncv=4 * k, tol=1e-5)[1][:, ::-1]
    exact = discretise(vectors, starts=parameters.classes.starts, seed=parameters.seed)
    return objective(matrix, ours) / objective(matrix, exact) - 1, adjusted_rand_index(ours, exact)


def main() -> int:
    parser = argparse.ArgumentParser(description="Compare average-cuts-paper with ARPACK.")
    parser.add_argument("images", nargs="+", type=Path)
    parser.add_argument("-k", type=int, default=10)
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE")
    arguments = parser.parse_args()
    preset = load_preset("average-cuts-paper", dict(map(parse_setting, arguments.set)))
    results = []
    for path in arguments.images:
        change, agreement = compare(Image.from_array(iio.imread(path)), preset, arguments.k)
        print(f"{path.name:16} objective {change:+.2%}  ARI {agreement:.3f}", flush=True)
        results.append((change, agreement))
    median, worst = np.median(results, axis=0), np.min(results, axis=0)
    for name, (change, agreement) in (("median", median), ("worst", worst)):
        print(f"{name:16} objective {change:+.2%}  ARI {agreement:.3f}")
    return int(worst[0] < -LARGEST_SHORTFALL or median[1] < LEAST_MEDIAN_ARI)


if __name__ == "__main__":
    sys.exit(main())
