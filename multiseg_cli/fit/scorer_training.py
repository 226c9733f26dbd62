"""Fitting a scorer to rows of features."""

import numpy as np
import torch
from torch.nn import functional

from multiseg_cli.arrays import Floats, Mask
from multiseg_cli.engines.swa.learned.scorer import scorer_shapes
from multiseg_cli.fit.training import on_one_thread

BATCH, RATE, LEAST_STEPS = 1024, 0.006, 1000


@on_one_thread()
def fit_scorer(
    samples: Floats, epochs: int, rng: np.random.Generator, seen: Mask | None = None
) -> tuple[Floats, ...]:
    """Each row ends in the chance to predict. Features that are not ``seen`` get no weight."""
    torch.manual_seed(rng.integers(1 << 31))
    rows = torch.from_numpy(samples)
    mean, deviation = rows[::7, :-1].mean(0), rows[::7, :-1].std(0, correction=0) + 0.02
    if seen is not None:
        deviation[~torch.from_numpy(seen)] = torch.inf
    layers = [torch.nn.Linear(inputs - 1, outputs) for outputs, inputs in scorer_shapes(len(mean))]
    model = torch.nn.Sequential(layers[0], torch.nn.ReLU(), layers[1], torch.nn.ReLU(), layers[2])
    steps = max(epochs * len(rows) // BATCH, LEAST_STEPS)
    optimiser = torch.optim.AdamW(model.parameters(), weight_decay=0.05, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, RATE, steps, pct_start=0.1)
    for _ in range(steps):
        batch = rows[torch.randint(len(rows), (BATCH,))]
        logits = model((batch[:, :-1] - mean) / deviation)[:, 0]
        optimiser.zero_grad()
        functional.binary_cross_entropy_with_logits(logits, batch[:, -1]).backward()
        optimiser.step()
        schedule.step()
    with torch.no_grad():  # Fold the standardisation into the first layer.
        layers[0].weight /= deviation
        layers[0].bias -= layers[0].weight @ mean
        return tuple(torch.column_stack([layer.weight, layer.bias]).numpy() for layer in layers)
