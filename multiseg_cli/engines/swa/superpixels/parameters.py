"""The `superpixels` section of a preset. `configs/swa-superpixels.yaml` explains each number."""

from dataclasses import dataclass
from typing import Annotated

from multiseg_cli.schema import Between, Weight


@dataclass(frozen=True)
class Superpixels:
    compactness: Annotated[float, Between(0, 10)]
    colour: Weight
    edge: Weight
    smallest: Annotated[float, Between(0, 0.4)]
    largest: Annotated[float, Between(2, 1000)]
