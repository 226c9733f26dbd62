"""Setting a hierarchy of objects on a ground, into which each object sinks at its own height."""

import numpy as np

from multiseg_cli.arrays import Floats, Ints, Mask
from multiseg_cli.regions.ancestry import joining_merges, link_leaves, merges_across
from multiseg_cli.regions.hierarchy import Hierarchy
from multiseg_cli.regions.pieces import number_in_raster_order

DEFAULT_HEIGHT = 0.5
LEAST_SINKING = 0.9  # Of a kept object, so that a higher cut joins objects before it drops any.


def set_on_ground(
    hierarchy: Hierarchy, pairs: Ints, valid: Mask, objects: Ints, sinking: Floats
) -> Hierarchy:
    """The valid pixels that no leaf holds become the ground.

    ``pairs`` are the leaves that touch, and ``objects`` is each leaf's label at some cut. Object i
    sinks at ``sinking[i]``, though not before it is whole, and joins no other object after that.
    Where the leaves hold every pixel, the ground is a leaf of an object that sinks by the default
    cut; without one, nothing sinks.
    """
    is_ground = valid & (hierarchy.leaves == 0)
    first_leaves = np.unique(objects, return_index=True)[1][1:]
    count = ground = hierarchy.leaf_count + 1
    if not is_ground.any():
        if not np.any(sinking[1:] <= DEFAULT_HEIGHT):
            return hierarchy
        count, ground = hierarchy.leaf_count, int(first_leaves[sinking[1:].argmin()])
    steps = joining_merges(link_leaves(hierarchy.merges, hierarchy.leaf_count), pairs)
    order = np.argsort(steps, kind="stable")
    pairs, heights = pairs[order], hierarchy.heights[steps[order]]
    one, other = objects[pairs].T
    within, sinking = one == other, sinking.astype(np.float32)
    np.maximum.at(sinking, one[within], heights[within])
    made = within | (heights < np.minimum(sinking[one], sinking[other]))

    sunk = np.column_stack([first_leaves, np.full(len(first_leaves), ground)])
    pairs, heights = np.vstack([pairs[made], sunk]), np.append(heights[made], sinking[1:])
    order = np.argsort(heights, kind="stable")
    leaves = np.where(is_ground, np.int32(ground), hierarchy.leaves)
    numbers = number_in_raster_order(leaves, count)
    merges, used = merges_across(numbers[pairs[order]], count)
    return Hierarchy(leaves, merges, heights[order[used]], count, int(numbers[ground]))
