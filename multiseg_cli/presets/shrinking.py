"""``--megapixels``: segment a smaller picture, and bring the result back to full size."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from multiseg_cli.arrays import Ints
from multiseg_cli.image import Image
from multiseg_cli.image.resample import shrink_image, stretch
from multiseg_cli.image.scale import capped_shape, describe_shrinking
from multiseg_cli.image.stack import Stack
from multiseg_cli.regions.enlarging import enlarge, enlarge_salient, fit_to_mask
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
