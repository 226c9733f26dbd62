"""Bring another detector's boundary map to [0, 1], for the command, Python and the evaluator."""

from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from multiseg_cli.errors import InputError

# A boundary map whose median is above this was drawn dark on bright.
BRIGHT_BACKGROUND = 0.75


def scale_boundary_map(
    values: NDArray[Any], name: str = "the boundary map", dtype: DTypeLike = np.float32
) -> NDArray[Any]:
    """Integers run to 1, 255 or 65,535, the least that holds them; floats to 1 or their maximum."""
    if values.dtype.kind not in "buif" or values.size == 0:
        raise InputError(f"{name} must hold numbers, not {values.dtype} {values.shape}")
    strength = np.nan_to_num(values.astype(dtype, order="C"), copy=False, posinf=0, neginf=0)
    if strength.min() < 0:
        raise InputError(f"{name} has negative values; it must run from 0 up")
    brightest = float(strength.max())
    tops = (1,) if values.dtype.kind == "f" else (1, 255, 65535)
    strength /= next((top for top in tops if top >= brightest), brightest)
    if np.count_nonzero(strength > BRIGHT_BACKGROUND) > strength.size / 2:
        raise InputError(f"{name} is mostly bright; draw boundaries on black")
    return strength
