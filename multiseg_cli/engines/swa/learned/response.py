"""The edge network's response to a picture of any size."""

from typing import NamedTuple

from multiseg_cli.arrays import Floats
from multiseg_cli.engines.swa.learned.layers import NEARBY, Network
from multiseg_cli.engines.swa.learned.running import Mirroring, run_network, sigmoid, spread_blocks

MIRRORING = Mirroring(pixel_maps=(0,))


class Response(NamedTuple):
    """``edge`` (H, W) is the chance of a boundary.

    Pixel (y, x) has the outputs ``blocks[y // 2, x // 2]``, in which the NEARBY logit has become a
    chance too. ``blocks`` may reach past the picture's right and lower sides.
    """

    edge: Floats
    blocks: Floats


def respond(network: Network, planes: Floats, views: int = 1) -> Response:
    """Run on grey or RGB ``planes`` in tiles, and average over ``views`` mirror images."""
    blocks = run_network(network, planes, MIRRORING, views)
    edge = spread_blocks(blocks, 0, *planes.shape[1:])
    blocks[..., NEARBY] = sigmoid(blocks[..., NEARBY].copy())
    return Response(sigmoid(edge), blocks)
