"""Top-down sharpening inside the loop (section 4.1)."""

from dataclasses import replace

import numpy as np

from multiseg_cli.engines.swa.descent import descend, strongest
from multiseg_cli.engines.swa.level import Level
from multiseg_cli.engines.swa.parameters import Sharpening


def sharpen(levels: list[Level], sharpening: Sharpening) -> Level:
    """The level ``depth`` under the top, with the couplings inside each top aggregate doubled."""
    top = len(levels) - 1
    lower = levels[top - sharpening.depth]
    owner, state = strongest(descend(levels, top, top - sharpening.depth, sharpening))
    owner[state < 1] = -1
    ends = owner[lower.graph.columns]
    inside = (ends >= 0) & (ends == owner.repeat(np.diff(lower.graph.starts)))
    weights = lower.graph.values * np.where(inside, np.float32(sharpening.gain), np.float32(1))
    return replace(lower, graph=lower.graph._replace(values=weights))
