"""Setting a hierarchy of objects on a ground, into which each object sinks at its own height."""

import numpy as np

from multiseg_cli.arrays import Floats, Ints, Longs, Mask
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
    count, ground = choose_ground(objects, sinking, is_bare=bool(is_ground.any()))
    if not ground:
        return hierarchy
    order, heights = order_of_joining(hierarchy, pairs)
    pairs, heights = link_to_ground(pairs[order], heights, objects, sinking, ground)
    leaves = np.where(is_ground, np.int32(ground), hierarchy.leaves)
    numbers = number_in_raster_order(leaves, count)
    merges, used = merges_across(numbers[pairs], count)
    return Hierarchy(leaves, merges, heights[used], count, int(numbers[ground]))


def choose_ground(objects: Ints, sinking: Floats, *, is_bare: bool) -> tuple[int, int]:
    """The number of leaves, with a new one if any ground ``is_bare``, and which is the ground."""
    if is_bare:
        return len(objects), len(objects)
    if not np.any(sinking[1:] <= DEFAULT_HEIGHT):
        return len(objects) - 1, 0
    return len(objects) - 1, int(np.argmax(objects == sinking[1:].argmin() + 1))


def order_of_joining(hierarchy: Hierarchy, pairs: Ints) -> tuple[Longs, Floats]:
    """Sort pairs of leaves by the merge that joins them, which all must have. Give its height."""
    steps = joining_merges(link_leaves(hierarchy.merges, hierarchy.leaf_count), pairs)
    order = np.argsort(steps, kind="stable")
    return order, hierarchy.heights[steps[order]]


def link_to_ground(
    pairs: Ints, heights: Floats, objects: Ints, sinking: Floats, ground: int
) -> tuple[Ints, Floats]:
    """The pairs that still join, and a link from each object to any ground, by rising height."""
    if ground:
        one, other = objects[pairs].T
        within, sinking = one == other, sinking.astype(np.float32)
        np.maximum.at(sinking, one[within], heights[within])
        made = within | (heights < np.minimum(sinking[one], sinking[other]))
        first_leaves = np.unique(objects, return_index=True)[1][1:].astype(np.int32)
        sunk = np.column_stack([first_leaves, np.full_like(first_leaves, ground)])
        pairs, heights = np.vstack([pairs[made], sunk]), np.append(heights[made], sinking[1:])
    order = np.argsort(heights, kind="stable")
    return pairs[order], heights[order]
