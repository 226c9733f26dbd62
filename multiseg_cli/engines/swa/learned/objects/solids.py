"""Objects in a volume: the hills of the network's depth, weighed by how much each voxel stands out.

The network sees one slice at a time, in which the glow of an object above looks like an object
too. So the tone decides where an object ends along z, and which of those found are only glow.
"""

import numpy as np

from multiseg_cli.arrays import Doubles, Floats, Ints, Mask
from multiseg_cli.engines.swa.learned.objects.stack_contrast import (
    measure_contrast,
    typical,
    typical_diameter,
)
from multiseg_cli.engines.swa.learned.objects.stack_maps import GRAIN, map_stack
from multiseg_cli.engines.swa.learned.weights import load_weights
from multiseg_cli.engines.swa.parameters import Fitted
from multiseg_cli.image.resample import blur
from multiseg_cli.image.stack import Stack, blur_across
from multiseg_cli.regions.adjacency import region_sums
from multiseg_cli.regions.basins import basins
from multiseg_cli.regions.dynamics import greatest, merge_by_dip
from multiseg_cli.regions.ground import set_on_ground
from multiseg_cli.regions.hierarchy import Hierarchy, relabel
from multiseg_cli.regions.segmentation import Segmentation

LEAST_FOREGROUND = 0.5
RELIEF_BLUR = 0.1  # In typical diameters
PARTING_DIP = 0.06  # A pass this much under the lower peak parts two objects.
EDGE_LEVEL = 0.2  # An object ends where its contrast falls to this share of its peak.
# An object is in doubt at these shares of a typical one's volume and contrast, or this chance.
LEAST_VOLUME, LEAST_CONTRAST, LEAST_CHANCE = 1 / 12, 1 / 6, 0.65
JUDGED_HEIGHT = 0.5
LEAST_SINKING = 0.9  # Of a kept object, so that a higher cut joins objects before it drops any.


def find_solids(stack: Stack, fitted: Fitted) -> Segmentation:
    maps = map_stack(load_weights(fitted.weights).network, stack, fitted)
    valid, gap, foreground = stack.valid, stack.spacing[0], maps.foreground
    contrast, grain = measure_contrast(maps, valid)
    diameter = typical_diameter(maps, contrast, 2)
    relief = np.multiply(maps.depth, contrast, out=maps.depth)
    facts = {"cues": "objects", "working_scale": maps.zoom, "diameter": diameter}
    del maps
    _smooth(foreground, GRAIN, gap, valid)
    _smooth(relief, RELIEF_BLUR * diameter, gap, valid)

    inside = valid & (foreground > LEAST_FOREGROUND) & (contrast > 0)
    inside &= _is_above_edge(_hills(relief, inside, gap)[0], contrast)
    hierarchy, pairs = _hills(relief, inside, gap)
    objects = hierarchy.leaf_labels(threshold=JUDGED_HEIGHT)
    sinking = _sinking_heights(relabel(hierarchy.leaves, objects), foreground, contrast, grain)
    hierarchy = set_on_ground(hierarchy, pairs, valid, objects, np.append(0, sinking))
    return Segmentation(hierarchy, facts=facts | {"leaves": hierarchy.leaf_count}, has_objects=True)


def _smooth(volume: Floats, sigma: float, gap: float, valid: Mask) -> None:
    """In place, by the same distance along every axis."""
    flat = np.empty_like(volume)
    for z in range(len(volume)):
        flat[z] = blur(volume[z : z + 1], sigma, valid[z])[0]
    for z in range(len(volume)):
        volume[z] = blur_across(flat, z, sigma / gap, valid)


def _hills(relief: Floats, inside: Mask, gap: float) -> tuple[Hierarchy, Ints]:
    hierarchy, pairs = merge_by_dip(*basins(-relief, inside, gap), relief)
    heights = np.interp(hierarchy.heights, [0, PARTING_DIP, 1], [0, JUDGED_HEIGHT, LEAST_SINKING])
    leaves, merges, count = hierarchy.leaves, hierarchy.merges, hierarchy.leaf_count
    return Hierarchy(leaves, merges, heights.astype(np.float32), count), pairs


def _is_above_edge(hierarchy: Hierarchy, contrast: Floats) -> Mask:
    labels = hierarchy.cut(threshold=JUDGED_HEIGHT)
    edges = np.float32(EDGE_LEVEL) * greatest(labels, int(labels.max()), contrast)
    return np.array([tones >= edges[plane] for plane, tones in zip(labels, contrast, strict=True)])


def _sinking_heights(labels: Ints, foreground: Floats, contrast: Floats, grain: float) -> Doubles:
    """An object's worst trait decides. One that is just in doubt sinks at the judged height."""
    count = int(labels.max())
    volume, chance = region_sums(labels, count, foreground[None])[1:].T
    standing = region_sums(labels, count, contrast[None])[1:, 1] / volume
    weights = volume * np.sqrt(standing) * (standing > grain)
    margins = np.minimum.reduce(
        [
            (chance / volume - LEAST_FOREGROUND) / (LEAST_CHANCE - LEAST_FOREGROUND),
            standing / max(LEAST_CONTRAST * typical(standing, weights), grain),
            volume / (LEAST_VOLUME * typical(volume, weights)),
        ]
    )
    kept = 1 - (1 - LEAST_SINKING) / np.maximum(margins, 1)
    return np.where(margins > 1, kept, JUDGED_HEIGHT * margins)
