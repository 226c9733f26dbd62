"""How a network is declared. The numba runner and the trainer both read this one form."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

from multiseg_cli.arrays import Floats
from multiseg_cli.kernels.lanes import LANES, aligned_empty

# The input is (RGB − INPUT_MEAN) / INPUT_DEVIATION, as backbones fitted on ImageNet expect.
INPUT_MEAN = (0.485, 0.456, 0.406)
INPUT_DEVIATION = (0.229, 0.224, 0.225)
GRID = 16  # Pictures are padded to multiples of this. A coarser map rounds its size up.
COARSEST_STRIDE = 32
# The last layer has half the size. Its channels are the boundary logits of a 2×2 block of pixels,
# the logit of a boundary nearby, and an embedding in which the pixels of one object lie close.
OUTPUTS = 16
NEARBY = 4
EMBEDDING = 5
CONTEXT_FACTOR = 4  # A network with context first runs on the picture shrunk by this.
BINOMIAL = (1 / 8, 3 / 8, 3 / 8, 1 / 8)
# The width and stride of each map of the backbones: SAM's four stages, then DINOv2's last layer.
BACKBONE_MAPS = ((96, 4), (192, 8), (384, 16), (768, 32), (384, 16))

Maps = Sequence[tuple[int, float]]  # The width and stride of each.


class Layer(NamedTuple):
    """Layer i makes map i + 1 from map ``source``, plus map ``added``. Map 0 is the input.

    "filter" is a convolution to ``width`` channels, "pool" a 3×3 maximum at stride 2, "shrink" a
    halving under the BINOMIAL weights, and "grow" a bilinear doubling. "context" is a 1×1 filter
    whose ``source`` is a map of the pass over the shrunken picture; in that pass itself, it only
    hands on ``added``. "borrow" is a 1×1 filter whose ``source`` is one of BACKBONE_MAPS.
    """

    kind: Literal["filter", "pool", "shrink", "grow", "context", "borrow"]
    source: int
    width: int
    size: int = 3
    stride: int = 1
    relu: bool = True
    added: int | None = None

    @property
    def padding(self) -> int:
        return (self.size - 1) // 2


@dataclass(frozen=True, eq=False)
class Network:
    """``filters[i]`` is (width, size·size·inputs + 1): rows, columns, channels, then the bias."""

    layers: tuple[Layer, ...]
    filters: dict[int, Floats]

    @property
    def context_source(self) -> int | None:
        """The map that the pass over the shrunken picture hands to the full one, if any."""
        return next((layer.source for layer in self.layers if layer.kind == "context"), None)

    @property
    def needs_backbones(self) -> bool:
        return any(layer.kind == "borrow" for layer in self.layers)

    @cached_property
    def strides(self) -> list[int]:
        """How many pixels wide an entry of each map is."""
        return [int(stride) for _, stride in check_layers(self.layers)]

    @cached_property
    def packed(self) -> dict[Hashable, Floats]:
        """Where the runner keeps the filters in the orders that its kernels read."""
        return {}


def filter_shapes(layers: tuple[Layer, ...]) -> dict[int, tuple[int, int]]:
    maps = check_layers(layers)
    return {
        index: (layer.width, layer.size**2 * _read_from(layer, maps)[layer.source][0] + 1)
        for index, layer in enumerate(layers)
        if layer.kind in ("filter", "context", "borrow")
    }


def _read_from(layer: Layer, maps: Maps) -> Maps:
    return BACKBONE_MAPS if layer.kind == "borrow" else maps


def check_layers(layers: tuple[Layer, ...]) -> Maps:
    """Raise ValueError unless the layers fit together, since the kernels check no bounds."""
    maps = [(len(INPUT_MEAN), 1.0)]
    for index, layer in enumerate(layers):
        earlier = range(1, len(maps))
        if layer.kind == "context":
            if not layer.added or layer.added not in earlier or layer.width != maps[layer.added][0]:
                raise ValueError(f"layer {index} does not fit the ones before it")
            maps.append(maps[layer.added])
            continue
        sources = _read_from(layer, maps)
        first = int(index > 0 and sources is maps)  # Only layer 0 reads the input.
        if layer.source not in range(first, len(sources)) or layer.added not in (*earlier, None):
            raise ValueError(f"layer {index} reads a map that it cannot")
        width, stride = sources[layer.source]
        made = layer.width, stride * (0.5 if layer.kind == "grow" else layer.stride)
        halves = index > 0 and (layer.width, layer.stride, layer.added) == (width, 2, None)
        fits = {
            "filter": layer.size in ((1, 3) if index else range(3, 8)) and layer.stride in (1, 2),
            "pool": halves,
            "shrink": halves,
            "grow": index > 0 and layer.width == width and layer.added is not None,
            "borrow": index > 0 and layer.size == layer.stride == 1,
        }.get(layer.kind, False)
        fits &= layer.width in range(LANES, 1025, LANES) and 2 <= made[1] <= COARSEST_STRIDE
        if not fits or (layer.added is not None and maps[layer.added] != made):
            raise ValueError(f"layer {index} does not fit the ones before it")
        maps.append(made)
    contexts = [(i, layer) for i, layer in enumerate(layers) if layer.kind == "context"]
    for index, layer in contexts:
        alone = len(contexts) == layer.size == layer.stride == 1 and 0 < layer.source < len(maps)
        if not alone or maps[layer.source][1] * CONTEXT_FACTOR != maps[index + 1][1]:
            raise ValueError(f"layer {index} cannot take its context from map {layer.source}")
    if maps[-1] != (OUTPUTS, 2):
        raise ValueError(f"the last layer must give {OUTPUTS} channels at half size")
    return maps


def pack(matrix: Floats) -> Floats:
    """(width, taps) to (width / 16, taps, 16), the order in which `filter_tile` reads weights."""
    blocks = matrix.reshape(-1, LANES, matrix.shape[1]).transpose(0, 2, 1)
    packed = aligned_empty(*blocks.shape)
    packed[...] = blocks
    return packed
