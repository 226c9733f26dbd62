"""What the edge network and the merger see of a picture."""

from dataclasses import replace

from multiseg_cli.arrays import Floats
from multiseg_cli.cues.colour import lab
from multiseg_cli.engines.swa.learned.layers import Network
from multiseg_cli.engines.swa.learned.response import Response, respond
from multiseg_cli.image import Image
from multiseg_cli.image.resample import fill_holes


def can_see(image: Image) -> bool:
    return image.is_colour or len(image.channels) == 1


def look(network: Network, image: Image, views: int) -> tuple[Response, Floats]:
    """The network's response, and three planes in which colours are compared."""
    filled = replace(image, channels=fill_holes(image.channels, image.valid))
    return respond(network, filled.channels, views), lab(filled)
