"""Segment an array from Python."""

import functools
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from multiseg_cli.arrays import Floats
from multiseg_cli.errors import InputError, UsageError
from multiseg_cli.image import Image
from multiseg_cli.presets import Preset, load_preset, preset_names
from multiseg_cli.regions.segmentation import Segmentation

# A first axis this short, before two longer ones, is a list of channels.
MOST_LEADING_CHANNELS = 4

_SHIPPED_NAMES = frozenset(preset_names())
_shipped_preset = functools.cache(load_preset)  # Unlike a user's file, it cannot change.


def segment(
    array: ArrayLike,
    preset: str | Path | Preset = "swa",
    *,
    mask: ArrayLike | None = None,
    edges: ArrayLike | None = None,
    overrides: Mapping[str, Any] | None = None,
    value_range: tuple[float, float] | None = None,
    is_colour: bool | None = None,
) -> Segmentation:
    """Segment (H, W) or (H, W, C) values of any depth. ``.cut(k=10)`` then gives the labels.

    ``mask`` is (H, W) and non-zero on the pixels to segment; NaN pixels and a masked array's are
    left out too. ``edges`` is another detector's (H, W) boundary map, in [0, 1] or in unsigned
    integers. ``overrides`` changes the preset by dotted key. ``value_range`` fixes the values that
    count as black and white. Three channels are RGB, and four are RGBA if the last looks like
    alpha; ``is_colour`` settles both.
    """
    if isinstance(preset, str) and not overrides and preset in _SHIPPED_NAMES:
        preset = _shipped_preset(preset)
    elif not isinstance(preset, Preset):
        preset = load_preset(preset, overrides)
    elif overrides:
        raise UsageError("a loaded preset takes no overrides; give them to load_preset")
    if value_range is not None and not -np.inf < value_range[0] < value_range[1] < np.inf:
        raise UsageError(f"value_range must be (low, high), not {value_range}")

    pixels = np.asarray(array)
    valid = None if mask is None else np.asarray(mask) != 0
    if valid is not None and valid.shape != pixels.shape[:2]:
        raise InputError(f"the mask is {valid.shape}, the image {pixels.shape[:2]}")
    if pixels.ndim == 3 and len(pixels) <= MOST_LEADING_CHANNELS < min(pixels.shape[1:]):
        raise InputError(f"{pixels.shape} has its channels first; use np.moveaxis(array, 0, -1)")
    holes = []
    if isinstance(array, np.ma.MaskedArray):
        holes.append(np.atleast_3d(np.ma.getmaskarray(array)).any(axis=2))
    has_fourth = pixels.shape[2:] == (4,) and pixels.dtype.kind in "buif"
    if has_fourth and (_is_alpha(pixels[..., 3]) if is_colour is None else is_colour):
        holes.append(pixels[..., 3] == 0)
        pixels = pixels[..., :3]
    for hole in holes:
        valid = ~hole if valid is None else valid & ~hole

    strength = None if edges is None else _boundary_strength(np.asarray(edges))
    return preset.segment(
        Image.from_array(
            pixels, valid=valid, is_colour=is_colour, value_range=value_range, edges=strength
        )
    )


def _is_alpha(band: NDArray[Any]) -> bool:
    """Alpha is mostly clear or fully opaque, and a measured band is mostly in between."""
    opaque = band == (np.iinfo(band.dtype).max if band.dtype.kind == "u" else 1)
    return bool(opaque.any() and np.count_nonzero(opaque | (band == 0)) > band.size / 2)


def _boundary_strength(edges: NDArray[Any]) -> Floats:
    full_scale = np.iinfo(edges.dtype).max if edges.dtype.kind == "u" else 1
    strength = np.divide(edges, full_scale, dtype=np.float32, order="C")
    if not np.all((strength >= 0) & (strength <= 1)):
        raise InputError("the boundary map must lie in [0, 1]")
    return strength
