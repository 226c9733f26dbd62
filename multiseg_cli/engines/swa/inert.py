"""Why a changed value had no effect on a picture, and which key does the job."""

from multiseg_cli.engines import Change, is_under
from multiseg_cli.engines.swa.flow import SOURCES, choose_source
from multiseg_cli.engines.swa.given_edges import GIVEN_EDGES
from multiseg_cli.engines.swa.handset import block_side, leaf_level
from multiseg_cli.engines.swa.learned.fitted import FITTED
from multiseg_cli.engines.swa.parameters import SwaParameters
from multiseg_cli.engines.swa.source import Source
from multiseg_cli.engines.swa.superpixels.source import SUPERPIXELS
from multiseg_cli.image.scale import why_same_shape

# Keys that do one job, each for its own source of cues.
SAME_JOB = (
    ("alpha", "fitted.alpha", "given_edges.alpha"),
    ("scale", "fitted.scale"),
    ("linkage.half_cost", "fitted.half_probability", "given_edges.linkage.half_cost"),
    ("linkage.steepness", "fitted.steepness", "given_edges.linkage.steepness"),
    ("linkage", "given_edges.linkage"),
    ("leaves.area", "fitted.blur", "given_edges.blur"),
    ("leaves.least", "given_edges.blur"),
)
# A key of the hand-set cost, and the weights of which it needs one.
NEEDS_WEIGHT = {
    "strength.calm": ("saliency",),
    "strength.fine_blur": ("fine_edge", "coarse_edge"),
    "strength.clutter": ("fine_edge", "coarse_edge"),
    "strength.coarse_blur": ("coarse_edge",),
    "strength.palette_period": ("palette",),
    "strength.texture_blur": ("texture",),
}


def why_inert(change: Change[SwaParameters]) -> str | None:
    source = choose_source(change.image, change.parameters)
    if choose_source(change.image, change.undone) is not source:
        return None
    return (
        _for_other_cues(change, source)
        or _switched_off(change)
        or _same_channels(change)
        or _same_size(change)
        or _same_leaves(change, source)
    )


def _for_other_cues(change: Change[SwaParameters], source: Source) -> str | None:
    readers = [other for other in SOURCES if change.is_under(*other.reads)]
    if readers and source not in readers:
        twin = _twin(change.key, source)
        advice = f"use {twin}" if twin else f"it applies {readers[-1].when}"
        return f"where the cues are {source.name}; {advice}"
    shapes_regions = "given_edges.blur", "given_edges.linkage", "channels", "chroma"
    if source is GIVEN_EDGES and not change.is_under(*shapes_regions, "saliency.segments"):
        return (
            "on the regions with given edges, only on the levels and the salient segments; "
            "use given_edges.blur or given_edges.linkage"
        )
    if source is SUPERPIXELS and not change.is_under(*source.reads, "saliency.segments"):
        return "on superpixels, only on the levels and the salient segments; use superpixels.*"
    return None


def _twin(key: str, source: Source) -> str | None:
    for job in SAME_JOB:
        for given in job:
            for twin in job:
                if is_under(key, given) and is_under(twin, *source.reads):
                    return twin + key.removeprefix(given)
    return None


def _switched_off(change: Change[SwaParameters]) -> str | None:
    key, parameters, top = change.key, change.parameters, change.result.facts["levels"] - 1
    section = key.partition(".")[0]
    if key in NEEDS_WEIGHT and not any(getattr(parameters.strength, w) for w in NEEDS_WEIGHT[key]):
        return "without a weight in " + " or ".join(f"strength.{w}" for w in NEEDS_WEIGHT[key])
    for name, linkage in (
        ("linkage", parameters.linkage),
        ("given_edges.linkage", parameters.given_edges.linkage),
    ):
        if key in (f"{name}.full_size", f"{name}.rim") and not linkage.size_exponent:
            return f"while {name}.size_exponent is 0"
    if key in ("sharpening.depth", "sharpening.gain") and not parameters.sharpening.from_level:
        return "while sharpening.from_level is null"
    weight = {"variance": "beta", "orientation": "weight"}.get(section)
    if weight and change.always(lambda p: _is_zero(getattr(getattr(p, section), weight, 0))):
        return f"while {section}.{weight} is 0"
    stepwise = section in ("variance", "orientation", "continuation", "sharpening")
    # Every descent uses δ₁ and δ₂.
    if stepwise and not key.startswith("sharpening.delta") and not change.is_tiled:
        starts = [getattr(getattr(p, section), "from_level", None) for p in change.both]
        if all(start is None or start > top for start in starts):
            return f"on this picture, whose top level is {top}; lower {section}.from_level"
    return None


def _is_zero(weight: float | tuple[float, ...]) -> bool:
    return not any(weight if isinstance(weight, tuple) else [weight])


def _same_channels(change: Change[SwaParameters]) -> str | None:
    if change.key == "channels" and len(change.image.channels) == 1:
        return "on a grey picture"
    if change.key == "chroma" and not change.image.is_colour:
        return "on a picture that is not RGB"
    if change.key == "chroma" and change.parameters.channels == "grey":
        return "while channels is grey; use channels=all"
    return None


def _same_size(change: Change[SwaParameters]) -> str | None:
    image, now, before = change.image, *change.both
    if change.is_under("scale"):
        return why_same_shape(image, now.scale, before.scale, "scale")
    if change.is_under("fitted.scale") and now.fitted and before.fitted:
        return why_same_shape(image, now.fitted.scale, before.fitted.scale, "fitted.scale")
    is_block = change.key == "block" and not change.is_tiled
    if is_block and change.keeps(lambda p: block_side(image.shape, p)):
        return f"on so small a picture, which allows blocks of {block_side(image.shape, now)}"
    return None


def _same_leaves(change: Change[SwaParameters], source: Source) -> str | None:
    if not change.is_under("leaves") or change.is_tiled:
        return None
    valid, result = change.image.valid, change.result
    if source is FITTED:
        same = change.keeps(lambda p: result.facts["basins"] < p.leaves.fewest(valid))
        return "on this picture's basins; use fitted.blur" if same else None
    sizes = result.summary()["level_sizes"]
    if change.keeps(lambda p: leaf_level(sizes, valid, p.leaves)):
        return (
            "on this picture, whose leaves come from the same level; "
            "the stricter of leaves.least and leaves.area decides"
        )
    return None
