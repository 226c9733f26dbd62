"""Fitted cues, as a source for the flow."""

from multiseg_cli.engines.swa.learned.leaves import measure_leaves, merge_leaves
from multiseg_cli.engines.swa.learned.sight import viewer_like
from multiseg_cli.engines.swa.learned.weights import load_weights
from multiseg_cli.engines.swa.level import Pyramid
from multiseg_cli.engines.swa.parameters import Fitted, SwaParameters
from multiseg_cli.engines.swa.saliency import border_saliency
from multiseg_cli.engines.swa.source import Cues, Source
from multiseg_cli.image import Image
from multiseg_cli.regions.hierarchy import Hierarchy


def measure_by_network(image: Image, parameters: SwaParameters) -> Cues:
    fitted = parameters.fitted
    assert fitted is not None
    weights = load_weights(fitted.weights)
    measured = measure_leaves(image, weights.network, fitted, parameters)

    def merge(pyramid: Pyramid) -> Hierarchy:
        saliency = border_saliency(pyramid, 0, measured.pairs - 1, parameters)
        return merge_leaves(measured, saliency, weights, fitted)

    return Cues(image, measured.foot, merge, {"basins": measured.basin_count})


FITTED = Source(
    name="fitted",
    suits=lambda image, parameters: parameters.fitted is not None,
    measure=measure_by_network,
    reads=(
        *(f"fitted.{key}" for key in Fitted.__annotations__ if key != "diameter"),
        "leaves.least",
    ),
    when="with a fitted section and no given edges",
    scale=lambda parameters: parameters.fitted.scale if parameters.fitted else None,
    viewer=viewer_like,
)
