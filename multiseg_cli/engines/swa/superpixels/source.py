"""Superpixels, as a source for the flow."""

from multiseg_cli.engines.swa.parameters import SwaParameters
from multiseg_cli.engines.swa.source import Cues, Source
from multiseg_cli.image import Image


def _measure(image: Image, parameters: SwaParameters) -> Cues:
    from multiseg_cli.engines.swa.superpixels.cues import measure_superpixels

    return measure_superpixels(image, parameters)


SUPERPIXELS = Source(
    name="superpixels",
    suits=lambda image, parameters: parameters.superpixels is not None,
    measure=_measure,
    reads=("superpixels", "fitted.weights", "fitted.views", "given_edges.alpha"),
    when="with a superpixels section, as in swa-superpixels",
)
