"""The schema of the SWA presets. `configs/swa-paper.yaml` explains each number."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Literal

import numpy as np

from multiseg_cli.arrays import Mask
from multiseg_cli.engines.swa.superpixels.parameters import Superpixels
from multiseg_cli.image.scale import Scale
from multiseg_cli.regions.contrast import Linkage
from multiseg_cli.schema import Added, Between, Fraction, Weight

LevelNumber = Annotated[int, Between(1, 64)]
Share = Annotated[float, Between(0.01, 1)]  # Any less, and products could round to zero.
Blur = Annotated[float, Between(0, 50)]
ByLevel = Weight | Annotated[tuple[Weight, ...], Between(1, 64)]


def at_level(value: float | tuple[float, ...], level: int) -> float:
    """A list starts at level 1, and its last entry holds from there up."""
    return float(value[min(level, len(value)) - 1] if isinstance(value, tuple) else value)


@dataclass(frozen=True)
class Coarsening:
    strength: Annotated[float, Between(0.01, 0.6)]
    max_parents: Annotated[int, Between(1, 8)]
    least_share: Share
    least_coupling: Annotated[float, Between(0.001, 0.2)]


@dataclass(frozen=True)
class Variance:
    beta: ByLevel
    from_level: LevelNumber
    least_deviation: Annotated[float, Between(1e-4, 1)]
    spread_floor: Annotated[float, Between(0.01, 1000)]
    scale_preference: Annotated[float, Between(0.01, 100)]


@dataclass(frozen=True)
class Orientation:
    weight: ByLevel
    from_level: LevelNumber


@dataclass(frozen=True)
class Sharpening:
    delta_1: Annotated[float, Between(0, 0.5)]
    delta_2: Annotated[float, Between(0, 0.5)]
    from_level: LevelNumber | None
    depth: Annotated[int, Between(1, 4)]
    gain: Annotated[float, Between(1, 100)]


@dataclass(frozen=True)
class Amodal:
    reach: Annotated[float, Between(0, 10)]
    occluder_gamma: Weight


@dataclass(frozen=True)
class Continuation:
    from_level: LevelNumber
    depth: Annotated[int, Between(1, 8)]
    edge_threshold: Fraction
    turn: Annotated[float, Between(1, 90)]
    least_samples: Annotated[int, Between(2, 1000)]
    max_energy: Weight
    max_distance: Weight
    share: Share
    amodal: Amodal | None


@dataclass(frozen=True)
class Saliency:
    exponent: Annotated[float, Between(0.01, 10)]
    segments: Annotated[int, Between(1, 1000)]


@dataclass(frozen=True)
class Leaves:
    least: Annotated[int, Between(1, 1e7)]
    area: Annotated[float, Between(1, 1e6)]

    def fewest(self, valid: Mask) -> float:
        """A thumbnail needs no more than its share of ``least``."""
        return min(self.least, int(np.count_nonzero(valid)) / 60)


@dataclass(frozen=True)
class Strength:
    """The weights of the hand-set merge cost."""

    saliency: Weight
    calm: Annotated[Share | None, Added(None)]
    fine_edge: Weight
    coarse_edge: Weight
    fine_blur: Blur
    coarse_blur: Blur
    clutter: Weight
    mean: Weight
    palette: Weight
    palette_period: Annotated[float, Between(0.01, 100)]
    texture: Weight
    texture_blur: Blur


@dataclass(frozen=True)
class GivenEdges:
    alpha: Weight
    blur: Blur
    linkage: Linkage


@dataclass(frozen=True)
class Fitted:
    weights: Path
    scale: Scale | None
    views: Annotated[int, Between(1, 4)]
    alpha: Weight
    blur: Blur
    gradient: Weight
    snap_above: Fraction
    half_probability: Annotated[float, Between(0.01, 0.99)]
    steepness: Annotated[float, Between(0.05, 10)]
    diameter: Annotated[Annotated[float, Between(2, 1e5)] | None, Added(None)]


@dataclass(frozen=True)
class SwaParameters:
    channels: Literal["grey", "all"]
    chroma: Annotated[float, Between(0, 100)]
    scale: Scale | None
    block: Annotated[int, Between(1, 8)]
    alpha: Weight
    alpha_tilde: ByLevel
    coarsening: Coarsening
    variance: Variance | None
    orientation: Orientation | None
    sharpening: Sharpening
    continuation: Continuation | None
    saliency: Saliency
    leaves: Leaves
    strength: Strength
    linkage: Linkage
    given_edges: GivenEdges
    fitted: Fitted | None
    superpixels: Annotated[Superpixels | None, Added(None)]


def zoomed(parameters: SwaParameters, zoom: float) -> SwaParameters:
    """A diameter is given in the pixels of the full size."""
    fitted = parameters.fitted
    if fitted is None or fitted.diameter is None:
        return parameters
    return replace(parameters, fitted=replace(fitted, diameter=zoom * fitted.diameter))
