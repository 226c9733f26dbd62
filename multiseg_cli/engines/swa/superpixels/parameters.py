"""The `superpixels` section of a preset. `configs/swa-superpixels.yaml` explains each number."""

from dataclasses import dataclass

from multiseg_cli.schema import Weight


@dataclass(frozen=True)
class Superpixels:
    compactness: Weight
