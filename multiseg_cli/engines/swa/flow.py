"""The one flow, whatever the cues: measure, find leaves and couplings, build the pyramid, merge."""

from functools import partial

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
from multiseg_cli.regions.enlarging import enlarge
from multiseg_cli.regions.segmentation import Segmentation

# The first that suits is used.
SOURCES = (SUPERPIXELS, GIVEN_EDGES, OBJECTS, FITTED, HAND_SET)


def choose_source(image: Image, parameters: SwaParameters) -> Source:
    return next(source for source in SOURCES if source.suits(image, parameters))


def segment(image: Image, parameters: SwaParameters) -> Segmentation:
    source = choose_source(image, parameters)
    cues = source.measure(image, parameters)
    pyramid = build_pyramid(cues.foot, parameters)
    hierarchy = enlarge(cues.merge(pyramid), cues.working, image)
    return Segmentation(
        hierarchy,
        summary=partial(summarise, pyramid, parameters),
        levels=partial(describe_levels, pyramid, parameters),
        salient=partial(list_salient, pyramid, image, parameters),
        facts={
            "cues": source.name,
            "working_scale": cues.working.shape[0] / image.shape[0],
            "levels": len(pyramid.levels),
            "leaves": hierarchy.leaf_count,
            **cues.facts,
        },
        has_objects=cues.has_objects,
    )
