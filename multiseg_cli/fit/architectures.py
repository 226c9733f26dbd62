"""The shapes of the networks, and their starting weights."""

from pathlib import Path
from typing import Any

import numpy as np

from multiseg_cli.arrays import Floats
from multiseg_cli.engines.swa.learned.layers import OUTPUTS, Layer, Network, filter_shapes
from multiseg_cli.errors import UsageError

BATCH_NORM_EPSILON = 1e-5


class _Builder:
    """Each method appends a layer and returns the number of its map."""

    def __init__(self) -> None:
        self.layers: list[Layer] = []

    def _append(self, layer: Layer) -> int:
        self.layers.append(layer)
        return len(self.layers)

    def filter(self, source: int, width: int, **options: Any) -> int:
        return self._append(Layer("filter", source, width, **options))

    def residual(self, source: int) -> int:
        width = self.layers[source - 1].width
        return self.filter(self.filter(source, width), width, added=source)

    def pool(self, source: int) -> int:
        return self._append(Layer("pool", source, self.layers[source - 1].width, stride=2))

    def shrink(self, source: int) -> int:
        return self._append(Layer("shrink", source, self.layers[source - 1].width, stride=2))

    def borrow(self, source: int, width: int, **options: Any) -> int:
        return self._append(Layer("borrow", source, width, size=1, **options))

    def grow(self, source: int, added: int) -> int:
        return self._append(Layer("grow", source, self.layers[source - 1].width, added=added))


def small_network(seed: int) -> Network:
    """An encoder from 1/2 to 1/32 size and a decoder with added skips, with random weights.

    It halves by smoothing, not by strides, so that it matters little where the grid falls.
    """
    net = _Builder()
    half = net.filter(net.filter(0, 16, size=4, stride=2), 16)
    quarter = net.filter(net.filter(net.shrink(half), 32), 32)
    eighth = net.filter(net.filter(net.shrink(quarter), 48), 48)
    sixteenth = net.residual(net.filter(net.shrink(eighth), 64))
    top = net.residual(net.shrink(sixteenth))
    for skip, width in ((sixteenth, 48), (eighth, 32), (quarter, 16)):
        top = net.filter(net.grow(top, skip), width)
    net.filter(net.grow(top, half), OUTPUTS, relu=False)
    return _with_random_filters(tuple(net.layers), seed)


def head_network(seed: int) -> Network:
    """A decoder on the frozen backbones' maps, with a look of its own at the pixels."""
    net = _Builder()
    half = net.filter(net.filter(0, 16, size=4, stride=2), 16)
    top = net.borrow(2, 64, relu=False, added=net.borrow(4, 64, relu=False))
    top = net.residual(net.grow(net.borrow(3, 64), top))
    top = net.filter(net.filter(net.grow(top, net.borrow(1, 64)), 64), 48)
    top = net.filter(net.filter(net.grow(top, net.borrow(0, 48)), 32), 16)
    net.filter(net.filter(net.grow(top, half), 16), OUTPUTS, relu=False)
    return _with_random_filters(tuple(net.layers), seed)


def object_network(seed: int) -> Network:
    """A residual encoder and decoder, whose top also reads the decoder of its own wider view."""
    net = _Builder()
    half = net.filter(0, 32, size=6, stride=2)
    quarter = net.residual(net.filter(half, 48, stride=2))
    eighth = net.residual(net.filter(quarter, 80, stride=2))
    before_context = net.filter(eighth, 128, stride=2)
    top = net.filter(before_context, 128, size=1, relu=False, added=before_context)
    top = net.filter(net.residual(net.residual(top)), 80, size=1, relu=False)
    for skip, width in ((eighth, 48), (quarter, 32)):
        top = net.filter(net.grow(top, skip), width)
    net.layers[before_context] = net.layers[before_context]._replace(kind="context", source=top)
    net.filter(net.filter(net.grow(top, half), 16), OUTPUTS, relu=False)
    network = _with_random_filters(tuple(net.layers), seed)
    for index, matrix in network.filters.items():
        if network.layers[index].added is not None:  # Or the sums would grow with each block.
            matrix *= 0.5
    return network


def resnet_network(backbone: Path, seed: int) -> tuple[Network, set[int]]:
    """A ResNet-18 less its last block, under a random decoder, and the numbers of their layers."""
    net = _Builder()
    top = net.filter(0, 64, size=7, stride=2)
    names, stages = {top: ("conv1", "bn1")}, [top]
    top = net.pool(top)
    for stage, width in enumerate((64, 128, 256, 512), 1):
        for block in range(2 if stage < 4 else 1):
            name, stride = f"layer{stage}.{block}", 2 if stage > 1 and block == 0 else 1
            inner = net.filter(top, width, stride=stride)
            if stride > 1:
                top = net.filter(top, width, size=1, stride=stride, relu=False)
                names[top] = f"{name}.downsample.0", f"{name}.downsample.1"
            top = net.filter(inner, width, added=top)
            names[inner] = f"{name}.conv1", f"{name}.bn1"
            names[top] = f"{name}.conv2", f"{name}.bn2"
        stages.append(top)
    top = net.residual(net.filter(stages.pop(), 96, size=1))
    for width, next_width in ((96, 64), (64, 48), (48, 32), (32, 16)):
        skip = net.filter(stages.pop(), width, size=1)
        top = net.filter(net.grow(top, skip), next_width)
    net.filter(top, OUTPUTS, relu=False)
    network = _with_random_filters(tuple(net.layers), seed)
    _borrow_filters(network, backbone, {number - 1: pair for number, pair in names.items()})
    return network, {number - 1 for number in names}


def _with_random_filters(layers: tuple[Layer, ...], seed: int) -> Network:
    rng = np.random.default_rng(seed)
    filters: dict[int, Floats] = {}
    for index, (width, taps) in filter_shapes(layers).items():
        gain = 0.2 if index == len(layers) - 1 else 1.2
        filters[index] = rng.normal(0, gain / np.sqrt(taps), (width, taps)).astype(np.float32)
        filters[index][:, -1] = 0
    return Network(layers, filters)


def _borrow_filters(network: Network, backbone: Path, names: dict[int, tuple[str, str]]) -> None:
    """Copy each convolution with its batch norm folded in."""
    from safetensors import SafetensorError
    from safetensors.numpy import load_file

    try:
        tensors = load_file(backbone)
        for index, (convolution, norm) in names.items():
            gain = tensors[f"{norm}.weight"] / np.sqrt(
                tensors[f"{norm}.running_var"] + BATCH_NORM_EPSILON
            )
            taps = tensors[f"{convolution}.weight"].transpose(0, 2, 3, 1).reshape(len(gain), -1)
            bias = tensors[f"{norm}.bias"] - gain * tensors[f"{norm}.running_mean"]
            network.filters[index][...] = np.column_stack([taps * gain[:, None], bias])
    except (OSError, KeyError, ValueError, SafetensorError) as error:
        raise UsageError(f"{backbone}: not a ResNet-18 in safetensors form ({error})") from error
