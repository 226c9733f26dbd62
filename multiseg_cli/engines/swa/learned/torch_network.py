"""A declared network as a PyTorch module, for fitting and for `swa-max`."""

from collections.abc import Sequence

import torch
from torch.nn import functional

from multiseg_cli.engines.swa.learned.layers import (
    BINOMIAL,
    INPUT_DEVIATION,
    INPUT_MEAN,
    Layer,
    Network,
)

BORROWED_DROPOUT = 0.15  # Of whole channels, while fitting: a head has few photos to learn from.


def has_half_precision() -> bool:
    """Emulated, it is slower than float32."""
    return torch.cpu.get_capabilities().get("avx512_bf16", False)


def standardised(rgb: torch.Tensor) -> torch.Tensor:
    mean, deviation = (rgb.new_tensor(v).view(3, 1, 1) for v in (INPUT_MEAN, INPUT_DEVIATION))
    return ((rgb - mean) / deviation).contiguous(memory_format=torch.channels_last)


class TorchNetwork(torch.nn.Module):
    """Each filter is a fixed gain times taps of unit size, so one learning rate suits them all."""

    def __init__(self, network: Network, *, half_precision: bool = False) -> None:
        super().__init__()
        self.half_precision = half_precision
        self.layers, self.context_source = network.layers, network.context_source
        self.taps, self.biases = torch.nn.ParameterDict(), torch.nn.ParameterDict()
        for index, matrix in network.filters.items():
            taps, bias = torch.tensor(matrix[:, :-1]), torch.tensor(matrix[:, -1])
            gain = taps.square().mean(1, keepdim=True).sqrt().clamp(min=1e-4)
            self.register_buffer(f"gain{index}", gain, persistent=False)
            self.taps[str(index)] = torch.nn.Parameter(taps / gain)
            self.biases[str(index)] = torch.nn.Parameter(bias)

    def forward(
        self,
        rgb: torch.Tensor,
        context: torch.Tensor | None = None,
        borrowed: Sequence[torch.Tensor] = (),
    ) -> list[torch.Tensor]:
        """(N, 3, H, W) in [0, 1] to every map; the last is (N, 16, H/2, W/2)."""
        maps = [standardised(rgb)]
        with torch.autocast("cpu", torch.bfloat16, enabled=self.half_precision):
            for index, layer in enumerate(self.layers):
                added = None if layer.added is None else maps[layer.added]
                if layer.kind == "borrow":
                    source = functional.dropout2d(
                        borrowed[layer.source], BORROWED_DROPOUT, self.training
                    )
                else:
                    source = context if layer.kind == "context" else maps[layer.source]
                maps.append(added if source is None else self._apply_layer(index, source, added))
        return maps

    def _apply_layer(
        self, index: int, source: torch.Tensor, added: torch.Tensor | None
    ) -> torch.Tensor:
        layer: Layer = self.layers[index]
        if layer.kind == "pool":
            return functional.max_pool2d(source, 3, 2, 1)
        if layer.kind == "shrink":
            if any(odd := [side % 2 for side in source.shape[2:]]):
                source = functional.pad(source, (0, odd[1], 0, odd[0]))
            # As a full filter, since the gradient of a grouped one is six times as slow on a CPU.
            line, alone = source.new_tensor(BINOMIAL), torch.eye(layer.width).to(source)
            taps = torch.outer(line, line)[:, :, None] * alone[:, None, None]
            return functional.conv2d(source, taps.permute(0, 3, 1, 2), None, 2, 1)
        if layer.kind == "grow":
            assert added is not None
            grown = functional.interpolate(source, scale_factor=2, mode="bilinear")
            if grown.shape != added.shape:
                grown = grown[..., : added.shape[2], : added.shape[3]]
            return grown + added
        taps = self._filters(index).view(layer.width, layer.size, layer.size, -1)
        result = functional.conv2d(
            source, taps.permute(0, 3, 1, 2), self.biases[str(index)], layer.stride, layer.padding
        )
        result = result if added is None else result.add_(added)
        return result.relu_() if layer.relu else result

    def _filters(self, index: int) -> torch.Tensor:
        return self.taps[str(index)] * self.get_buffer(f"gain{index}")

    def export(self) -> Network:
        filters = {
            int(name): torch.column_stack([self._filters(int(name)), bias])
            for name, bias in self.biases.items()
        }
        return Network(self.layers, {i: matrix.detach().numpy() for i, matrix in filters.items()})
