"""Fitting a preset: the edge network, then the merger, scored on held-out images."""

from dataclasses import dataclass
from pathlib import Path

import torch
import yaml
from tqdm import tqdm

from multiseg_cli.engines.swa.learned.fitted import prepare_merging
from multiseg_cli.engines.swa.learned.layers import Network
from multiseg_cli.engines.swa.learned.weights import Weights, load_weights, write_weights
from multiseg_cli.engines.swa.parameters import Fitted
from multiseg_cli.errors import UsageError
from multiseg_cli.evaluate import read_truth, score_hierarchy, score_label_maps, summarise
from multiseg_cli.files import atomic
from multiseg_cli.files.read.digests import file_digest
from multiseg_cli.files.read.images import read_source
from multiseg_cli.fit.architectures import resnet_network, small_network
from multiseg_cli.fit.dataset import Pair, find_pairs, read_examples, split_pairs
from multiseg_cli.fit.edge_training import Schedule, fit_edges
from multiseg_cli.fit.merger_training import fit_merger
from multiseg_cli.fit.views import Collection
from multiseg_cli.presets import Preset, load_preset, preset_names

SCRATCH_RATE, REFINING_RATE = 0.04, 0.02


@dataclass(frozen=True)
class Job:
    """``mix`` is more images, their truth, and the share of all views to draw from them."""

    images: Path
    truth: Path
    output: Path
    base: str
    scratch: bool
    backbone: Path | None
    mix: tuple[Path, Path, float] | None
    steps: int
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
    torch.set_num_threads(job.threads)
    job.output.parent.mkdir(parents=True, exist_ok=True)
    start, schedule, seen = _starting_point(job, fitted)

    pairs, held_out = split_pairs(find_pairs(job.images, job.truth), job.hold_out, job.seed)
    share = job.mix[2] if job.mix else 0.0
    collections = [Collection(read_examples(pairs, fitted.scale), 1 - share)]
    if job.mix:
        mixed = find_pairs(*job.mix[:2])
        collections.append(Collection(read_examples(mixed, fitted.scale), share))
        pairs += mixed
    read_examples(held_out, fitted.scale)  # A bad file must fail now, not after the training.
    scores = {"before": _score(base, held_out)} if held_out else {}

    checkpoint = job.output.with_suffix(".checkpoint")
    network = fit_edges(start, collections, schedule, checkpoint)
    merger = fit_merger(
        lambda image: prepare_merging(image, network, fitted, base.parameters)[:2],
        collections,
        job.views,
        job.seed,
    )
    seen |= {file_digest(pair.image) for pair in pairs}
    _write_preset(job, Weights(network, merger, tuple(sorted(seen))), len(pairs))
    checkpoint.unlink(missing_ok=True)
    return scores | {"after": _score(load_preset(job.output), held_out)} if held_out else scores


def _starting_point(job: Job, fitted: Fitted) -> tuple[Network, Schedule, set[str]]:
    """The first weights, how to train them, and the images that they have already seen."""
    if job.backbone:
        network, borrowed = resnet_network(job.backbone, job.seed)
        return network, Schedule(job.steps, SCRATCH_RATE, job.seed, frozenset(borrowed)), set()
    if job.scratch:
        return small_network(job.seed), Schedule(job.steps, SCRATCH_RATE, job.seed), set()
    weights = load_weights(fitted.weights)
    return weights.network, Schedule(job.steps, REFINING_RATE, job.seed), set(weights.fitted_on)


def _score(preset: Preset, pairs: list[Pair]) -> dict[str, float]:
    swept, at_default = [], []
    for pair in tqdm(pairs, "scoring", leave=False, disable=None):
        segmentation, truth = preset.segment(read_source(pair.image).image), read_truth(pair.truth)
        assert segmentation.hierarchy is not None
        swept.append(score_hierarchy(segmentation.hierarchy, truth))
        at_default.append(score_label_maps([segmentation.cut()], truth))
    best, default = summarise(swept), summarise(at_default)
    return {
        "F": best.f_ods,
        "covering": best.cover_ods or 0.0,
        "F at default cut": default.f_ods,
        "covering at default cut": default.cover_ods or 0.0,
    }


def _write_preset(job: Job, weights: Weights, image_count: int) -> None:
    weights_path = job.output.with_suffix(".npz")
    with atomic.writing(weights_path) as file:
        write_weights(file, weights)
    document = {
        "format": 1,
        "method": "swa",
        "extends": job.base if job.base in preset_names() else str(Path(job.base).resolve()),
        "description": f"Fitted to {image_count} images ({job.steps} steps, seed {job.seed})",
        "fitted": {"weights": weights_path.name},
    }
    atomic.write_text(job.output, yaml.safe_dump(document, sort_keys=False, allow_unicode=True))
