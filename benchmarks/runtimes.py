"""The edge networks in our kernels and in onnxruntime. It needs torch, onnx and onnxruntime."""

import subprocess
import sys
import tempfile
import timeit
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import onnxruntime
import torch
from common import heading, row

from multiseg_cli.engines.swa.learned.response import MIRRORING
from multiseg_cli.engines.swa.learned.running import run_network
from multiseg_cli.engines.swa.learned.torch_network import TorchNetwork
from multiseg_cli.engines.swa.learned.weights import load_weights
from multiseg_cli.presets import load_preset

SHAPE = 3, 336, 496  # A Berkeley photo, padded
# Each prints the time to its first result, in a process that has already loaded what the rest of
# multiseg needs anyway.
PRELUDE = f"""
import sys, time, pathlib, numpy, multiseg_cli.engines.swa
from multiseg_cli.cues.gradients import gradient_magnitude
planes = numpy.zeros({SHAPE}, numpy.float32)
gradient_magnitude(planes)
start = time.perf_counter()
"""
OUR_START = """
from multiseg_cli.engines.swa.learned import response, running, weights
network = weights.load_weights(pathlib.Path(sys.argv[1])).network
running.run_network(network, planes, response.MIRRORING, 1)
"""
THEIR_START = """
import onnxruntime
options = onnxruntime.SessionOptions()
options.intra_op_num_threads = 1
onnxruntime.InferenceSession(sys.argv[1], options).run(None, {"rgb": planes[None]})
"""


class LastMap(TorchNetwork):
    def forward(self, rgb: torch.Tensor) -> torch.Tensor:  # type: ignore[override]
        return super().forward(rgb)[-1]


def first_ms(program: str, file: Path) -> str:
    command = [
        sys.executable,
        "-c",
        f"{PRELUDE}{program}print(time.perf_counter() - start)",
        str(file),
    ]
    return f"{1000 * min(float(subprocess.check_output(command)) for _ in range(3)):.0f}"


def warm_ms(run: Callable[[], object]) -> str:
    return f"{1000 * min(timeit.repeat(run, number=1, repeat=20)):.1f}"


def main() -> None:
    planes = np.random.default_rng(0).random(SHAPE, np.float32)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    heading("ms a view", "Ours, warm", "onnxruntime, warm", "Ours, first", "onnxruntime, first")
    for name in ("swa", "swa-best"):
        path = load_preset(name).parameters.fitted.weights
        network = load_weights(path).network
        with tempfile.TemporaryDirectory() as folder:
            model, example = Path(folder, "network.onnx"), torch.from_numpy(planes[None])
            torch.onnx.export(LastMap(network), example, model, input_names=["rgb"], dynamo=False)
            session = onnxruntime.InferenceSession(model, options)
            ours = partial(run_network, network, planes, MIRRORING, 1)
            theirs = partial(session.run, None, {"rgb": planes[None]})
            np.testing.assert_allclose(theirs()[0][0].transpose(1, 2, 0), ours(), atol=0.01)
            firsts = first_ms(OUR_START, path), first_ms(THEIR_START, model)
            row(f"`{name}`", warm_ms(ours), warm_ms(theirs), *firsts)


if __name__ == "__main__":
    main()
