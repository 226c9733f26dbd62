"""The size at which the object network sees a picture."""

from multiseg_cli.arrays import Floats
from multiseg_cli.engines.swa.learned.layers import Network
from multiseg_cli.engines.swa.learned.objects.maps import ObjectMaps, map_objects
from multiseg_cli.engines.swa.parameters import Fitted
from multiseg_cli.image import Image
from multiseg_cli.image.scale import working_shape

BEST_DIAMETER = 30.0


def map_at_best_size(network: Network, planes: Floats, image: Image, fitted: Fitted) -> ObjectMaps:
    shape = working_shape(image, fitted.scale)
    if fitted.diameter:
        shape = tuple(round(side * BEST_DIAMETER / fitted.diameter) for side in image.shape)
    return map_objects(network, planes, shape, fitted.views)
