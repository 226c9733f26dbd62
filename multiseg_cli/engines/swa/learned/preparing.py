"""What must be at hand before a batch begins."""

from multiseg_cli.engines.swa.learned.backbone_files import find_backbones
from multiseg_cli.engines.swa.learned.weights import load_weights
from multiseg_cli.engines.swa.parameters import SwaParameters


def prepare(parameters: SwaParameters) -> None:
    if parameters.fitted and load_weights(parameters.fitted.weights).network.needs_backbones:
        find_backbones()
        from multiseg_cli.engines.swa.learned.backbones import load_backbones

        load_backbones()
