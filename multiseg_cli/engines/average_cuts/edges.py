"""Step 1: one edge map per scale and elongation (eq. 1), or the single winning one (eq. 2)."""

import math
from dataclasses import dataclass, replace

import numpy as np

from multiseg_cli.arrays import Floats, Mask
from multiseg_cli.cues.filters import filter_bank, strongest_response
from multiseg_cli.engines.average_cuts.parameters import AverageCutsParameters
from multiseg_cli.engines.average_cuts.picture import Picture
from multiseg_cli.image.resample import stretch


@dataclass(frozen=True)
class EdgeMap:
    """The edges of a picture that is ``reduction`` times smaller than the working one.

    ``response`` (C, h, w) is each channel's √E signed like its even filter, ``magnitude`` their
    norm, and ``peak`` the divisor of eq. 3. ``distance`` is d of eq. 4, in this map's pixels.
    """

    name: str
    response: Floats
    magnitude: Floats
    valid: Mask
    peak: float
    distance: int
    reduction: int


def find_edges(picture: Picture, parameters: AverageCutsParameters) -> list[EdgeMap]:
    edge_maps = []
    for reduction in sorted(parameters.reductions):
        small, inside = picture.reduced(reduction)
        for scale in parameters.scales:
            for elongation in parameters.elongations:
                across, along = math.sqrt(scale), math.sqrt(2 * scale * elongation)
                bank = filter_bank(across, along, parameters.orientations)
                response = strongest_response(small, bank)
                magnitude = np.sqrt(np.einsum("chw,chw->hw", response, response)) * inside
                # Without a floor, the noise of a blank tile would count as its strongest edge.
                peak = max(float(magnitude.max()), parameters.least_peak)
                distance = max(round(scale * elongation), 1)
                name = f"r{reduction}_s{scale:g}_e{elongation:g}"
                edge_maps.append(
                    EdgeMap(name, response, magnitude, inside, peak, distance, reduction)
                )
    return _keep_winner(edge_maps) if parameters.winning_edges else edge_maps


def _keep_winner(edge_maps: list[EdgeMap]) -> list[EdgeMap]:
    """Eq. 2: every graph keeps its spacing, but all read each pixel's strongest filter."""
    finest = edge_maps[0]
    response, magnitude = finest.response.copy(), finest.magnitude.copy()
    for edge_map in edge_maps[1:]:
        rival = stretch(edge_map.magnitude, magnitude.shape) * finest.valid
        np.copyto(response, stretch(edge_map.response, magnitude.shape), where=rival > magnitude)
        np.maximum(magnitude, rival, out=magnitude)
    peak = max(edge_map.peak for edge_map in edge_maps)
    winner = replace(finest, response=response, magnitude=magnitude, peak=peak)
    return [
        replace(winner, name=each.name, distance=each.distance * each.reduction // finest.reduction)
        for each in edge_maps
    ]
