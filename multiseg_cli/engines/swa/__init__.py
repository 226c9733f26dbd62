"""Segmentation by weighted aggregation (Sharon, Brandt and Basri, 2001)."""

from functools import partial

from multiseg_cli.engines import Engine
from multiseg_cli.engines.swa.given_edges import segment_by_edges
from multiseg_cli.engines.swa.handset import segment_by_hand
from multiseg_cli.engines.swa.inspection import describe_levels, list_salient, summarise
from multiseg_cli.engines.swa.learned.fitted import segment_by_fit
from multiseg_cli.engines.swa.parameters import SwaParameters
from multiseg_cli.image import Image
from multiseg_cli.image.resample import shrink_image
from multiseg_cli.image.scale import working_shape
from multiseg_cli.regions.enlarging import enlarge
from multiseg_cli.regions.segmentation import Segmentation


def segment(image: Image, parameters: SwaParameters) -> Segmentation:
    """Build the pyramid at the working scale, merge its leaves, and bring them to full size."""
    fitted = parameters.fitted if image.is_colour or len(image.channels) == 1 else None
    if image.edges is not None:
        cues, working = "given edges", image
        hierarchy, pyramid = segment_by_edges(image, image.edges, parameters)
    elif fitted:
        cues, working = "fitted", shrink_image(image, working_shape(image, fitted.scale))
        hierarchy, pyramid = segment_by_fit(working, fitted, parameters)
    else:
        cues, working = "hand-set", shrink_image(image, working_shape(image, parameters.scale))
        hierarchy, pyramid = segment_by_hand(working, parameters)
    hierarchy = enlarge(hierarchy, working, image)
    return Segmentation(
        hierarchy,
        summary=partial(summarise, pyramid, parameters),
        levels=partial(describe_levels, pyramid, parameters),
        salient=partial(list_salient, pyramid, image, parameters),
        facts={
            "cues": cues,
            "working_scale": working.shape[0] / image.shape[0],
            "levels": len(pyramid.levels),
            "leaves": hierarchy.leaf_count,
        },
    )


ENGINE = Engine(SwaParameters, segment, lambda _: {"hierarchy", "levels", "salient", "edges"})
