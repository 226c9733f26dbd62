"""What is special about a z-stack: objects are found in the volume, not joined from slices."""

from typing import TYPE_CHECKING

from multiseg_cli.engines import Change
from multiseg_cli.engines.swa.flow import choose_source
from multiseg_cli.engines.swa.inert import why_inert
from multiseg_cli.engines.swa.learned.objects.source import OBJECTS
from multiseg_cli.engines.swa.parameters import SwaParameters
from multiseg_cli.regions.segmentation import Segmentation

if TYPE_CHECKING:
    from multiseg_cli.image.stack import Stack

READ_BY_SOLIDS = ("fitted.weights", "fitted.diameter", "fitted.scale", "fitted.views")


def segment_stack(stack: "Stack", parameters: SwaParameters) -> Segmentation | None:
    if parameters.fitted is None or choose_source(stack.strip, parameters) is not OBJECTS:
        return None
    from multiseg_cli.engines.swa.learned.objects.solids import find_solids

    return find_solids(stack, parameters.fitted)


def why_inert_anywhere(change: Change[SwaParameters]) -> str | None:
    hierarchy = change.result.hierarchy
    if hierarchy is None or hierarchy.leaves.ndim == 2:
        return why_inert(change)
    if change.key == "fitted" or change.is_under(*READ_BY_SOLIDS):
        return None
    return f"on objects in a volume, which depend only on {', '.join(READ_BY_SOLIDS)}"
