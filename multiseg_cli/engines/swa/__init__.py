"""Segmentation by weighted aggregation (Sharon, Brandt and Basri, 2001)."""

from multiseg_cli.engines import Engine
from multiseg_cli.engines.swa.flow import segment, segment_windows, takes_windows
from multiseg_cli.engines.swa.learned.preparing import prepare
from multiseg_cli.engines.swa.parameters import SwaParameters, zoomed
from multiseg_cli.engines.swa.stacks import segment_stack, why_inert_anywhere

ENGINE = Engine(
    SwaParameters,
    segment,
    lambda _: {"hierarchy", "levels", "salient", "edges"},
    why_inert_anywhere,
    segment_stack,
    prepare,
    takes_windows=takes_windows,
    segment_windows=segment_windows,
    zoomed=zoomed,
)
