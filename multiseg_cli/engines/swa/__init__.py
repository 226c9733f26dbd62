"""Segmentation by weighted aggregation (Sharon, Brandt and Basri, 2001)."""

from multiseg_cli.engines import Engine
from multiseg_cli.engines.swa.flow import segment
from multiseg_cli.engines.swa.inert import why_inert
from multiseg_cli.engines.swa.parameters import SwaParameters

ENGINE = Engine(
    SwaParameters, segment, lambda _: {"hierarchy", "levels", "salient", "edges"}, why_inert
)
