"""The mean colour of each leaf, which a pyramid dump keeps for picking."""

import dataclasses
import functools

import numpy as np

from multiseg_cli.arrays import Bytes, Floats
from multiseg_cli.regions.adjacency import region_sums
from multiseg_cli.regions.hierarchy import Hierarchy
from multiseg_cli.regions.segmentation import Segmentation


def with_colours(segmentation: Segmentation, channels: Floats) -> Segmentation:
    """They are measured only when asked for."""
    if segmentation.hierarchy is None:
        return segmentation
    colours = functools.partial(leaf_colours, segmentation.hierarchy, channels)
    return dataclasses.replace(segmentation, colours=colours)


def leaf_colours(hierarchy: Hierarchy, channels: Floats) -> Bytes:
    """(leaves + 1, 3). Any other number of channels is spread or averaged over the three."""
    sums = region_sums(hierarchy.leaves, hierarchy.leaf_count, channels)
    means = (sums[:, 1:] / np.maximum(sums[:, :1], 1)).repeat(3, axis=1)
    return (255 * means.reshape(len(sums), 3, -1).mean(axis=2) + 0.5).astype(np.uint8)
