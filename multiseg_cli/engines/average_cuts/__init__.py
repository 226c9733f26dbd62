"""Average cuts of normalised affinity (Yu 2004), as K classes or as a hierarchy."""

from dataclasses import replace
from typing import Any

import numpy as np

from multiseg_cli.cues.colour import grey, perceptual
from multiseg_cli.engines import Ability, Engine
from multiseg_cli.engines.average_cuts.appearance import describe
from multiseg_cli.engines.average_cuts.classes import KWayCuts
from multiseg_cli.engines.average_cuts.edges import EdgeMap, find_edges
from multiseg_cli.engines.average_cuts.embedding import embed, separations
from multiseg_cli.engines.average_cuts.graphs import Graph, build_graphs
from multiseg_cli.engines.average_cuts.inert import why_inert
from multiseg_cli.engines.average_cuts.leaves import blurred_gradient, find_nodes, fine_leaves
from multiseg_cli.engines.average_cuts.levels import gather_levels, spectrum_arrays
from multiseg_cli.engines.average_cuts.nesting import nest
from multiseg_cli.engines.average_cuts.parameters import MOST_PIXELS, AverageCutsParameters
from multiseg_cli.engines.average_cuts.picture import Picture
from multiseg_cli.engines.average_cuts.strength import edge_strengths
from multiseg_cli.image import Image
from multiseg_cli.image.resample import stretch
from multiseg_cli.image.scale import Scale, describe_shrinking, spans_scales
from multiseg_cli.image.windows import InMemory, LeafStore, Windowed
from multiseg_cli.regions.basins import basins
from multiseg_cli.regions.segmentation import Segmentation


def segment(image: Image, parameters: AverageCutsParameters) -> Segmentation:
    if spans_scales(image, _scale(parameters)):
        return _segment_windows(InMemory(image), parameters, np.zeros(image.shape, np.int32))
    return _cut(image, parameters)


def _scale(parameters: AverageCutsParameters) -> Scale | None:
    return parameters.hierarchy.scale if parameters.hierarchy else None


def _segment_windows(
    picture: Windowed, parameters: AverageCutsParameters, leaves: LeafStore
) -> Segmentation:
    from multiseg_cli.kernels.blas import one_blas_thread
    from multiseg_cli.regions.scales.octaves import find_octaves
    from multiseg_cli.regions.scales.spanning import span_scales

    scale = _scale(parameters)
    assert scale is not None
    octaves = find_octaves(picture, scale)
    with one_blas_thread():
        return span_scales(octaves, lambda tile: _cut(tile, parameters), leaves)


def _cut(image: Image, parameters: AverageCutsParameters) -> Segmentation:
    """Section 2.4: edges at several scales, affinity at several grids, one cut through them all."""
    planes = perceptual(image, parameters.chroma) if parameters.colour else grey(image)
    picture = Picture(planes, image.valid, image.is_colour and parameters.colour)
    working = picture.within(parameters.working_pixels)
    edge_maps = find_edges(working, parameters)
    graphs = [graph for edge_map in edge_maps for graph in build_graphs(edge_map, parameters)]
    cut = _cut_into_classes if parameters.hierarchy is None else _cut_into_hierarchy
    return cut(picture, working, edge_maps, graphs, parameters)


def _cut_into_classes(
    picture: Picture,
    working: Picture,
    edge_maps: list[EdgeMap],
    graphs: list[Graph],
    parameters: AverageCutsParameters,
) -> Segmentation:
    gradient = blurred_gradient(working, parameters.leaves.blur)
    leaves, leaf_count = fine_leaves(gradient, working.valid, parameters.leaves.nodes)
    nodes = find_nodes(leaves, leaf_count, working, parameters.leaves)
    cuts = KWayCuts(graphs, nodes.labels, picture.valid, parameters)
    shapes = working.valid.shape, picture.valid.shape
    return Segmentation(
        classes=cuts.labels,
        summary=lambda: {"nodes": nodes.labels} | spectrum_arrays(cuts.labelled_spectrum()),
        levels=lambda: gather_levels(edge_maps, nodes.labels, cuts.labelled_spectrum()),
        facts=_facts(picture, working, graphs) | {"nodes": nodes.count, "cuts": cuts.cuts},
        notes=() if working is picture else (describe_shrinking(*shapes),),
    )


def _cut_into_hierarchy(
    picture: Picture,
    working: Picture,
    edge_maps: list[EdgeMap],
    graphs: list[Graph],
    parameters: AverageCutsParameters,
) -> Segmentation:
    settings = parameters.hierarchy
    assert settings is not None
    gradient = blurred_gradient(picture, parameters.leaves.blur)
    leaves, leaf_count = basins(gradient, picture.valid)
    texture = None if settings.texture is None else settings.texture.leaf_weight * picture.roughness
    nodes = find_nodes(leaves, leaf_count, picture, parameters.leaves, texture)
    if working is not picture:
        gradient = blurred_gradient(working, parameters.leaves.blur)
    labels = stretch(nodes.labels, working.valid.shape)
    spectrum = embed(graphs, nodes, labels, parameters)
    apart = separations(spectrum, nodes.borders.pairs, settings.least_eigenvalue)
    strengths = edge_strengths(gradient, working.valid, edge_maps, nodes, settings)
    strengths += np.float32(settings.eigenvector_weight) * apart * nodes.lengths
    hierarchy = nest(nodes, strengths, describe(working, nodes, settings), settings.merging)
    counts = {"nodes": nodes.count, "leaves": hierarchy.leaf_count}
    return Segmentation(
        hierarchy=hierarchy,
        summary=lambda: {"nodes": labels} | spectrum_arrays(spectrum),
        levels=lambda: gather_levels(edge_maps, labels, spectrum),
        facts=_facts(picture, working, graphs) | counts,
    )


def _facts(picture: Picture, working: Picture, graphs: list[Graph]) -> dict[str, Any]:
    return {
        "working_scale": (working.valid.size / picture.valid.size) ** 0.5,
        "working_shape": list(working.valid.shape),
        "graphs": len(graphs),
    }


def _abilities(parameters: AverageCutsParameters) -> set[Ability]:
    return {"levels"} if parameters.hierarchy is None else {"hierarchy", "levels"}


def _capped(parameters: AverageCutsParameters, pixels: float) -> AverageCutsParameters | None:
    if parameters.classes is None:
        return None
    return replace(parameters, working_pixels=round(min(pixels, MOST_PIXELS)))


ENGINE = Engine(
    AverageCutsParameters,
    segment,
    _abilities,
    why_inert,
    takes_windows=lambda parameters: _scale(parameters) is not None,
    segment_windows=_segment_windows,
    capped=_capped,
)
