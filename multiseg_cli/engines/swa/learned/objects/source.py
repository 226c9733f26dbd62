"""Object cues: an object network's basins, merged by a second network and judged by a third."""

import numpy as np

from multiseg_cli.arrays import Floats, Ints, Mask
from multiseg_cli.engines.swa.learned.objects.channels import object_planes
from multiseg_cli.engines.swa.learned.objects.features import SALIENCY
from multiseg_cli.engines.swa.learned.objects.judging import describe_objects
from multiseg_cli.engines.swa.learned.objects.leaves import Measured, measure_leaves
from multiseg_cli.engines.swa.learned.objects.merging import merge_by_score
from multiseg_cli.engines.swa.learned.objects.sizing import map_at_best_size
from multiseg_cli.engines.swa.learned.scorer import Scorer, merged_heights, score_rows
from multiseg_cli.engines.swa.learned.weights import Weights, load_weights
from multiseg_cli.engines.swa.level import Pyramid
from multiseg_cli.engines.swa.parameters import Fitted, SwaParameters
from multiseg_cli.engines.swa.saliency import border_saliency
from multiseg_cli.engines.swa.source import Cues, Source
from multiseg_cli.image import Image
from multiseg_cli.regions.ground import DEFAULT_HEIGHT, LEAST_SINKING, set_on_ground
from multiseg_cli.regions.hierarchy import Hierarchy
from multiseg_cli.regions.merging import LENGTH, Merger, finish_merging, start_merging

# An object adds to the expected precision once its chance is over about this.
LEAST_CHANCE = 0.4
MOST_SALIENCY = 20.0


def measure_objects(image: Image, parameters: SwaParameters) -> Cues:
    fitted = parameters.fitted
    assert fitted is not None
    weights, planes = load_weights(fitted.weights), object_planes(image)
    maps = map_at_best_size(weights.network, planes, image, fitted)
    measured = measure_leaves(planes, image.valid, maps, fitted, parameters)

    def merge(pyramid: Pyramid) -> Hierarchy:
        merger = start_merging_objects(measured, pyramid, parameters)
        return _merge_and_judge(measured, merger, image.valid, weights, fitted)

    return Cues(image, measured.foot, merge, {"working_scale": maps.zoom}, has_objects=True)


def _suits(image: Image, parameters: SwaParameters) -> bool:
    return parameters.fitted is not None and bool(load_weights(parameters.fitted.weights).judge)


OBJECTS = Source(
    name="objects",
    suits=_suits,
    measure=measure_objects,
    reads=tuple(f"fitted.{key}" for key in Fitted.__annotations__ if key != "snap_above"),
    when="with an object network's weights, as in swa-objects, and no given edges",
)


def start_merging_objects(
    measured: Measured, pyramid: Pyramid, parameters: SwaParameters
) -> Merger:
    saliency = border_saliency(pyramid, 0, measured.pairs - 1, parameters) / MOST_SALIENCY
    measured.borders[:, SALIENCY] = np.minimum(saliency, 1) * measured.borders[:, LENGTH]
    return start_merging(measured.pairs, measured.regions, measured.borders)


def find_candidates(
    merger: Merger, leaves: Ints, scorer: Scorer, fitted: Fitted
) -> tuple[Hierarchy, Ints, Floats]:
    """Merge to the end. Also return each leaf's candidate object, and the judge's features."""
    before = merger.regions.copy(), merger.ends.copy(), merger.borders[:, LENGTH].copy()
    merge_by_score(merger, scorer, len(merger.regions))
    heights = merged_heights(merger, fitted.half_probability, fitted.steepness)
    hierarchy = finish_merging(merger, leaves, heights)
    objects = hierarchy.leaf_labels(threshold=DEFAULT_HEIGHT)
    return hierarchy, objects, describe_objects(objects, *before)


def _merge_and_judge(
    measured: Measured, merger: Merger, valid: Mask, weights: Weights, fitted: Fitted
) -> Hierarchy:
    hierarchy, objects, features = find_candidates(
        merger, measured.foot.nodes, weights.scorer, fitted
    )
    chances = (1 + np.tanh(score_rows(Scorer.of(weights.judge), features) / 2)) / 2
    kept = np.interp(chances, [LEAST_CHANCE, 1], [LEAST_SINKING, 1])
    sinking = np.where(chances > LEAST_CHANCE, kept, chances / LEAST_CHANCE * DEFAULT_HEIGHT)
    return set_on_ground(hierarchy, measured.pairs, valid, objects, np.append(0, sinking))
