"""The one flow, whatever the cues: measure, find leaves and couplings, build the pyramid, merge."""

from functools import partial

import numpy as np

from multiseg_cli.engines.swa.given_edges import GIVEN_EDGES
from multiseg_cli.engines.swa.handset import HAND_SET
from multiseg_cli.engines.swa.inspection import describe_levels, list_salient, summarise
from multiseg_cli.engines.swa.learned.fitted import FITTED
from multiseg_cli.engines.swa.learned.objects.source import OBJECTS
from multiseg_cli.engines.swa.parameters import SwaParameters
from multiseg_cli.engines.swa.pyramid import build_pyramid
from multiseg_cli.engines.swa.source import Source
from multiseg_cli.engines.swa.superpixels.source import SUPERPIXELS
from multiseg_cli.image import Image
from multiseg_cli.image.scale import spans_scales
from multiseg_cli.image.windows import InMemory, LeafStore, Windowed, corner_of
from multiseg_cli.regions.segmentation import Segmentation

# The first that suits is used.
SOURCES = (SUPERPIXELS, GIVEN_EDGES, OBJECTS, FITTED, HAND_SET)
MOST_UNWINDOWED = 2_000_000  # Pixels, for a source with its own way by windows


def choose_source(image: Image, parameters: SwaParameters) -> Source:
    return next(source for source in SOURCES if source.suits(image, parameters))


def segment(image: Image, parameters: SwaParameters) -> Segmentation:
    source = choose_source(image, parameters)
    by_windows = source.segment_windows and image.valid.size > MOST_UNWINDOWED
    if by_windows or spans_scales(image, source.scale(parameters)):
        return segment_windows(InMemory(image), parameters, np.zeros(image.shape, np.int32))
    return _at_one_scale(source, image, parameters)


def takes_windows(parameters: SwaParameters) -> bool:
    any_picture = Image(np.zeros((1, 1, 1), np.float32), np.ones((1, 1), bool), is_colour=False)
    source = choose_source(any_picture, parameters)
    return bool(source.segment_windows or source.scale(parameters))


def segment_windows(
    picture: Windowed, parameters: SwaParameters, leaves: LeafStore
) -> Segmentation:
    source = choose_source(corner_of(picture), parameters)
    if source.segment_windows:
        return source.segment_windows(picture, parameters, leaves)
    from multiseg_cli.regions.scales.octaves import find_octaves
    from multiseg_cli.regions.scales.spanning import span_scales

    scale = source.scale(parameters)
    assert scale is not None
    octaves = find_octaves(picture, scale)
    view = source.viewer(octaves.sample)
    return span_scales(octaves, lambda tile: _at_one_scale(source, view(tile), parameters), leaves)


def _at_one_scale(source: Source, image: Image, parameters: SwaParameters) -> Segmentation:
    cues = source.measure(image, parameters)
    pyramid = build_pyramid(cues.foot, parameters)
    hierarchy = cues.merge(pyramid)
    return Segmentation(
        hierarchy,
        summary=partial(summarise, pyramid, parameters),
        levels=partial(describe_levels, pyramid, parameters),
        salient=partial(list_salient, pyramid, image, parameters),
        facts={
            "cues": source.name,
            "working_scale": 1.0,
            "levels": len(pyramid.levels),
            "leaves": hierarchy.leaf_count,
            **cues.facts,
        },
        has_objects=cues.has_objects,
    )
