"""Fitting to label maps in which every value is a region."""

from collections.abc import Iterable, Sequence

import numpy as np
from numpy.random import Generator
from tqdm import trange

from multiseg_cli.engines.swa.learned import merging
from multiseg_cli.engines.swa.learned.features import FEATURES, HIGH_SIDE
from multiseg_cli.engines.swa.learned.layers import Network
from multiseg_cli.engines.swa.learned.leaves import prepare_merging
from multiseg_cli.engines.swa.parameters import SwaParameters
from multiseg_cli.errors import InputError
from multiseg_cli.evaluate import read_truth, score_hierarchy, score_label_maps, summarise
from multiseg_cli.files.read.images import read_source
from multiseg_cli.fit.architectures import small_network
from multiseg_cli.fit.dataset import Pair, read_pair
from multiseg_cli.fit.edges.loss import edge_loss
from multiseg_cli.fit.edges.views import Example, random_view
from multiseg_cli.fit.merger_training import MergerKind, fit_merger, label_view
from multiseg_cli.fit.subjects import Matrices, Subject
from multiseg_cli.fit.views import Collection, draw_example
from multiseg_cli.image import Image
from multiseg_cli.image.resample import shrink_image, stretch
from multiseg_cli.image.scale import working_shape
from multiseg_cli.presets import Preset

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
)


def _read(pair: Pair, parameters: SwaParameters) -> Example:
    assert parameters.fitted is not None
    image, people = read_pair(
        pair, lambda path: np.stack(read_truth(path).segmentations[:MOST_PEOPLE])
    )
    if not image.is_colour and len(image.channels) > 1:
        raise InputError(f"{pair.image} is neither grey nor RGB, which the fitted cues need")
    working = shrink_image(image, working_shape(image, parameters.fitted.scale))
    # In a user's labels 0 is the background, a region like any other; here it means masked.
    labels = np.where(working.valid, stretch(people, working.shape) + 1, 0)
    rgb = np.broadcast_to(working.channels, (3, *working.shape)).copy()
    return Example(rgb, labels.astype(np.int32, order="C"))


def _fit_merger(
    network: Network,
    collections: Sequence[Collection[Example]],
    parameters: SwaParameters,
    view_count: int,
    rng: Generator,
) -> tuple[Matrices, Matrices]:
    assert parameters.fitted is not None
    views = []
    for _ in trange(view_count, desc="merger: views", disable=None):
        example = draw_example(collections, rng)
        height, width = (min(side, VIEW_SIDE) for side in example.labels.shape[1:])
        rgb, people = random_view(example, (height, width), rng, turn=False)
        image = Image(rgb, people[0] > 0, is_colour=True)
        leaves, merger = prepare_merging(image, network, parameters.fitted, parameters)
        views.append(label_view(leaves, merger, people))
    return fit_merger(views, MERGER, rng), ()


def _score(preset: Preset, pairs: Iterable[Pair]) -> dict[str, float]:
    swept, at_default = [], []
    for pair in pairs:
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


EDGES = Subject(
    new_network=small_network,
    steps=(3000, 20000),
    rates=(0.02, 0.04),
    read=_read,
    arrays=lambda example: (example.rgb[:, ::4], example.labels[:, ::4]),
    loss=edge_loss,
    fit_scorers=_fit_merger,
    score=_score,
)
