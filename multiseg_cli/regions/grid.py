"""One layout for pictures and volumes, so that a kernel serves both."""

from typing import Any

from numpy.typing import NDArray


def as_slices(array: NDArray[Any]) -> NDArray[Any]:
    """View (H, W) as (1, H, W), and leave (Z, H, W) as it is."""
    return array[None] if array.ndim == 2 else array
