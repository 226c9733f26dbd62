"""The example engine with a parameter of every type, and ways to watch and upset a run."""

import os
import time
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Literal

import grey_bands
import numpy as np
from threadpoolctl import threadpool_info

from multiseg_cli.engines import Engine
from multiseg_cli.regions.segmentation import Segmentation
from multiseg_cli.schema import Between, Fraction, Weight


@dataclass(frozen=True)
class Texture:
    strength: Weight | Annotated[tuple[Weight, ...], Between(1, 4)]
    low: Fraction
    high: Fraction

    def __post_init__(self):
        if self.low > self.high:
            raise ValueError("low is above high")


@dataclass(frozen=True)
class Fitted:
    weights: Path


@dataclass(frozen=True)
class Parameters:
    bands: Annotated[int, Between(2, 256)]
    output: Literal["tree", "classes"]
    takes_edges: bool
    cue: Texture | Fitted | None
    crash_at_width: int
    megabytes_per_column: int


def segment(image, parameters):
    if log := os.environ.get("TRIAL_LOG"):
        with Path(log).open("a") as file:
            file.write(f"{os.getpid()}\n")
    ballast = np.ones((image.shape[1] * parameters.megabytes_per_column, 1 << 20), np.uint8)
    time.sleep(float(os.environ.get("TRIAL_PAUSE", "0")))
    del ballast
    if image.shape[1] == parameters.crash_at_width:
        raise ZeroDivisionError("a bug in the engine")
    if image.edges is not None:
        image = replace(image, channels=image.edges[None])
    tree = grey_bands.segment(image, parameters)
    facts = {}
    if os.environ.get("TRIAL_THREADS"):
        facts["threads"] = max(pool["num_threads"] for pool in threadpool_info())
    if parameters.output == "classes":
        return Segmentation(classes=tree.cut, facts=facts)
    return replace(tree, facts=facts)


def abilities(parameters):
    able = {"hierarchy": parameters.output == "tree", "edges": parameters.takes_edges}
    return {ability for ability in able if able[ability]}


ENGINE = Engine(Parameters, segment, abilities)
