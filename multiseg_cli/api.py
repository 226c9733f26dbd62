"""Segment an array from Python."""

import dataclasses
import functools
import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from multiseg_cli.errors import InputError, UsageError
from multiseg_cli.files.read.boundary_maps import scale_boundary_map
from multiseg_cli.files.read.guesses import alpha_notes, as_frames, looks_like_alpha
from multiseg_cli.image import Image
from multiseg_cli.presets import Preset, load_preset, preset_names
from multiseg_cli.regions.segmentation import Segmentation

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

    More than 16 channels could be a width, so give them as (1, H, W, C). ``mask`` is (H, W) and
    non-zero on the pixels to segment; NaN pixels and a masked array's are left out too. ``edges``
    is another detector's (H, W) boundary map, scaled as for ``--edges``. ``overrides`` changes the
    preset by dotted key. ``value_range`` fixes the values that count as black and white. Three
    channels are RGB, and four are RGBA if the last looks like alpha; ``is_colour`` settles both.
    Each of the result's ``notes`` is also given as a warning.
    """
    if isinstance(preset, str) and not overrides and preset in _SHIPPED_NAMES:
        preset = _shipped_preset(preset)
    elif not isinstance(preset, Preset):
        preset = load_preset(preset, overrides)
    elif overrides:
        raise UsageError("a loaded preset takes no overrides; give them to load_preset")
    if value_range is not None and not -np.inf < value_range[0] < value_range[1] < np.inf:
        raise UsageError(f"value_range must be (low, high), not {value_range}")

    pixels = _one_frame(np.asarray(array))
    valid = np.ones(pixels.shape[:2], bool) if mask is None else np.asarray(mask) != 0
    if valid.shape != pixels.shape[:2]:
        raise InputError(f"the mask is {valid.shape}, the image {pixels.shape[:2]}")
    if isinstance(array, np.ma.MaskedArray):
        valid &= ~_one_frame(np.ma.getmaskarray(array)).any(axis=2)
    notes: tuple[str, ...] = ()
    if pixels.shape[2] == 4 and pixels.dtype.kind in "buif":
        is_guessed = is_colour is None and looks_like_alpha(pixels[..., 3], is_marked=False)
        if is_colour or is_guessed:
            pixels, opaque = pixels[..., :3], pixels[..., 3] != 0
            valid &= opaque
            notes = alpha_notes(opaque, 4, "is_colour=False") if is_guessed else ()

    strength = None if edges is None else scale_boundary_map(np.asarray(edges))
    segmentation = preset.segment(
        Image.from_array(
            pixels, valid=valid, is_colour=is_colour, value_range=value_range, edges=strength
        )
    )
    notes += segmentation.notes
    for note in notes:
        warnings.warn(note, stacklevel=2)
    return dataclasses.replace(segmentation, notes=notes)


def _one_frame(array: NDArray[Any]) -> NDArray[Any]:
    frames = as_frames(array)
    if len(frames) != 1:
        raise InputError(f"an array of shape {array.shape} is {len(frames)} frames; give one")
    return frames[0]
