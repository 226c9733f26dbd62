"""What a region looks like: sums of colour and texture that add when regions merge."""

from typing import NamedTuple

import numpy as np

from multiseg_cli.arrays import Doubles, Floats, Ints
from multiseg_cli.engines.average_cuts.leaves import Nodes
from multiseg_cli.engines.average_cuts.parameters import HierarchyParameters
from multiseg_cli.engines.average_cuts.picture import Picture
from multiseg_cli.engines.average_cuts.texture import grain
from multiseg_cli.image.resample import shrink, stretch
from multiseg_cli.kernels import kernel
from multiseg_cli.regions.adjacency import region_sums

BINS = 12
CHROMA_SPAN = 1.6  # The histograms' ranges, of signed √chroma and of roughness
ROUGHNESS_SPAN = 0.55


class Cue(NamedTuple):
    """(nodes + 1, n) sums over area. Means are compared as they are, histograms under a root."""

    sums: Doubles
    weight: float
    is_histogram: bool


def describe(picture: Picture, nodes: Nodes, settings: HierarchyParameters) -> list[Cue]:
    """Mean colour from every pixel, and the other cues at half the working size."""
    planes, _ = picture.reduced(2)
    labels = stretch(nodes.labels, planes.shape[1:])
    samples = np.bincount(labels.reshape(-1), minlength=nodes.count + 1)
    per_sample = (nodes.sums[:, 0] / np.maximum(samples, 1))[:, None]

    def histogram(shares: Floats | Doubles, weight: float) -> Cue:
        counts = _histograms(labels.reshape(-1), nodes.count, shares.reshape(len(shares), -1))
        return Cue(counts * per_sample / len(shares), weight, True)

    tones = picture.tones(2)
    cues = [
        Cue(nodes.sums[:, 1:], settings.mean_weight, False),
        histogram(tones, settings.tone_weight),
    ]
    if picture.is_colour:
        roots = np.copysign(np.sqrt(np.abs(planes[1:])), planes[1:])
        cues.append(histogram(roots / CHROMA_SPAN + 0.5, settings.hue_weight))
    if settings.texture is not None:
        rough, _ = shrink(picture.roughness, picture.valid, labels.shape)
        cues.append(histogram(rough / ROUGHNESS_SPAN, settings.texture.roughness_weight))
        grains = region_sums(labels, nodes.count, grain(tones))[:, 1:]
        cues.append(Cue(grains * per_sample, settings.texture.grain_weight, False))
    return cues


@kernel
def _histograms(labels: Ints, count: int, shares: Floats) -> Floats:
    """Each label's histogram of each row of values in [0, 1], which share their two bins."""
    counts = np.zeros((count + 1, len(shares) * BINS), np.float32)
    for channel in range(len(shares)):
        for i in range(len(labels)):
            place = shares[channel, i] * np.float32(BINS - 1)
            place = min(max(place, np.float32(0)), np.float32(BINS - 1.001))
            lower = np.uint32(place)
            upper_share = place - np.float32(lower)
            label, column = np.uint32(labels[i]), np.uint32(channel * BINS + lower)
            counts[label, column] += np.float32(1) - upper_share
            counts[label, column + np.uint32(1)] += upper_share
    return counts
