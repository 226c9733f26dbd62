"""The training loop of every network, with its checkpoints."""

import contextlib
import hashlib
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from tqdm import tqdm

from multiseg_cli.engines.swa.learned.layers import Network
from multiseg_cli.engines.swa.learned.torch_network import TorchNetwork, has_half_precision
from multiseg_cli.files import atomic

BORROWED_RATE, BIAS_RATE = 1e-3, 2e-3
WARM_UP = 150
CHECKPOINT_EVERY = 250

# The last argument is the share of the steps that are done.
BatchLoss = Callable[[TorchNetwork, np.random.Generator, float], torch.Tensor]


@dataclass(frozen=True)
class Schedule:
    """``borrowed`` layers come from a pretrained backbone and move slowly."""

    steps: int
    rate: float
    seed: int
    borrowed: frozenset[int] = frozenset()


@contextlib.contextmanager
def on_one_thread() -> Iterator[None]:
    """For small matrices: threads only wait for each other, and for long if a core is busy."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(threads)


def train(
    start: Network,
    batch_loss: BatchLoss,
    data: Iterable[NDArray[Any]],
    schedule: Schedule,
    checkpoint: Path,
) -> Network:
    """Train from ``start``, or carry on from a checkpoint of the same start, schedule and data."""
    model = TorchNetwork(start, half_precision=has_half_precision())
    optimisers = _optimisers(model, schedule)
    parts = [model, *optimisers]
    job, done = _fingerprint(schedule, [*start.filters.values(), *data]), 0
    if checkpoint.exists() and (saved := torch.load(checkpoint))["job"] == job:
        done = saved["step"]
        for part, state in zip(parts, saved["states"], strict=True):
            part.load_state_dict(state)
    steps = range(done, schedule.steps)
    for step in tqdm(steps, "network", schedule.steps, initial=done, disable=None):
        model.zero_grad()
        progress = step / schedule.steps
        batch_loss(model, np.random.default_rng([schedule.seed, step]), progress).backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0, foreach=True)
        pace = min((step + 1) / WARM_UP, 1, (1 - progress) / 0.8)
        for optimiser in optimisers:
            for group in optimiser.param_groups:
                group["lr"] = group["full_rate"] * pace
            optimiser.step()
        if (step + 1) % CHECKPOINT_EVERY == 0 or step + 1 == schedule.steps:
            states = [part.state_dict() for part in parts]
            with atomic.writing(checkpoint) as file:
                torch.save({"job": job, "step": step + 1, "states": states}, file)
    return model.export()


def _fingerprint(schedule: Schedule, arrays: Iterable[NDArray[Any]]) -> str:
    digest = hashlib.sha256(repr(schedule).encode())
    for array in arrays:
        digest.update(array.tobytes())
    return digest.hexdigest()


def _optimisers(model: TorchNetwork, schedule: Schedule) -> list[torch.optim.Optimizer]:
    """Muon needs far fewer steps than Adam on fresh filters, and steps are what a CPU lacks."""
    fresh = [taps for name, taps in model.taps.items() if int(name) not in schedule.borrowed]
    borrowed = [str(index) for index in sorted(schedule.borrowed)]
    slow = [group[name] for group in (model.taps, model.biases) for name in borrowed]
    biases = [bias for name, bias in model.biases.items() if name not in borrowed]
    adam_groups = [
        {"params": biases, "full_rate": BIAS_RATE},
        {"params": slow, "full_rate": BORROWED_RATE},
    ]
    muon_groups = [{"params": fresh, "full_rate": schedule.rate}]
    return [
        torch.optim.Muon(muon_groups, weight_decay=0.005, adjust_lr_fn="match_rms_adamw"),
        torch.optim.Adam(adam_groups, fused=True),
    ]
