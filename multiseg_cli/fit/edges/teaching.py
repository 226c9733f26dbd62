"""A teacher's lesson on one photo."""

import numpy as np

from multiseg_cli.engines.swa.learned.layers import EMBEDDING, NEARBY
from multiseg_cli.engines.swa.learned.leaves import (
    find_leaves,
    merge_leaves,
    saliency_of_borders,
)
from multiseg_cli.engines.swa.learned.scorer import heights_of_odds
from multiseg_cli.engines.swa.learned.sight import look
from multiseg_cli.engines.swa.learned.weights import load_weights
from multiseg_cli.engines.swa.parameters import SwaParameters
from multiseg_cli.fit.edges.lessons import Lesson
from multiseg_cli.fit.edges.loss import BOUNDARY_WEIGHT
from multiseg_cli.image import Image
from multiseg_cli.image.resample import resize

# A border is in as many of the cuts at these chances as there would be people, of five, to keep it.
CHANCES = np.array([0.1, 0.3, 0.5, 0.7, 0.9])


def make_lesson(image: Image, parameters: SwaParameters) -> Lesson:
    fitted = parameters.fitted
    assert fitted is not None
    weights, (height, width) = load_weights(fitted.weights), image.shape
    response, planes = look(weights.network, image, fitted.views)
    measured = find_leaves(response, planes, image.valid, fitted, parameters)
    saliency = saliency_of_borders(measured, parameters)
    hierarchy = merge_leaves(measured, saliency, weights, fitted)
    cuts = np.stack(
        [hierarchy.cut(threshold=t) for t in heights_of_odds(CHANCES / (1 - CHANCES), fitted)]
    )

    blocks = response.blocks[: (height + 1) // 2, : (width + 1) // 2]
    nearby = resize(blocks[None, ..., NEARBY].copy(), (2 * len(blocks), 2 * blocks.shape[1]))
    # The loss weighs boundaries up, and would do so again for the pupil.
    boundary = response.edge / (response.edge + BOUNDARY_WEIGHT * (1 - response.edge))
    return Lesson(
        np.stack([boundary, nearby[0, :height, :width]]),
        blocks[..., EMBEDDING:].astype(np.float16),
        cuts.astype(np.min_scalar_type(cuts.max())),
        weights.fitted_on,
    )
