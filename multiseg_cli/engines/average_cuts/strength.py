"""How strong the edges along each border are, against the edges around them."""

import numpy as np

from multiseg_cli.arrays import Floats, Ints, Mask
from multiseg_cli.engines.average_cuts.edges import EdgeMap
from multiseg_cli.engines.average_cuts.leaves import Nodes
from multiseg_cli.engines.average_cuts.parameters import HierarchyParameters
from multiseg_cli.engines.average_cuts.sizes import reduced_shape
from multiseg_cli.image.resample import blur, nearest_sources, shrink, stretch
from multiseg_cli.kernels import kernel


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
    strengths = np.float32(settings.gradient_weight) * sum_along_borders(fine, nodes)
    return strengths + np.float32(settings.edge_weight) * sum_along_borders(oriented, nodes)


def prominence(magnitude: Floats, valid: Mask, surround: float, floor: float) -> Floats:
    """An edge map over its own local mean: a lone contour stands out, and texture does not."""
    small, inside = shrink(magnitude[None], valid, reduced_shape(valid.shape, 2))
    return magnitude / stretch(blur(small, surround / 2, inside)[0] + floor, valid.shape)


def sum_along_borders(plane: Floats, nodes: Nodes) -> Floats:
    """Add up a map of any size along the nodes' borders."""
    if plane.shape == nodes.labels.shape:
        return nodes.borders.sums(plane)
    rows, columns = map(nearest_sources, nodes.labels.shape, plane.shape)
    return _sum_along(nodes.borders.cracks, plane, rows, columns, len(nodes.lengths))


@kernel
def _sum_along(cracks: Ints, plane: Floats, rows: Ints, columns: Ints, count: int) -> Floats:
    sums = np.zeros(count, np.float32)
    width = np.uint32(len(columns))
    for i in range(len(cracks)):
        for side in range(2):
            y, x = divmod(np.uint32(cracks[i, side]), width)
            value = plane[np.uint32(rows[y]), np.uint32(columns[x])]
            sums[np.uint32(cracks[i, 2])] += np.float32(0.5) * value
    return sums
