"""The object network's maps of a picture."""

from typing import NamedTuple

import numpy as np

from multiseg_cli.arrays import Floats, Ints
from multiseg_cli.engines.swa.learned.layers import Network
from multiseg_cli.engines.swa.learned.objects.outputs import DEPTH, FOREGROUND, INWARD, OUTLINE
from multiseg_cli.engines.swa.learned.running import Mirroring, run_network, sigmoid, spread_blocks
from multiseg_cli.image.resample import nearest_sources, resize

MIRRORING = Mirroring(pixel_maps=(FOREGROUND, OUTLINE, DEPTH), vectors=(INWARD,))


class ObjectMaps(NamedTuple):
    """Three (H, W) maps in [0, 1], and the outputs ``blocks[rows[y], columns[x]]`` of each pixel.

    The network saw the picture at ``zoom`` times its size.
    """

    foreground: Floats
    outline: Floats
    depth: Floats
    blocks: Floats
    rows: Ints
    columns: Ints
    zoom: float


def map_objects(network: Network, planes: Floats, shape: tuple[int, int], views: int) -> ObjectMaps:
    """Run on grey or RGB ``planes`` resized to ``shape``, and bring the maps back to full size."""
    full = planes.shape[1], planes.shape[2]
    blocks = run_network(network, resize(planes, shape), MIRRORING, views)
    foreground, outline, depth = (
        resize(sigmoid(spread_blocks(blocks, first, *shape))[None], full)[0]
        for first in MIRRORING.pixel_maps
    )
    rows, columns = (
        nearest_sources(*sizes) // np.int32(2) for sizes in zip(full, shape, strict=True)
    )
    zoom = float(np.sqrt(shape[0] * shape[1] / foreground.size))
    return ObjectMaps(foreground, outline, depth, blocks, rows, columns, zoom)
