"""Fitting a preset: its network, then its merger, scored on held-out images."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
import yaml
from tqdm import tqdm

from multiseg_cli.engines.swa.learned.layers import Network
from multiseg_cli.engines.swa.learned.weights import Weights, load_weights, write_weights
from multiseg_cli.engines.swa.parameters import Fitted
from multiseg_cli.errors import UsageError
from multiseg_cli.files import atomic
from multiseg_cli.files.read.digests import file_digest
from multiseg_cli.fit.architectures import resnet_network
from multiseg_cli.fit.dataset import Pair, find_pairs, split_pairs
from multiseg_cli.fit.edges.lessons import SUFFIX, read_lesson
from multiseg_cli.fit.edges.subject import EDGES, HEAD
from multiseg_cli.fit.objects.subject import OBJECTS
from multiseg_cli.fit.subjects import Subject
from multiseg_cli.fit.training import Schedule, train
from multiseg_cli.fit.views import Collection
from multiseg_cli.presets import Preset, load_preset, preset_names


@dataclass(frozen=True)
class Job:
    """Each of ``mix`` is more images, their truth, and the share of all views to draw from them."""

    images: Path
    truth: Path
    output: Path
    base: str
    scratch: bool
    backbone: Path | None
    mix: tuple[tuple[Path, Path, float], ...]
    steps: int | None
    views: int
    hold_out: float
    seed: int
    threads: int


def fit_preset(job: Job) -> dict[str, dict[str, float]]:
    """Write the preset and its weights. Return the held-out scores "before" and "after"."""
    base = load_preset(job.base)
    fitted = getattr(base.parameters, "fitted", None)
    if not isinstance(fitted, Fitted):
        raise UsageError(f"preset {base.name} has no fitted parts; start from swa, for one")
    if (share := 1 - sum(mixed[2] for mixed in job.mix)) <= 0:
        raise UsageError("the shares of --mix must add up to less than 1")
    torch.set_num_threads(job.threads)
    job.output.parent.mkdir(parents=True, exist_ok=True)
    weights = load_weights(fitted.weights)
    subject: Subject[Any] = OBJECTS if weights.judge else EDGES
    subject = HEAD if weights.network.needs_backbones and not job.backbone else subject
    start, schedule, seen = _starting_point(job, subject, weights)

    pairs, held_out = split_pairs(find_pairs(job.images, job.truth), job.hold_out, job.seed)
    sets = [(pairs, share), *((find_pairs(*mixed[:2]), mixed[2]) for mixed in job.mix)]
    collections = [Collection(_read(subject, base, pairs), share) for pairs, share in sets]
    _read(subject, base, held_out)  # A bad file must fail now, not after the training.
    scores = {"before": _score(subject, base, held_out)} if held_out else {}

    data = [np.array([share for _, share in sets])]
    data += [a for examples, _ in collections for e in examples for a in subject.arrays(e)]
    checkpoint = job.output.with_suffix(".checkpoint")
    network = train(start, subject.loss(collections), data, schedule, checkpoint)
    rng = np.random.default_rng(job.seed)
    merger, judge = subject.fit_scorers(network, collections, base.parameters, job.views, rng)
    digests = [file_digest(pair.image) for pairs, _ in sets for pair in pairs]
    taught = [pair.truth for pairs, _ in sets for pair in pairs if pair.truth.suffix == SUFFIX]
    by_teacher = {digest for path in taught for digest in read_lesson(path).fitted_on}
    weights = Weights(network, merger, tuple(sorted({*seen, *by_teacher, *digests})), judge)
    _write_preset(job, weights, f"{len(digests)} images ({schedule.steps} steps, seed {job.seed})")
    checkpoint.unlink(missing_ok=True)
    if held_out:
        scores["after"] = _score(subject, load_preset(job.output), held_out)
    return scores


def _starting_point(
    job: Job, subject: Subject[Any], weights: Weights
) -> tuple[Network, Schedule, tuple[str, ...]]:
    """The first weights, how to train them, and the images that they have already seen."""
    is_new = job.scratch or job.backbone is not None
    steps, rate = subject.steps[is_new] if job.steps is None else job.steps, subject.rates[is_new]
    if job.backbone and subject is OBJECTS:
        raise UsageError("--backbone makes an edge network; for objects, use --scratch")
    if job.backbone:
        network, borrowed = resnet_network(job.backbone, job.seed)
        return network, Schedule(steps, rate, job.seed, frozenset(borrowed)), ()
    if job.scratch:
        return subject.new_network(job.seed), Schedule(steps, rate, job.seed), ()
    return weights.network, Schedule(steps, rate, job.seed), weights.fitted_on


def _read(subject: Subject[Any], base: Preset, pairs: list[Pair]) -> list[Any]:
    progress = tqdm(pairs, "reading", leave=False, disable=None)
    return [subject.read(pair, base.parameters) for pair in progress]


def _score(subject: Subject[Any], preset: Preset, pairs: list[Pair]) -> dict[str, float]:
    return subject.score(preset, tqdm(pairs, "scoring", leave=False, disable=None))


def _write_preset(job: Job, weights: Weights, fitted_to: str) -> None:
    weights_path = job.output.with_suffix(".npz")
    with atomic.writing(weights_path) as file:
        write_weights(file, weights)
    document = {
        "format": 1,
        "method": "swa",
        "extends": job.base if job.base in preset_names() else str(Path(job.base).resolve()),
        "description": f"Fitted to {fitted_to}",
        "fitted": {"weights": weights_path.name},
    }
    atomic.write_text(job.output, yaml.safe_dump(document, sort_keys=False, allow_unicode=True))
