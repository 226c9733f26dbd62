"""The size at which the object network sees a picture.

With its context, it finds objects from 6 to 400 pixels wide at the picture's own size.
"""

import numpy as np

from multiseg_cli.arrays import Floats
from multiseg_cli.engines.swa.learned.layers import Network
from multiseg_cli.engines.swa.learned.objects.maps import ObjectMaps, map_objects
from multiseg_cli.engines.swa.parameters import Fitted
from multiseg_cli.image import Image
from multiseg_cli.image.scale import working_shape

BEST_DIAMETER = 30.0
MOST_ZOOM = 2.5  # It has seen few pictures that were enlarged by more.
MOST_ENLARGED_PIXELS = 4e7
LEAST_SIDE = 6  # A thinner picture cannot show an object with any ground around it.


def map_at_best_size(network: Network, planes: Floats, image: Image, fitted: Fitted) -> ObjectMaps:
    maps = map_objects(network, planes, network_shape(image, fitted), fitted.views)
    if min(image.shape) < LEAST_SIDE:
        maps.foreground[...] = 0
    _clear_fill(planes, maps.foreground)
    return maps


def _clear_fill(planes: Floats, foreground: Floats) -> None:
    """Whole rows or columns of one value along the frame are a fill, and never an object."""
    for values, chances in (planes, foreground), (planes.swapaxes(1, 2), foreground.T):
        for lines in range(len(chances)), reversed(range(len(chances))):
            for line in lines:
                if np.ptp(values[:, line], axis=1).any():
                    break
                chances[line] = 0


def network_shape(image: Image, fitted: Fitted) -> tuple[int, int]:
    """A given diameter is brought to the one that the network knows best."""
    if fitted.diameter is None:
        return working_shape(image, fitted.scale)
    room = max(np.sqrt(MOST_ENLARGED_PIXELS / image.valid.size), 1)
    zoom = min(BEST_DIAMETER / fitted.diameter, MOST_ZOOM, room)
    return max(round(zoom * image.shape[0]), 1), max(round(zoom * image.shape[1]), 1)
