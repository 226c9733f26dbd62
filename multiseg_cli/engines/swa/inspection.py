"""What the `pyramid`, `levels` and `salient` outputs hold."""

import numpy as np

from multiseg_cli.engines.swa.descent import owners
from multiseg_cli.engines.swa.level import Level, Pyramid
from multiseg_cli.engines.swa.parameters import SwaParameters
from multiseg_cli.engines.swa.saliency import salient_segments
from multiseg_cli.image import Image
from multiseg_cli.image.resample import stretch
from multiseg_cli.regions.segmentation import Levels, NamedArrays, SalientSegment

COARSE_NODES = 500  # A dump keeps the levels with at most this many aggregates.


def summarise(pyramid: Pyramid, parameters: SwaParameters) -> NamedArrays:
    """The coarse levels' aggregates, end to end; `level_sizes` covers every level."""
    tables = [
        _aggregates(level, parameters) for level in pyramid.levels if len(level) <= COARSE_NODES
    ]
    sizes = np.array([len(level) for level in pyramid.levels], np.int32)
    numbers = np.flatnonzero(sizes <= COARSE_NODES).astype(np.int32)
    summary: NamedArrays = {"level_sizes": sizes, "level": numbers.repeat(sizes[numbers])}
    for name in tables[0] if tables else ():
        summary[name] = np.concatenate([table[name] for table in tables])
    return summary


def describe_levels(pyramid: Pyramid, parameters: SwaParameters) -> Levels:
    arrays: NamedArrays = {"nodes": pyramid.nodes}
    pictures: NamedArrays = {}
    for number, level in enumerate(pyramid.levels):
        parts = _aggregates(level, parameters)
        parts |= {"internal": level.internal, "variances": level.measurements.variances}
        if level.measurements.orientations is not None:
            parts["orientations"] = level.measurements.orientations
        for name, matrix in (("graph", level.graph), ("p", level.interpolation))[: number + 1]:
            for part, array in zip(("indptr", "indices", "data"), matrix, strict=True):
                parts[f"{name}_{part}"] = array
        arrays |= {f"level{number}_{name}": array for name, array in parts.items()}
        owner = owners(pyramid.levels, number, 0, parameters.sharpening)
        pictures[f"level {number}: {len(level):,}"] = np.append(0, owner + 1)[pyramid.nodes]
    return Levels(arrays, pictures)


def list_salient(pyramid: Pyramid, image: Image, parameters: SwaParameters) -> list[SalientSegment]:
    return [
        SalientSegment(stretch(mask, image.shape) & image.valid, gamma, level)
        for mask, gamma, level in salient_segments(pyramid, parameters)
    ]


def _aggregates(level: Level, parameters: SwaParameters) -> NamedArrays:
    return {
        "volume": level.measurements.volume,
        "mean": level.measurements.mean,
        "gamma": level.gamma(parameters.saliency.exponent),
    }
