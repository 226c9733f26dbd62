"""Fitted cues, as a source for the flow."""

from multiseg_cli.engines.swa.learned.leaves import measure_leaves, merge_leaves
from multiseg_cli.engines.swa.learned.sight import can_see
from multiseg_cli.engines.swa.learned.weights import load_weights
from multiseg_cli.engines.swa.level import Pyramid
from multiseg_cli.engines.swa.parameters import Fitted, SwaParameters
from multiseg_cli.engines.swa.saliency import border_saliency
from multiseg_cli.engines.swa.source import Cues, Source
from multiseg_cli.image import Image
from multiseg_cli.image.resample import shrink_image
from multiseg_cli.image.scale import working_shape
from multiseg_cli.regions.hierarchy import Hierarchy


def measure_by_network(image: Image, parameters: SwaParameters) -> Cues:
    fitted = parameters.fitted
    assert fitted is not None
    weights = load_weights(fitted.weights)
    working = shrink_image(image, working_shape(image, fitted.scale))
    measured = measure_leaves(working, weights.network, fitted, parameters)

    def merge(pyramid: Pyramid) -> Hierarchy:
        saliency = border_saliency(pyramid, 0, measured.pairs - 1, parameters)
        return merge_leaves(measured, saliency, weights.scorer, fitted)

    return Cues(working, measured.foot, merge, {"basins": measured.basin_count})


def _suits(image: Image, parameters: SwaParameters) -> bool:
    return parameters.fitted is not None and can_see(image)


FITTED = Source(
    name="fitted",
    suits=_suits,
    measure=measure_by_network,
    reads=(
        *(f"fitted.{key}" for key in Fitted.__annotations__ if key != "diameter"),
        "leaves.least",
    ),
    when="to grey and RGB pictures with no given edges",
)
