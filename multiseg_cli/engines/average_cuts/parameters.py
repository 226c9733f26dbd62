"""The parameters of average cuts. The presets hold their values and say what each one means."""

from dataclasses import dataclass
from typing import Annotated, Literal

from multiseg_cli.image.scale import Scale
from multiseg_cli.schema import Between, Fraction, Weight

MOST_PIXELS = 2**31 - 1
Count = Annotated[int, Between(1, 8)]
FilterScale = Annotated[float, Between(0.5, 25)]
Elongation = Annotated[float, Between(0.5, 6)]


@dataclass(frozen=True)
class LeafParameters:
    blur: Annotated[float, Between(0, 10)]
    evenness: Fraction
    nodes: Annotated[int, Between(16, 4000)]


@dataclass(frozen=True)
class TextureParameters:
    leaf_weight: Weight
    roughness_weight: Weight
    grain_weight: Weight


@dataclass(frozen=True)
class ClassParameters:
    eigenvectors: Annotated[int, Between(2, 256)]
    refinement_steps: Annotated[int, Between(0, 12)]
    refined_up_to: Annotated[int, Between(0, 16)]
    starts: Annotated[int, Between(1, 100)]


@dataclass(frozen=True)
class MergeParameters:
    full_share: Annotated[float, Between(1e-6, 1)]
    least_area: Annotated[int, Between(1, 100_000_000)]
    least_width: Annotated[int, Between(1, 10_000)]
    rim: Annotated[float, Between(0, 100)]
    speck_share: Annotated[float, Between(1e-9, 1)]
    size_exponent: Fraction
    appearance_exponent: Fraction
    enclosure_exponent: Fraction
    half_cost: Annotated[float, Between(1e-6, 1e6)]
    steepness: Annotated[float, Between(0.1, 20)]


@dataclass(frozen=True)
class HierarchyParameters:
    scale: Scale | None
    eigenvectors: Annotated[int, Between(0, 128)]
    least_eigenvalue: Annotated[float, Between(1e-6, 1)]
    contact: Annotated[float, Between(1e-6, 1)]
    eigenvector_weight: Weight
    gradient_weight: Weight
    edge_weight: Weight
    surround: Annotated[float, Between(1, 50)]
    quiet: Annotated[float, Between(1e-4, 1)]
    mean_weight: Weight
    tone_weight: Weight
    hue_weight: Weight
    texture: TextureParameters | None
    merging: MergeParameters


@dataclass(frozen=True)
class AverageCutsParameters:
    reductions: Annotated[tuple[Annotated[int, Between(1, 16)], ...], Between(1, 4)]
    scales: Annotated[tuple[FilterScale, ...], Between(1, 6)]
    elongations: Annotated[tuple[Elongation, ...], Between(1, 4)]
    orientations: Annotated[int, Between(2, 32)]
    winning_edges: bool
    least_peak: Annotated[float, Between(1e-6, 1)]
    sensitivity: Annotated[float, Between(1e-4, 10)]
    grids: Annotated[tuple[Count, ...], Between(1, 6)]
    radius: Annotated[int, Between(1, 3)]
    neighbours: Annotated[int, Between(2, 49)]
    own_neighbour: bool
    criterion: Literal["average", "normalized"]
    tolerance: Annotated[float, Between(1e-5, 0.1)]
    seed: Annotated[int, Between(0, 2**32 - 1)]
    colour: bool
    chroma: Weight
    working_pixels: Annotated[int, Between(1000, MOST_PIXELS)]
    leaves: LeafParameters
    classes: ClassParameters | None
    hierarchy: HierarchyParameters | None

    def __post_init__(self) -> None:
        if (self.classes is None) == (self.hierarchy is None):
            raise ValueError("exactly one of 'classes' and 'hierarchy' must be null")
        if self.classes is not None and self.reductions != (1,):
            raise ValueError("'classes' labels single pixels, so 'reductions' must be [1]")
        available = (2 * self.radius + 1) ** 2 - (not self.own_neighbour)
        if self.neighbours > available:
            raise ValueError(f"'radius' {self.radius} allows at most {available} 'neighbours'")
