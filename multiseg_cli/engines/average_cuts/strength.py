"""How strong the edges along each border are, against the edges around them."""

import numpy as np

from multiseg_cli.arrays import Floats, Mask
from multiseg_cli.engines.average_cuts.edges import EdgeMap
from multiseg_cli.engines.average_cuts.leaves import Nodes
from multiseg_cli.engines.average_cuts.parameters import HierarchyParameters
from multiseg_cli.image.resample import blur, shrink, stretch
from multiseg_cli.image.scale import reduced_shape


def edge_strengths(
    gradient: Floats,
    valid: Mask,
    edge_maps: list[EdgeMap],
    nodes: Nodes,
    settings: HierarchyParameters,
) -> Floats:
    """Each border's sum of the prominence of the gradient and of the finest edge map."""
    finest = edge_maps[0]
    fine = prominence(gradient, valid, settings.surround, settings.quiet)
    oriented = prominence(finest.magnitude, finest.valid, settings.surround, settings.quiet)
    both = np.float32(settings.gradient_weight) * fine
    both += stretch(np.float32(settings.edge_weight) * oriented, fine.shape)
    return nodes.borders.sums(stretch(both, nodes.labels.shape))


def prominence(magnitude: Floats, valid: Mask, surround: float, floor: float) -> Floats:
    """An edge map over its own local mean: a lone contour stands out, and texture does not."""
    small, inside = shrink(magnitude[None], valid, reduced_shape(valid.shape, 2))
    return magnitude / stretch(blur(small, surround / 2, inside)[0] + floor, valid.shape)
