"""Why a changed value had no effect on a picture, and which key does the job."""

import numpy as np

from multiseg_cli.engines import Change
from multiseg_cli.engines.average_cuts.parameters import AverageCutsParameters
from multiseg_cli.image.scale import capped_shape, why_same_shape

# What reaches a hierarchy only through the eigenvectors.
SPECTRAL = (
    *("least_peak", "sensitivity", "grids", "radius", "neighbours", "own_neighbour"),
    *("criterion", "tolerance", "seed", "hierarchy.contact", "hierarchy.least_eigenvalue"),
    *("hierarchy.eigenvectors", "hierarchy.eigenvector_weight"),
)
FILTERS = ("reductions", "scales", "elongations", "orientations", "winning_edges")


def why_inert(change: Change[AverageCutsParameters]) -> str | None:
    return _switched_off(change) or _same_channels(change) or _same_size(change) or _floor(change)


def _switched_off(change: Change[AverageCutsParameters]) -> str | None:
    key, parameters = change.key, change.parameters
    maps = len(parameters.reductions) * len(parameters.scales) * len(parameters.elongations)
    if key == "winning_edges" and maps == 1:
        return "with one edge map; give more scales"
    if key in ("classes.refinement_steps", "classes.refined_up_to") and not any(
        p.classes and p.classes.refinement_steps and p.classes.refined_up_to for p in change.both
    ):
        return "unless classes.refinement_steps and classes.refined_up_to are both above 0"
    if (settings := parameters.hierarchy) is None:
        return None
    no_edges = not settings.edge_weight
    no_strength = no_edges and not settings.gradient_weight
    if key in ("hierarchy.surround", "hierarchy.quiet") and no_strength:
        return "without a weight in hierarchy.gradient_weight or hierarchy.edge_weight"
    if (change.is_under(*SPECTRAL) or (key in FILTERS and no_edges)) and not any(
        p.hierarchy and p.hierarchy.eigenvectors and p.hierarchy.eigenvector_weight
        for p in change.both
    ):
        return (
            "on the regions unless hierarchy.eigenvectors and hierarchy.eigenvector_weight "
            "are both above 0"
        )
    return None


def _same_channels(change: Change[AverageCutsParameters]) -> str | None:
    if change.key == "colour" and len(change.image.channels) == 1:
        return "on a grey picture"
    if change.key in ("chroma", "hierarchy.hue_weight"):
        if not change.image.is_colour:
            return "on a picture that is not RGB"
        if not change.parameters.colour:
            return "while colour is false; use colour=true"
    return None


def _same_size(change: Change[AverageCutsParameters]) -> str | None:
    image, key = change.image, change.key
    scales = [p.hierarchy.scale if p.hierarchy else None for p in change.both]
    if change.is_under("hierarchy.scale"):
        return why_same_shape(image, scales[0], scales[1], "hierarchy.scale")
    if change.is_tiled:
        return None
    merging = [p.hierarchy.merging for p in change.both if p.hierarchy]
    if key == "working_pixels":
        # A lower limit is meant for the larger pictures of a batch.
        is_raised = change.parameters.working_pixels > change.undone.working_pixels
        if is_raised and change.keeps(lambda p: capped_shape(image.shape, p.working_pixels)):
            return f"on this picture, which has {image.valid.size:,} pixels"
    elif key == "hierarchy.merging.least_width":
        if min(image.shape) >= max(rules.least_width for rules in merging):
            return "on a picture that is wider than that"
    elif key == "hierarchy.merging.least_area":
        count = np.count_nonzero(image.valid)
        if count >= max(rules.least_area for rules in merging):
            return "on a picture that is larger than that; use hierarchy.merging.full_share"
    return None


def _floor(change: Change[AverageCutsParameters]) -> str | None:
    result = change.result
    if change.is_tiled:
        return None
    if change.key == "least_peak" and result.levels:
        arrays = result.levels().arrays
        weakest = min(arrays[name].max() for name in arrays if name.startswith("edges_"))
        if change.always(lambda p: p.least_peak <= weakest):
            return f"on this picture, whose edge maps all reach {weakest:.2g}; use sensitivity"
    if change.key == "hierarchy.least_eigenvalue":
        least = result.summary()["eigenvalues"].min(initial=np.inf)
        if all(p.hierarchy and p.hierarchy.least_eigenvalue <= least for p in change.both):
            return "on this picture, whose eigenvalues are all above it"
    return None
