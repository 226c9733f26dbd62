"""The fitted weights and their file: plain arrays in an .npz, with a format version."""

import functools
import json
import zipfile
import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from multiseg_cli.arrays import Floats
from multiseg_cli.engines.swa.learned.features import FEATURES as EDGE_FEATURES
from multiseg_cli.engines.swa.learned.layers import Layer, Network, check_layers, filter_shapes
from multiseg_cli.engines.swa.learned.objects.features import BORDER_FEATURES
from multiseg_cli.engines.swa.learned.objects.judging import OBJECT_FEATURES
from multiseg_cli.engines.swa.learned.scorer import Scorer, scorer_shapes, scorers_of
from multiseg_cli.errors import UsageError

# Format 1 lacks the judge, and so is an edge network. 1 and 2 have fewer kinds of layer, and one
# merger.
FORMAT = 3
STEPS = 511  # Each filter's taps are stored as this many steps either side of zero.
MOST_BYTES = 1 << 28


@dataclass(frozen=True, eq=False)
class Weights:
    """``fitted_on`` holds the SHA-256 of each image file that the weights have seen.

    With a ``judge``, the network is an object network, and otherwise an edge network, whose
    ``merger`` may hold the matrices of several mergers in a row.
    """

    network: Network
    merger: tuple[Floats, ...]
    fitted_on: tuple[str, ...]
    judge: tuple[Floats, ...] = ()

    @functools.cached_property
    def scorers(self) -> list[Scorer]:
        return scorers_of(self.merger)

    @property
    def scorer(self) -> Scorer:
        """An object network has just one."""
        return self.scorers[0]


def write_weights(file: IO[bytes], weights: Weights) -> None:
    matrices = list(weights.network.filters.values())
    units = [np.abs(matrix[:, :-1]).max(axis=1) / STEPS + np.float32(1e-20) for matrix in matrices]
    taps = [
        np.rint(m[:, :-1] / unit[:, None]).ravel() for m, unit in zip(matrices, units, strict=True)
    ]
    np.savez_compressed(
        file,
        format=FORMAT,
        layers=json.dumps([layer._asdict() for layer in weights.network.layers]),
        taps=np.concatenate(taps).astype(np.int16),
        units=np.concatenate(units),
        biases=np.concatenate([matrix[:, -1] for matrix in matrices]),
        merger=np.concatenate([matrix.ravel() for matrix in weights.merger]),
        judge=np.concatenate([np.empty(0, np.float32), *map(np.ravel, weights.judge)]),
        fitted_on=np.array(weights.fitted_on, str),
    )


def load_weights(path: Path) -> Weights:
    try:
        status = path.stat()
        return _load(path, status.st_mtime_ns, status.st_size)
    except (
        OSError,
        EOFError,
        KeyError,
        TypeError,
        ValueError,
        zipfile.BadZipFile,
        zlib.error,
    ) as error:
        raise UsageError(f"{path}: cannot use these weights: {error}") from error


@functools.lru_cache(maxsize=4)
def _load(path: Path, *_version: int) -> Weights:
    with zipfile.ZipFile(path) as archive:
        if sum(member.file_size for member in archive.infolist()) > MOST_BYTES:
            raise ValueError(f"they unpack to more than {MOST_BYTES >> 20} MB")
    with np.load(path) as file:
        if file["format"] not in range(1, FORMAT + 1):
            raise ValueError(f"format {file['format']} is not 1 to {FORMAT}; upgrade multiseg")
        layers = tuple(Layer(**fields) for fields in json.loads(str(file["layers"])))
        check_layers(layers)
        shapes = filter_shapes(layers)
        taps = _split(file["taps"], [(width, size - 1) for width, size in shapes.values()])
        columns = [(width, 1) for width, _ in shapes.values()]
        parts = zip(
            taps, _split(file["units"], columns), _split(file["biases"], columns), strict=True
        )
        matrices = [np.hstack([steps * unit, bias]) for steps, unit, bias in parts]
        network = Network(layers, dict(zip(shapes, matrices, strict=True)))
        seen = tuple(file["fitted_on"].tolist())
        if not len(file.get("judge", ())):
            member = scorer_shapes(EDGE_FEATURES)
            count = max(file["merger"].size // int(np.prod(member, axis=1).sum()), 1)
            return Weights(network, _split(file["merger"], member * count), seen)
        merger = _split(file["merger"], scorer_shapes(BORDER_FEATURES))
        return Weights(network, merger, seen, _split(file["judge"], scorer_shapes(OBJECT_FEATURES)))


def _split(values: NDArray[Any], shapes: list[tuple[int, int]]) -> tuple[Floats, ...]:
    if not np.isfinite(values).all():
        raise ValueError("some are not finite")
    parts = np.split(values.astype(np.float32), np.cumsum(np.prod(shapes, axis=1))[:-1])
    return tuple(part.reshape(shape) for part, shape in zip(parts, shapes, strict=True))
