"""What is inside, for the `levels` output: edge maps, nodes and eigenvectors."""

import numpy as np

from multiseg_cli.arrays import Ints
from multiseg_cli.engines.average_cuts.edges import EdgeMap
from multiseg_cli.engines.average_cuts.eigenvectors import Spectrum
from multiseg_cli.regions.segmentation import Levels, NamedArrays

PICTURED_EIGENVECTORS = 10


def spectrum_arrays(spectrum: Spectrum) -> NamedArrays:
    """Row i of ``eigenvectors`` belongs to node i."""
    return {"eigenvalues": spectrum.values, "eigenvectors": spectrum.vectors.astype(np.float32)}


def gather_levels(edge_maps: list[EdgeMap], nodes: Ints, spectrum: Spectrum) -> Levels:
    arrays: NamedArrays = {f"edges_{edges.name}": edges.magnitude for edges in edge_maps}
    pictures: NamedArrays = {f"edges {edges.name}": edges.magnitude for edges in edge_maps}
    pictures["nodes"] = nodes
    for number, vector in enumerate(spectrum.vectors.T[:PICTURED_EIGENVECTORS], start=1):
        pictures[f"eigenvector {number}"] = vector[nodes]
    return Levels(arrays | {"nodes": nodes} | spectrum_arrays(spectrum), pictures)
