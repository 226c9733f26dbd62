"""Running a head on the maps of its backbones, in PyTorch. Only `swa-max` imports this."""

import functools
from collections.abc import Sequence

import numpy as np
import torch
from torch.nn import functional

from multiseg_cli.arrays import Floats
from multiseg_cli.engines.swa.learned.backbones import backbone_maps, best_device
from multiseg_cli.engines.swa.learned.layers import COARSEST_STRIDE, NEARBY, Network
from multiseg_cli.engines.swa.learned.torch_network import TorchNetwork

ENLARGEMENT = 1.6  # The backbones place borders better on a larger picture.


def enlarged(rgb: torch.Tensor) -> torch.Tensor:
    """What the backbones and the head both see of (N, 3, H, W): whole cells of the coarsest map."""
    cells = [max(int(side * ENLARGEMENT / COARSEST_STRIDE + 0.25), 1) for side in rgb.shape[2:]]
    return functional.interpolate(rgb, [COARSEST_STRIDE * n for n in cells], mode="bicubic")


def head_outputs(
    head: TorchNetwork, rgb: torch.Tensor, borrowed: Sequence[torch.Tensor]
) -> torch.Tensor:
    """The outputs for the 2×2 blocks of ``rgb``, given the backbones' maps of it, enlarged."""
    outputs, (height, width) = head(enlarged(rgb), borrowed=borrowed)[-1].float(), rgb.shape[2:]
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
        borrowed = [each.float() for each in backbone_maps(enlarged(rgb))]
        return head_outputs(_module(network), rgb, borrowed)[0].permute(1, 2, 0).cpu().numpy()
    finally:
        torch.set_num_threads(threads)


@functools.lru_cache(maxsize=2)
def _module(network: Network) -> TorchNetwork:
    return TorchNetwork(network).to(best_device()).eval()
