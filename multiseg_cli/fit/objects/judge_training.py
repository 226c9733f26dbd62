"""Fitting the objects' merger and judge, on what the fitted network makes of random views."""

from collections.abc import Sequence

import numpy as np
from numpy.random import Generator
from tqdm import trange

from multiseg_cli.arrays import Floats
from multiseg_cli.engines.swa.learned.layers import Network
from multiseg_cli.engines.swa.learned.objects import merging
from multiseg_cli.engines.swa.learned.objects.features import BORDER_FEATURES, HIGH_OUTLINE
from multiseg_cli.engines.swa.learned.objects.leaves import measure_leaves
from multiseg_cli.engines.swa.learned.objects.maps import map_objects
from multiseg_cli.engines.swa.learned.objects.merging import find_candidates, start_merging_objects
from multiseg_cli.engines.swa.learned.scorer import Scorer
from multiseg_cli.engines.swa.parameters import Fitted, SwaParameters
from multiseg_cli.engines.swa.pyramid import build_pyramid
from multiseg_cli.errors import InputError
from multiseg_cli.evaluate.objects import matched_ious
from multiseg_cli.fit.merger_training import (
    NO_PICTURE,
    LabelledView,
    MergerKind,
    fit_merger,
    label_view,
    members_of,
)
from multiseg_cli.fit.objects.cameras import photograph, random_camera
from multiseg_cli.fit.objects.views import MASKED, Specimen, is_mirrored, random_pose, take_view
from multiseg_cli.fit.scorer_training import fit_scorer
from multiseg_cli.fit.views import Collection, draw_example
from multiseg_cli.regions.merging import start_merging
from multiseg_cli.regions.pieces import label_pieces

VIEW_SIDE = 512
PLAIN_SHARE = 0.5
JUDGE_EPOCHS = 50
MOST_CANDIDATES = 60  # Of a view, or the crowded pictures would decide everything.
OBJECT_MERGER = MergerKind(
    merging.describe_borders,
    merging.merge_by_score,
    BORDER_FEATURES,
    HIGH_OUTLINE,
    fall=0.85,
    size_power=0.5,
    epochs=8,
)


def fit_merger_and_judge(
    network: Network,
    collections: Sequence[Collection[Specimen]],
    parameters: SwaParameters,
    view_count: int,
    rng: Generator,
) -> tuple[tuple[Floats, ...], tuple[Floats, ...]]:
    views = [
        _measure_view(network, draw_example(collections, rng), parameters, rng)
        for _ in trange(view_count, desc="merger: views", disable=None)
    ]
    assert parameters.fitted is not None
    merger = fit_merger(views, OBJECT_MERGER, rng)
    return merger, _fit_judge(views, Scorer.of(merger), parameters.fitted, rng)


def _measure_view(
    network: Network, specimen: Specimen, parameters: SwaParameters, rng: Generator
) -> LabelledView:
    assert parameters.fitted is not None
    side = min(max(specimen.labels.shape), VIEW_SIDE)
    pose = random_pose(specimen, side, rng)
    planes, labels, _ = take_view(specimen, pose, side)
    labels[is_mirrored(specimen, pose, side)] = MASKED
    if rng.random() > PLAIN_SHARE:
        camera = random_camera(len(planes), rng)
        planes = photograph(planes, camera, (-side / 2, -side / 2), 1, rng)
    maps = map_objects(network, planes, (side, side), parameters.fitted.views)
    leaves = measure_leaves(planes, labels != MASKED, maps, parameters.fitted, parameters)
    merger = start_merging_objects(leaves, build_pyramid(leaves.foot, parameters), parameters)
    return label_view(leaves.foot.nodes, merger, label_pieces(np.maximum(labels, 0))[0][None])


def _fit_judge(
    views: Sequence[LabelledView], scorer: Scorer, fitted: Fitted, rng: Generator
) -> tuple[Floats, ...]:
    samples = []
    for view in views:
        merger = start_merging(view.pairs, view.regions, view.borders)
        _, objects, features = find_candidates(merger, NO_PICTURE, scorer, fitted)
        is_true = matched_ious(members_of(objects) @ view.overlap)[1:] > 0
        samples.append(rng.permutation(np.column_stack([features, is_true]))[:MOST_CANDIDATES])
    if not len(rows := np.concatenate(samples)):
        raise InputError("the network finds no object in these images; give more --steps")
    return fit_scorer(rows, JUDGE_EPOCHS, rng)
