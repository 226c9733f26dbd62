"""``--megapixels``: segment a smaller picture, and bring the result back to full size."""

from collections.abc import Callable
from dataclasses import replace
from typing import cast

import numpy as np

from multiseg_cli.arrays import Ints
from multiseg_cli.image import Image
from multiseg_cli.image.halving import Halved
from multiseg_cli.image.rasters import strip_rows
from multiseg_cli.image.resample import shrink_image, stretch
from multiseg_cli.image.scale import capped_shape, describe_shrinking
from multiseg_cli.image.stack import Stack
from multiseg_cli.image.windows import LeafStore, Windowed
from multiseg_cli.regions.enlarging import enlarge, enlarge_salient, fit_to_mask, renumbered
from multiseg_cli.regions.hierarchy import relabel
from multiseg_cli.regions.pieces import number_in_raster_order
from multiseg_cli.regions.segmentation import Segmentation


def segment_shrunk(
    image: Image, most_pixels: float, segment: Callable[[Image, float], Segmentation]
) -> Segmentation:
    """``segment`` is given the small picture and the ratio of its sides to the full ones."""
    small = shrink_image(image, capped_shape(image.shape, most_pixels))
    result = segment(small, _zoom(small.shape, image.shape))

    def classes(k: int) -> Ints:
        assert result.classes is not None
        labels = stretch(result.classes(k), image.shape) * image.valid
        number_in_raster_order(labels, int(labels.max()))
        return labels

    enlarged = replace(
        result,
        hierarchy=result.hierarchy and enlarge(result.hierarchy, small, image),
        classes=result.classes and classes,
        salient=result.salient and (lambda: enlarge_salient(result, image.valid)),
    )
    return _told(enlarged, most_pixels, small.shape, image.shape)


def segment_shrunk_stack(
    stack: Stack, most_pixels: float, segment: Callable[[Stack, float], Segmentation]
) -> Segmentation:
    """The limit is on each slice."""
    shape = capped_shape(stack.shape[1:], most_pixels)
    zoom = _zoom(shape, stack.shape[1:])
    planes = [shrink_image(stack.plane(z), shape) for z in range(stack.shape[0])]
    strip = replace(
        stack.strip,
        channels=np.concatenate([plane.channels for plane in planes], axis=1),
        valid=np.vstack([plane.valid for plane in planes]),
        edges=None if stack.strip.edges is None else np.concatenate([p.edges for p in planes]),
    )
    spacing = stack.spacing[0] * zoom, *stack.spacing[1:]
    result = segment(Stack(strip, (len(planes), *shape), spacing), zoom)
    assert result.hierarchy is not None
    leaves = stretch(result.hierarchy.leaves, stack.shape[1:])
    enlarged = replace(result, hierarchy=fit_to_mask(result.hierarchy, leaves, stack.valid))
    return _told(enlarged, most_pixels, shape, stack.shape[1:])


def segment_shrunk_windows(
    picture: Windowed,
    most_pixels: float,
    segment: Callable[[Windowed, float, LeafStore], Segmentation],
    leaves: LeafStore,
) -> Segmentation:
    """A picture on disk is halved until it fits, and each of its small pixels becomes a block."""
    small = Halved.within(picture, most_pixels)
    result = segment(small, 0.5**small.times, np.zeros(small.shape, np.int32))
    hierarchy, columns = result.hierarchy, slice(0, picture.shape[1])
    assert hierarchy is not None
    numbers = np.zeros(hierarchy.leaf_count + 1, np.int32)
    for rows in strip_rows(picture.shape):
        y, x = (np.arange(span.start, span.stop) >> small.times for span in (rows, columns))
        strip = hierarchy.leaves[y].take(x, axis=1) * picture.window(rows, columns).valid
        # The mask can hide a block's first pixels, and so change the order of first appearance.
        order = number_in_raster_order(strip.copy(), hierarchy.leaf_count)
        new = np.flatnonzero((order > 0) & (numbers == 0))
        numbers[new[np.argsort(order[new])]] = numbers.max() + 1 + np.arange(len(new))
        leaves[rows, columns] = relabel(strip, numbers)
    enlarged = replace(result, hierarchy=renumbered(hierarchy, cast(Ints, leaves), numbers))
    return _told(replace(enlarged, salient=None), most_pixels, small.shape, picture.shape)


def _told(
    result: Segmentation, most_pixels: float, small: tuple[int, ...], full: tuple[int, ...]
) -> Segmentation:
    result.facts["megapixels"] = most_pixels / 1e6
    result.facts["working_scale"] = result.facts.get("working_scale", 1) * _zoom(small, full)
    if result.hierarchy is not None:
        result.facts["leaves"] = result.hierarchy.leaf_count
    return replace(result, notes=(describe_shrinking(small, full), *result.notes))


def _zoom(small: tuple[int, ...], full: tuple[int, ...]) -> float:
    return max(small) / max(full)
