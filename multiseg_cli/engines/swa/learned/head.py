"""Running a head on the maps of its backbones, in PyTorch. Only `swa-max` imports this."""

import functools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch.nn import functional

from multiseg_cli.arrays import Floats
from multiseg_cli.engines.swa.learned.backbones import backbone_maps, best_device
from multiseg_cli.engines.swa.learned.layers import COARSEST_STRIDE, NEARBY, Network
from multiseg_cli.engines.swa.learned.torch_network import TorchNetwork


class Zoom(NamedTuple):
    """How much larger the head and SAM see a picture, and DINOv2's share of that size."""

    factor: float
    dino_share: float


# SAM places borders better on a larger picture, also under a head that was fitted on smaller ones.
FITTING, RUNNING = Zoom(1.2, 1.0), Zoom(1.6, 0.6)


def enlarged(rgb: torch.Tensor, zoom: Zoom) -> torch.Tensor:
    """(N, 3, H, W) to whole cells of the coarsest map."""
    cells = [max(int(side * zoom.factor / COARSEST_STRIDE + 0.25), 1) for side in rgb.shape[2:]]
    return functional.interpolate(rgb, [COARSEST_STRIDE * n for n in cells], mode="bicubic")


def borrowed_maps(rgb: torch.Tensor, zoom: Zoom) -> list[torch.Tensor]:
    return backbone_maps(enlarged(rgb.to(best_device()), zoom), zoom.dino_share)


def head_outputs(
    head: TorchNetwork, rgb: torch.Tensor, borrowed: Sequence[torch.Tensor], zoom: Zoom
) -> torch.Tensor:
    """The outputs for the 2×2 blocks of ``rgb``, given its `borrowed_maps`."""
    outputs, (height, width) = (
        head(enlarged(rgb, zoom), borrowed=borrowed)[-1].float(),
        rgb.shape[2:],
    )
    logits = functional.pixel_shuffle(outputs[:, :NEARBY], 2)
    logits = functional.interpolate(logits, (height, width), mode="bilinear")
    others = functional.interpolate(outputs[:, NEARBY:], (height // 2, width // 2), mode="bilinear")
    return torch.cat([functional.pixel_unshuffle(logits, 2), others], 1)


@torch.inference_mode()
def run_head(network: Network, planes: Floats) -> Floats:
    """(H/2, W/2, 16) outputs on grey or RGB planes with even sides."""
    rgb = torch.from_numpy(np.ascontiguousarray(planes)).to(best_device()).expand(1, 3, -1, -1)
    threads = torch.get_num_threads()
    torch.set_num_threads(1)  # Images and tiles share the cores, and the rounding stays the same.
    try:
        borrowed = [each.float() for each in borrowed_maps(rgb, RUNNING)]
        return (
            head_outputs(_module(network), rgb, borrowed, RUNNING)[0].permute(1, 2, 0).cpu().numpy()
        )
    finally:
        torch.set_num_threads(threads)


@functools.lru_cache(maxsize=2)
def _module(network: Network) -> TorchNetwork:
    return TorchNetwork(network).to(best_device()).eval()
