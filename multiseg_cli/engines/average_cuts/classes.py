"""The paper's result: K classes from a shared eigensolution, with the objective and its bound."""

from functools import cached_property
from typing import Any

import numpy as np

from multiseg_cli.arrays import Floats, Ints, Mask
from multiseg_cli.engines.average_cuts.discretisation import discretise
from multiseg_cli.engines.average_cuts.eigenvectors import Spectrum, leading_eigenvectors
from multiseg_cli.engines.average_cuts.graphs import Graph
from multiseg_cli.engines.average_cuts.parameters import AverageCutsParameters
from multiseg_cli.engines.average_cuts.refinement import refine
from multiseg_cli.engines.average_cuts.total_affinity import contract, inner_links, multiply
from multiseg_cli.errors import InputError, UsageError
from multiseg_cli.image.resample import stretch
from multiseg_cli.kernels.lanes import LANES, aligned_zeros
from multiseg_cli.regions.pieces import number_in_raster_order

MOST_CLASSES = 256  # Each turn of the discretisation costs K³.
MOST_ISLANDS = 2000  # Each is a row and a column of a dense matrix.


class KWayCuts:
    """Cuts of one image. ``nodes`` groups its working pixels; ``valid`` is its mask at full size.

    A cut depends on its K alone: K decides which of a fixed series of solutions it reads.
    """

    def __init__(
        self, graphs: list[Graph], nodes: Ints, valid: Mask, parameters: AverageCutsParameters
    ) -> None:
        assert parameters.classes is not None
        self.cuts: dict[str, dict[str, Any]] = {}
        self._graphs, self._nodes, self._valid = graphs, nodes, valid
        self._parameters, self._settings = parameters, parameters.classes
        self._count = int(nodes.max())
        if self._count > parameters.leaves.nodes + MOST_ISLANDS:
            raise InputError(f"a K-way cut takes a mask of at most {MOST_ISLANDS} separate pieces")
        self._matrix = contract(graphs, nodes, self._count)
        self._inside = np.flatnonzero(nodes)
        self._node_of = nodes.reshape(-1)[self._inside] - 1
        self._mass = self._pixel_mass()
        masses = np.bincount(self._node_of, self._mass[self._inside], self._count)
        self._node_mass = masses.astype(np.float64)
        self._spectra: dict[int, Spectrum] = {}

    def labels(self, k: int) -> Ints:
        """(H, W) labels of K classes, or of as many as the image has nodes."""
        count = min(k, self._count)
        if count > MOST_CLASSES:
            raise UsageError(f"a K-way cut gives at most {MOST_CLASSES} classes; use a hierarchy")
        labels = np.zeros(self._nodes.size, np.int32)
        if count > 0:
            cut = self._cut_pixels if self._refines(count) else self._cut_nodes
            classes, objective, spectrum = cut(count)
            labels[self._inside] = classes + 1
            self.cuts[str(k)] = {
                "objective": objective,
                "bound": spectrum.values[:count].mean().item(),
            }
        labels = stretch(labels.reshape(self._nodes.shape), self._valid.shape) * self._valid
        number_in_raster_order(labels, count)
        return labels

    def labelled_spectrum(self) -> Spectrum:
        """The nodes' eigenvectors with a row of zeros for label 0."""
        values, vectors = self.node_spectrum()
        return Spectrum(values, np.pad(vectors, ((1, 0), (0, 0))))

    def node_spectrum(self, count: int = 1) -> Spectrum:
        """The preset's number of eigenvectors on the nodes, doubled until there are ``count``."""
        solved = self._settings.eigenvectors
        while solved < count:
            solved *= 2
        if solved not in self._spectra:
            tolerance, seed = self._parameters.tolerance, self._parameters.seed
            self._spectra[solved] = leading_eigenvectors(
                self._matrix, self._node_mass, solved, tolerance=tolerance, seed=seed
            )
        return self._spectra[solved]

    def _pixel_mass(self) -> Floats:
        """Average cuts divides a class's links by its size, normalized cuts by its degree."""
        if self._parameters.criterion == "average":
            return np.ones(self._nodes.size, np.float32)
        ones = np.ones((self._nodes.size, LANES), np.float32)
        return np.maximum(multiply(self._graphs, ones)[:, 0], np.float32(1e-6))

    def _refines(self, count: int) -> bool:
        return self._settings.refinement_steps > 0 and count <= self._settings.refined_up_to

    def _cut_nodes(self, count: int) -> tuple[Ints, float, Spectrum]:
        spectrum = self.node_spectrum(count)
        classes = self._discretise(spectrum.vectors[:, :count])
        members = np.eye(count, dtype=np.float32)[classes]
        links = np.einsum("ik,ik->k", members, self._matrix @ members)
        objective = np.mean(links / (self._node_mass @ members))
        return classes[self._node_of], float(objective), spectrum

    def _cut_pixels(self, count: int) -> tuple[Ints, float, Spectrum]:
        spectrum = self._pixel_spectrum
        vectors = spectrum.vectors[self._inside, :count]
        classes = self._discretise(vectors)
        groups = np.zeros(self._nodes.shape, np.int32)
        groups.reshape(-1)[self._inside] = classes + 1
        links = inner_links(self._graphs, groups, count)
        objective = np.mean(links / np.bincount(classes, self._mass[self._inside]))
        return classes, float(objective), spectrum

    def _discretise(self, vectors: Floats) -> Ints:
        return discretise(vectors, starts=self._settings.starts, seed=self._parameters.seed)

    @cached_property
    def _pixel_spectrum(self) -> Spectrum:
        """Rows come out times √mass, which the discretisation does not mind."""
        vectors = self.node_spectrum(LANES).vectors[:, :LANES]
        table = np.zeros((self._count + 1, LANES), np.float32)
        table[1:, : vectors.shape[1]] = vectors
        start = aligned_zeros(self._nodes.size, LANES)
        table.take(self._nodes.reshape(-1), axis=0, out=start, mode="clip")
        steps = self._settings.refinement_steps
        if self._parameters.criterion == "average":
            return refine(lambda block: multiply(self._graphs, block), start, steps)
        root = np.sqrt(self._mass)[:, None]

        def multiply_scaled(block: Floats) -> Floats:
            return np.divide(multiply(self._graphs, np.divide(block, root)), root)

        return refine(multiply_scaled, start * root, steps)
