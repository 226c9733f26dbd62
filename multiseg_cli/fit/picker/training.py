"""The picker's network in PyTorch, fitted on the clicks that its own mistakes draw."""

from collections import deque
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch
from torch.nn import functional
from tqdm import trange

from multiseg_cli.arrays import Floats
from multiseg_cli.fit.picker.episodes import Episode, Example
from multiseg_cli.fit.training import on_one_thread
from multiseg_cli.regions.picking.network import OWN, SLOTS, pass_messages

WIDTH, ROUNDS = 48, 6
FRESH, REPLAYED, REMEMBERED = 6, 10, 6000  # Examples
RATE, DECAY = 0.003, 0.05


class _Exchange(torch.autograd.Function):
    """The messages are linear steps, so their gradient is the same steps backwards."""

    @staticmethod
    def forward(context: Any, states: torch.Tensor, batch: Sequence[Example]) -> torch.Tensor:
        context.batch, width = batch, states.shape[1]
        rows, start = _rows(len(states), batch, width), 0
        for example in batch:
            count, messages = len(example.areas), example.messages
            own = rows[SLOTS * start :][: messages.rows]
            own[:] = 0
            own[OWN : SLOTS * count : SLOTS] = states.detach().numpy()[start : start + count]
            pass_messages(*messages[:3], own)
            start += count
        return torch.from_numpy(rows[: SLOTS * start].reshape(start, -1))

    @staticmethod
    def backward(context: Any, heard: torch.Tensor) -> tuple[torch.Tensor, None]:
        width = heard.shape[1] // SLOTS
        rows, start = _rows(0, context.batch, width), 0
        result = np.empty((len(heard), width), np.float32)
        for example in context.batch:
            count, (targets, sources, shares, used) = len(example.areas), example.messages
            rows[: SLOTS * count] = heard.numpy()[start : start + count].reshape(-1, width)
            rows[SLOTS * count : used] = 0
            pass_messages(sources[::-1], targets[::-1], shares[::-1], rows)
            result[start : start + count] = rows[OWN : SLOTS * count : SLOTS]
            start += count
        return torch.from_numpy(result), None


def _rows(parts: int, batch: Sequence[Example], width: int) -> Floats:
    return np.empty((SLOTS * parts + max(each.messages.rows for each in batch), width), np.float32)


class _Network(torch.nn.Module):
    def __init__(self, features: int) -> None:
        super().__init__()
        sizes = [(features, WIDTH), *[(SLOTS * WIDTH, WIDTH)] * ROUNDS, (WIDTH, 1)]
        self.layers = torch.nn.ModuleList(torch.nn.Linear(*size) for size in sizes)

    def forward(self, batch: Sequence[Example]) -> torch.Tensor:
        first, *rounds, last = self.layers
        features = torch.from_numpy(np.concatenate([example.features for example in batch]))
        states = first(4 * features - 2).relu()
        for layer in rounds:
            states = states + layer(_Exchange.apply(states, batch)).relu()
        return last(states)[:, 0]

    @torch.no_grad()
    def export(self) -> list[Floats]:
        layers = [torch.vstack([layer.weight.T, layer.bias]).numpy() for layer in self.layers]
        layers[0][-1] -= 2 * layers[0][:-1].sum(axis=0)
        layers[0][:-1] *= 4
        return layers


@on_one_thread()
def fit_picker(begin: Callable[[], Episode], steps: int, rng: np.random.Generator) -> list[Floats]:
    torch.manual_seed(rng.integers(1 << 31))
    episodes, memory = [begin() for _ in range(FRESH)], deque[Example](maxlen=REMEMBERED)
    network = _Network(episodes[0].example().features.shape[1])
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=DECAY, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, RATE, steps, pct_start=0.05)
    for _ in trange(steps, disable=None, leave=False):
        batch = [episode.example() for episode in episodes]
        memory.extend(batch)
        batch += [memory[i] for i in rng.integers(len(memory), size=REPLAYED)]
        scores = network(batch)
        optimiser.zero_grad()
        _loss(scores, batch).backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0)
        optimiser.step()
        schedule.step()
        shown = scores.detach().split([len(example.areas) for example in batch])
        episodes = [
            episode if episode.correct(own.numpy()) else begin()
            for episode, own in zip(episodes, shown, strict=False)
        ]
    return network.export()


def _loss(scores: torch.Tensor, batch: Sequence[Example]) -> torch.Tensor:
    """One less the soft IoU, and the cross-entropy by area, in which no part counts for much."""
    areas = torch.from_numpy(np.concatenate([example.areas for example in batch]))
    shares = torch.from_numpy(np.concatenate([example.shares for example in batch]))
    owners = torch.repeat_interleave(torch.tensor([len(example.areas) for example in batch]))

    def total(values: torch.Tensor) -> torch.Tensor:
        return torch.zeros(len(batch)).index_add(0, owners, values)

    chances = scores.sigmoid()
    iou = total(areas * chances * shares) / (1 + total(areas * chances * (1 - shares)))
    entropy = functional.binary_cross_entropy_with_logits(scores, shares, reduction="none")
    return (1 - iou + torch.log1p(total(areas.clamp(max=0.5) * entropy))).mean()
