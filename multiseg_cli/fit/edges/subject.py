"""Fitting to label maps in which every value is a region."""

from collections.abc import Iterable, Sequence
from functools import partial
from pathlib import Path

import numpy as np
from numpy.random import Generator
from tqdm import trange

from multiseg_cli.arrays import Ints
from multiseg_cli.engines.swa.learned import merging
from multiseg_cli.engines.swa.learned.backbone_files import find_backbones
from multiseg_cli.engines.swa.learned.features import EDGE_STRENGTHS, FEATURES, HIGH_SIDE
from multiseg_cli.engines.swa.learned.layers import Network
from multiseg_cli.engines.swa.learned.leaves import measure_leaves, patch_sums, saliency_of_borders
from multiseg_cli.engines.swa.learned.sight import pictures_of
from multiseg_cli.engines.swa.learned.weights import load_weights
from multiseg_cli.engines.swa.parameters import SwaParameters
from multiseg_cli.errors import InputError
from multiseg_cli.evaluate import Truth, read_truth, score_hierarchy, score_label_maps, summarise
from multiseg_cli.evaluate.loading import naming
from multiseg_cli.files.read.images import read_source
from multiseg_cli.fit.architectures import head_network, small_network
from multiseg_cli.fit.dataset import Pair, read_pair
from multiseg_cli.fit.edges import lessons
from multiseg_cli.fit.edges.loss import edge_loss
from multiseg_cli.fit.edges.views import Example, random_view
from multiseg_cli.fit.merger_training import MergerKind, fit_merger, label_view
from multiseg_cli.fit.subjects import Matrices, Subject
from multiseg_cli.fit.training import BatchLoss
from multiseg_cli.fit.views import Collection, draw_example
from multiseg_cli.image import Image
from multiseg_cli.image.resample import shrink_image, stretch
from multiseg_cli.image.scale import working_shape
from multiseg_cli.presets import Preset
from multiseg_cli.regions.merging import start_merging

MOST_PEOPLE = 6
VIEW_SIDE = 512
# Long borders between large regions matter most to the scores.
MERGER = MergerKind(
    merging.describe_borders,
    merging.merge_by_score,
    FEATURES,
    HIGH_SIDE,
    fall=0.7,
    size_power=1,
    epochs=3,
    shared=EDGE_STRENGTHS,
)


def _read(pair: Pair, parameters: SwaParameters) -> Example:
    if pair.truth.suffix != lessons.SUFFIX:
        image, people = read_pair(
            pair, lambda path: np.stack(read_truth(path).segmentations[:MOST_PEOPLE])
        )
        return _example(as_fitted(image, parameters), people)
    with naming(pair.truth):
        lesson, image = lessons.read_lesson(pair.truth), read_source(pair.image).image
    image = as_fitted(image, parameters)
    if image.shape != lesson.cuts.shape[1:]:
        raise InputError(f"{pair.truth} is not the lesson on {pair.image}: their sizes differ")
    return _example(image, lesson.cuts)._replace(lesson=lesson)


def as_fitted(image: Image, parameters: SwaParameters) -> Image:
    """The grey or RGB picture, at the size at which it is fitted on."""
    assert parameters.fitted is not None
    image = pictures_of(image)[0]
    return shrink_image(image, working_shape(image, parameters.fitted.scale))


def _example(image: Image, people: Ints) -> Example:
    # In a user's labels 0 is the background, a region like any other; here it means masked.
    labels = np.where(image.valid, stretch(people, image.shape).astype(np.int32) + 1, 0)
    rgb = np.broadcast_to(image.channels, (3, *image.shape)).copy()
    return Example(rgb, labels.astype(np.min_scalar_type(labels.max()), order="C"))


def _fit_merger(
    network: Network,
    collections: Sequence[Collection[Example]],
    parameters: SwaParameters,
    view_count: int,
    rng: Generator,
) -> tuple[Matrices, Matrices]:
    """As many mergers as the preset has now."""
    assert parameters.fitted is not None
    count = len(load_weights(parameters.fitted.weights).scorers)
    views = []
    for _ in trange(view_count, desc="merger: views", disable=None):
        example = draw_example(collections, rng)
        height, width = (min(side, VIEW_SIDE) for side in example.labels.shape[1:])
        rgb, people, *_ = random_view(example, (height, width), rng, turn=False)
        image = Image(rgb, people[0] > 0, is_colour=True)
        measured = measure_leaves(image, network, parameters.fitted, parameters)
        merger = start_merging(*patch_sums(measured, saliency_of_borders(measured, parameters)))
        views.append(label_view(measured.foot.nodes, merger, people))
    return fit_merger(views, MERGER, rng, count), ()


def _truth(path: Path, shape: tuple[int, int]) -> Truth:
    if path.suffix != lessons.SUFFIX:
        return read_truth(path)
    return Truth.from_labels(list(stretch(lessons.read_lesson(path).cuts, shape).astype(np.int32)))


def _head_loss(collections: Sequence[Collection[Example]]) -> BatchLoss:
    find_backbones()
    from multiseg_cli.fit.edges.head_loss import head_loss

    return head_loss(collections)


def _score(preset: Preset, pairs: Iterable[Pair]) -> dict[str, float]:
    swept, at_default = [], []
    for pair in pairs:
        image = read_source(pair.image).image
        segmentation, truth = preset.segment(image), _truth(pair.truth, image.shape)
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


EDGES = Subject(
    new_network=small_network,
    steps=(3000, 20000),
    rates=(0.02, 0.04),
    read=_read,
    arrays=lambda example: (example.rgb[:, ::4], example.labels[:, ::4]),
    loss=lambda collections: partial(edge_loss, collections),
    fit_scorers=_fit_merger,
    score=_score,
)
HEAD = EDGES._replace(
    new_network=head_network, steps=(800, 4000), rates=(0.01, 0.03), loss=_head_loss
)
