"""A declared network as a PyTorch module."""

import torch
from torch.nn import functional

from multiseg_cli.engines.swa.learned.layers import INPUT_DEVIATION, INPUT_MEAN, Network


class TorchNetwork(torch.nn.Module):
    """Each filter is a fixed gain times taps of unit size, so one learning rate suits them all."""

    def __init__(self, network: Network, *, half_precision: bool = False) -> None:
        super().__init__()
        self.half_precision = half_precision
        self.layers, self.context_source = network.layers, network.context_source
        self.taps, self.biases = torch.nn.ParameterDict(), torch.nn.ParameterDict()
        self.gains = {}
        for index, matrix in network.filters.items():
            taps, bias = torch.tensor(matrix[:, :-1]), torch.tensor(matrix[:, -1])
            gain = taps.square().mean(1, keepdim=True).sqrt().clamp(min=1e-4)
            self.gains[str(index)] = gain
            self.taps[str(index)] = torch.nn.Parameter(taps / gain)
            self.biases[str(index)] = torch.nn.Parameter(bias)

    def forward(self, rgb: torch.Tensor, context: torch.Tensor | None = None) -> list[torch.Tensor]:
        """(N, 3, H, W) in [0, 1] to every map; the last is (N, 16, H/2, W/2)."""
        with torch.autocast("cpu", torch.bfloat16, enabled=self.half_precision):
            return self._maps(rgb, context)

    def _maps(self, rgb: torch.Tensor, context: torch.Tensor | None) -> list[torch.Tensor]:
        mean, deviation = (torch.tensor(v).view(3, 1, 1) for v in (INPUT_MEAN, INPUT_DEVIATION))
        maps = [((rgb - mean) / deviation).contiguous(memory_format=torch.channels_last)]
        for index, layer in enumerate(self.layers):
            result = context if layer.kind == "context" else maps[layer.source]
            if result is None:
                assert layer.added is not None
                maps.append(maps[layer.added])
                continue
            if layer.kind == "pool":
                result = functional.max_pool2d(result, 3, 2, 1)
            elif layer.kind == "grow":
                result = functional.interpolate(result, scale_factor=2, mode="bilinear")
            else:
                taps = self.taps[str(index)] * self.gains[str(index)]
                taps = taps.view(layer.width, layer.size, layer.size, -1).permute(0, 3, 1, 2)
                bias = self.biases[str(index)]
                result = functional.conv2d(result, taps, bias, layer.stride, layer.padding)
            if layer.added is not None:
                result = result.add_(maps[layer.added])
            maps.append(result.relu_() if str(index) in self.taps and layer.relu else result)
        return maps

    def export(self) -> Network:
        filters = {
            int(name): torch.column_stack([taps * self.gains[name], self.biases[name]])
            for name, taps in self.taps.items()
        }
        return Network(self.layers, {i: matrix.detach().numpy() for i, matrix in filters.items()})
