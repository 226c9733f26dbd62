"""Fitting a head. The backbones cost far more than it does, so their maps are kept."""

import functools
from collections.abc import Sequence

import numpy as np
import torch

from multiseg_cli.engines.swa.learned.head import FITTING, borrowed_maps, head_outputs
from multiseg_cli.engines.swa.learned.torch_network import TorchNetwork
from multiseg_cli.fit.edges.loss import label_loss, split_outputs
from multiseg_cli.fit.edges.views import Example, View, random_view
from multiseg_cli.fit.training import BatchLoss
from multiseg_cli.fit.views import Collection, draw_example

CROP, BATCH = 320, 2
VIEWS_EACH, MOST_VIEWS = 12, 1200  # A view takes about 7 MB.


def head_loss(collections: Sequence[Collection[Example]]) -> BatchLoss:
    """The loss on batches from a fixed set of random views."""
    count = min(VIEWS_EACH * sum(len(examples) for examples, _ in collections), MOST_VIEWS)

    @functools.cache
    def seen(number: int) -> tuple[View, list[torch.Tensor]]:
        rng = np.random.default_rng(number)
        view = random_view(draw_example(collections, rng), (CROP, CROP), rng, turn=False)
        maps = borrowed_maps(torch.from_numpy(view.rgb[None]), FITTING)
        return view, [each.to("cpu", torch.bfloat16) for each in maps]

    def batch_loss(head: TorchNetwork, rng: np.random.Generator, _: float) -> torch.Tensor:
        views, maps = zip(*map(seen, rng.integers(count, size=BATCH).tolist()), strict=True)
        rgb = torch.from_numpy(np.stack([view.rgb for view in views]))
        kind = torch.bfloat16 if head.half_precision else torch.float32
        borrowed = [torch.cat(stage).to(kind) for stage in zip(*maps, strict=True)]
        return label_loss(*split_outputs(head_outputs(head, rgb, borrowed, FITTING)), views, rng)

    return batch_loss
