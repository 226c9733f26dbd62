"""The edge network's response to a picture of any size."""

from typing import NamedTuple

import numpy as np

from multiseg_cli.arrays import Floats
from multiseg_cli.engines.swa.learned.layers import COARSEST_STRIDE, NEARBY, Network
from multiseg_cli.engines.swa.learned.running import Mirroring, run_network, sigmoid, spread_blocks
from multiseg_cli.kernels import kernel

ANCHOR_MARGIN = 8
MIRRORING = Mirroring(pixel_maps=(0,))


class Response(NamedTuple):
    """``edge`` (H, W) is the chance of a boundary.

    Pixel (y, x) has the outputs ``blocks[(y + top) // 2, (x + left) // 2]``, in which the NEARBY
    logit has become a chance too.
    """

    edge: Floats
    blocks: Floats
    top: int
    left: int


def respond(network: Network, planes: Floats, views: int = 1) -> Response:
    """Run on grey or RGB ``planes`` in tiles, and average over ``views`` mirror images."""
    height, width = planes.shape[1:]
    # The strided grid is pinned to the content, so that a crop or shift does not move it.
    top, left = (-position % COARSEST_STRIDE for position in _sharpest_spot(planes))
    blocks = run_network(network, planes, MIRRORING, views, top, left)
    edge = spread_blocks(blocks, 0, top, left, height, width)
    blocks[..., NEARBY] = sigmoid(blocks[..., NEARBY].copy())
    return Response(sigmoid(edge), blocks, top, left)


@kernel
def _sharpest_spot(planes: Floats) -> tuple[int, int]:
    """Where the diagonal differences of a 2×2 block are greatest, away from the frame."""
    plane = planes[len(planes) // 2]
    height, width = plane.shape
    scores = np.zeros(max(width - 2 * ANCHOR_MARGIN, 0), np.float32)
    bits = scores.view(np.int32)  # Integers order alike, and their maximum vectorises.
    best, spot = 0, (0, 0)
    for y in range(ANCHOR_MARGIN, height - ANCHOR_MARGIN):
        upper, lower = plane[y, ANCHOR_MARGIN:], plane[y + 1, ANCHOR_MARGIN:]
        for x in range(len(scores)):
            scores[x] = (upper[x] - lower[x + 1]) ** 2 + (lower[x] - upper[x + 1]) ** 2
        most = np.int32(0)
        for x in range(len(bits)):
            most = max(most, bits[x])
        for x in range(len(bits) if most > best else 0):
            if bits[x] > best:
                best, spot = bits[x], (y, x + ANCHOR_MARGIN)
    return spot
