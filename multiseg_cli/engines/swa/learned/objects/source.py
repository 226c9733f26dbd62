"""Object cues: an object network's basins, merged by a second network and judged by a third."""

from multiseg_cli.engines.swa.learned.objects.channels import object_planes
from multiseg_cli.engines.swa.learned.objects.judging import sinking_heights
from multiseg_cli.engines.swa.learned.objects.leaves import measure_leaves
from multiseg_cli.engines.swa.learned.objects.merging import find_candidates, start_merging_objects
from multiseg_cli.engines.swa.learned.objects.sizing import map_at_best_size
from multiseg_cli.engines.swa.learned.weights import load_weights
from multiseg_cli.engines.swa.level import Pyramid
from multiseg_cli.engines.swa.parameters import Fitted, SwaParameters
from multiseg_cli.engines.swa.source import Cues, Source
from multiseg_cli.image import Image
from multiseg_cli.image.windows import LeafStore, Windowed
from multiseg_cli.regions.ground import set_on_ground
from multiseg_cli.regions.hierarchy import Hierarchy
from multiseg_cli.regions.segmentation import Segmentation


def measure_objects(image: Image, parameters: SwaParameters) -> Cues:
    fitted = parameters.fitted
    assert fitted is not None
    weights, planes = load_weights(fitted.weights), object_planes(image)
    maps = map_at_best_size(weights.network, planes, image, fitted)
    measured = measure_leaves(planes, image.valid, maps, fitted, parameters)

    def merge(pyramid: Pyramid) -> Hierarchy:
        merger = start_merging_objects(measured, pyramid, parameters)
        leaves = measured.foot.nodes
        hierarchy, objects, features = find_candidates(merger, leaves, weights.scorer, fitted)
        sinking = sinking_heights(weights.judge, features)
        return set_on_ground(hierarchy, measured.pairs, image.valid, objects, sinking)

    return Cues(image, measured.foot, merge, {"working_scale": maps.zoom}, has_objects=True)


def _segment_windows(
    picture: Windowed, parameters: SwaParameters, leaves: LeafStore
) -> Segmentation:
    from multiseg_cli.engines.swa.learned.objects.windowed import segment_windows

    return segment_windows(picture, parameters, leaves)


def _suits(image: Image, parameters: SwaParameters) -> bool:
    return parameters.fitted is not None and bool(load_weights(parameters.fitted.weights).judge)


OBJECTS = Source(
    name="objects",
    suits=_suits,
    measure=measure_objects,
    reads=tuple(f"fitted.{key}" for key in Fitted.__annotations__ if key != "snap_above"),
    when="with an object network's weights, as in swa-objects, and no given edges",
    segment_windows=_segment_windows,
)
