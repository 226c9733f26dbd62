"""Objects in a volume: the hills of the network's depth, weighed by how much each voxel stands out.

The network sees one slice at a time, in which the glow of an object above looks like an object
too. So the tone decides where an object ends along z, and which of those found are only glow.
"""

from dataclasses import replace

import numpy as np

from multiseg_cli.arrays import Doubles, Floats, Ints, Mask
from multiseg_cli.engines.swa.learned.objects.stack_contrast import (
    Contrast,
    measure_contrast,
    typical,
    typical_diameter,
)
from multiseg_cli.engines.swa.learned.objects.stack_maps import map_stack
from multiseg_cli.engines.swa.learned.weights import load_weights
from multiseg_cli.engines.swa.parameters import Fitted
from multiseg_cli.image.resample import blur, resize, shrink
from multiseg_cli.image.scale import reduced_shape
from multiseg_cli.image.stack import Stack, blur_across
from multiseg_cli.regions.adjacency import region_sums
from multiseg_cli.regions.basins import basins
from multiseg_cli.regions.dynamics import merge_by_dip
from multiseg_cli.regions.ground import DEFAULT_HEIGHT, LEAST_SINKING, set_on_ground
from multiseg_cli.regions.hierarchy import Hierarchy, relabel
from multiseg_cli.regions.segmentation import Segmentation

BLUR = 0.13  # In typical diameters: enough to join the slices of an object, and not two objects.
LEAST_BLUR_IN_BLOCKS = 2
# A voxel may be in an object if the network says so, or says so of this share of those around it.
LEAST_FOREGROUND, LEAST_NEARBY = 0.5, 0.4
PARTING_DIP = 0.06  # A pass this much under the lower peak parts two objects.
EDGE_LEVEL = 0.2  # An object ends at this share of its core's contrast, plus half the doubt.
# An object is in doubt at these shares of a typical one's volume and contrast, or at this chance.
LEAST_VOLUME, LEAST_CONTRAST, LEAST_CHANCE = 1 / 12, 1 / 6, 0.65


def find_solids(stack: Stack, fitted: Fitted) -> Segmentation:
    maps = map_stack(load_weights(fitted.weights).network, stack, fitted)
    valid, gap, foreground = stack.valid, stack.spacing[0], maps.foreground
    contrast = measure_contrast(maps, stack)
    diameter = typical_diameter(maps, contrast)
    facts = {"cues": "objects", "working_scale": maps.zoom, "diameter": diameter}
    relief = _smoothed(
        np.multiply(maps.depth, contrast.values, out=maps.depth), BLUR * diameter, stack
    )
    del maps

    inside = _smoothed(foreground, BLUR * diameter, stack) > LEAST_NEARBY
    inside = valid & (inside | (foreground > LEAST_FOREGROUND)) & (contrast.values > 0)
    inside &= _is_within_edge(_hills(relief, inside, gap)[0], relief, contrast)
    hierarchy, pairs = _hills(relief, inside, gap)
    objects = hierarchy.leaf_labels(threshold=DEFAULT_HEIGHT)
    sinking = _sinking_heights(relabel(hierarchy.leaves, objects), foreground, contrast)
    hierarchy = set_on_ground(hierarchy, pairs, valid, objects, np.append(0, sinking))
    return Segmentation(hierarchy, facts=facts | {"leaves": hierarchy.leaf_count}, has_objects=True)


def _smoothed(volume: Floats, sigma: float, stack: Stack) -> Floats:
    """By the same distance along every axis. A wide blur is made on blocks, to cost no more."""
    block, valid, shape = max(int(sigma / LEAST_BLUR_IN_BLOCKS), 1), stack.valid, stack.shape[1:]
    if block > 1:
        small = reduced_shape(shape, block)
        shrunk = [
            shrink(plane[None], seen, small) for plane, seen in zip(volume, valid, strict=True)
        ]
        volume, valid = (
            np.array([plane[0] for plane, _ in shrunk]),
            np.array([seen for _, seen in shrunk]),
        )
    result = np.empty(stack.shape, np.float32)
    for z in range(len(volume)):
        across = blur_across(volume, z, sigma / stack.spacing[0], valid)
        result[z] = resize(blur(across[None], sigma / block, valid[z]), shape)[0]
    return result


def _hills(relief: Floats, inside: Mask, gap: float) -> tuple[Hierarchy, Ints]:
    hierarchy, pairs = merge_by_dip(*basins(-relief, inside, gap), relief)
    heights = np.interp(hierarchy.heights, [0, PARTING_DIP, 1], [0, DEFAULT_HEIGHT, LEAST_SINKING])
    return replace(hierarchy, heights=heights.astype(np.float32)), pairs


def _is_within_edge(hierarchy: Hierarchy, relief: Floats, contrast: Contrast) -> Mask:
    """The core's contrast is a mean weighed by the relief, which neither specks nor glow move."""
    labels = hierarchy.cut(threshold=DEFAULT_HEIGHT)
    count, weights = int(labels.max()), np.square(relief)
    total = region_sums(labels, count, weights[None])[:, 1]
    weights *= contrast.values
    cores = region_sums(labels, count, weights[None])[:, 1] / np.maximum(total, 1e-30)
    edges = (EDGE_LEVEL * cores + contrast.grain / 2).astype(np.float32)
    slices = zip(labels, contrast.values, contrast.slack, strict=True)
    return np.array([values >= edges[plane] + slack / 2 for plane, values, slack in slices])


def _sinking_heights(labels: Ints, foreground: Floats, contrast: Contrast) -> Doubles:
    """An object's worst trait decides. One that is just in doubt sinks at the judged height."""
    count = int(labels.max())
    volume, mass = region_sums(labels, count, contrast.values[None])[1:].T
    chance = region_sums(labels, count, (foreground * contrast.values)[None])[1:, 1] / mass
    slack = region_sums(labels, count, contrast.slack[None])[1:, 1]
    standing, grain = np.maximum(mass - slack, 0) / volume, contrast.grain
    # Neither a crowd of specks, nor one wide haze, nor a few flares may set what is typical.
    weights = np.sqrt(volume * np.maximum(standing - grain, 0))
    least = max(LEAST_CONTRAST * typical(standing, weights), grain)
    margins = np.minimum.reduce(
        [
            (chance - LEAST_FOREGROUND) / (LEAST_CHANCE - LEAST_FOREGROUND),
            standing / least,
            volume / (LEAST_VOLUME * typical(volume, weights**2 * (standing > least))),
        ]
    )
    kept = 1 - (1 - LEAST_SINKING) / np.maximum(margins, 1)
    return np.where(margins > 1, kept, DEFAULT_HEIGHT * np.maximum(margins, 0))
