"""Segment an array from Python."""

import dataclasses
import functools
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from multiseg_cli.arrays import Mask
from multiseg_cli.errors import InputError, UsageError
from multiseg_cli.files.read.boundary_maps import scale_boundary_map
from multiseg_cli.files.read.guesses import (
    MOST_COLOUR_CHANNELS,
    MOST_UNNAMED_CHANNELS,
    alpha_notes,
    as_frames,
    looks_like_alpha,
)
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
    preset = _checked_preset(preset, overrides, value_range)
    pixels = _one_frame(np.asarray(array))
    if mask is not None and np.shape(mask) != pixels.shape[:2]:
        raise InputError(f"the mask is {np.shape(mask)}, the image {pixels.shape[:2]}")
    pixels, valid, notes = _masked(pixels, array, mask, is_colour)
    strength = None if edges is None else scale_boundary_map(np.asarray(edges))
    image = Image.from_array(
        pixels, valid=valid, is_colour=is_colour, value_range=value_range, edges=strength
    )
    return _with_warnings(preset.segment(image), notes)


def segment_volume(
    array: ArrayLike,
    preset: str | Path | Preset = "swa",
    *,
    voxel_size: Sequence[float] = (1, 1, 1),
    mask: ArrayLike | None = None,
    edges: ArrayLike | None = None,
    overrides: Mapping[str, Any] | None = None,
    value_range: tuple[float, float] | None = None,
    is_colour: bool | None = None,
) -> Segmentation:
    """Segment (Z, H, W) or (Z, H, W, C) values as one thing. ``.cut()`` gives (Z, H, W) labels.

    ``voxel_size`` is in the order of the axes, (z, y, x), and in any unit. ``mask`` and ``edges``
    are (Z, H, W), or (H, W) for every slice. C is at most 16. The rest is as for :func:`segment`.
    """
    from multiseg_cli.image.stack import Stack
    from multiseg_cli.presets.volumes import require_hierarchy, segment_stack

    preset = _checked_preset(preset, overrides, value_range)
    require_hierarchy(preset)
    sides = np.asarray(voxel_size)
    is_three = sides.shape == (3,) and sides.dtype.kind in "uif"
    if not (is_three and np.all((sides > 0) & np.isfinite(sides))):
        raise UsageError(f"voxel_size must be (z, y, x), each above 0, not {voxel_size!r}")
    voxels = _slices(np.asarray(array))
    if mask is not None and np.shape(mask) not in (voxels.shape[:3], voxels.shape[1:3]):
        raise InputError(f"the mask is {np.shape(mask)}, the volume {voxels.shape[:3]}")
    voxels, valid, notes = _masked(voxels, array, mask, is_colour)
    stack = Stack.from_array(
        voxels,
        voxel_size=sides.tolist(),
        valid=valid,
        edges=None if edges is None else scale_boundary_map(np.asarray(edges)),
        is_colour=is_colour,
        value_range=value_range,
    )
    return _with_warnings(segment_stack(preset, stack), notes)


def _checked_preset(
    preset: str | Path | Preset,
    overrides: Mapping[str, Any] | None,
    value_range: tuple[float, float] | None,
) -> Preset:
    if isinstance(preset, str) and not overrides and preset in _SHIPPED_NAMES:
        preset = _shipped_preset(preset)
    elif not isinstance(preset, Preset):
        preset = load_preset(preset, overrides)
    elif overrides:
        raise UsageError("a loaded preset takes no overrides; give them to load_preset")
    if value_range is not None and not -np.inf < value_range[0] < value_range[1] < np.inf:
        raise UsageError(f"value_range must be (low, high), not {value_range}")
    return preset


def _masked(
    pixels: NDArray[Any], given: ArrayLike, mask: ArrayLike | None, is_colour: bool | None
) -> tuple[NDArray[Any], Mask, tuple[str, ...]]:
    """The pixels without any alpha, which of them count, and notes on what was guessed."""
    valid = np.ones(pixels.shape[:-1], bool)
    if mask is not None:
        valid &= np.asarray(mask) != 0
    if isinstance(given, np.ma.MaskedArray):
        valid &= ~np.ma.getmaskarray(given).reshape(pixels.shape).any(axis=-1)
    notes: tuple[str, ...] = ()
    if pixels.shape[-1] == 4 and pixels.dtype.kind in "buif":
        is_guessed = is_colour is None and looks_like_alpha(pixels[..., 3], is_marked=False)
        if is_colour or is_guessed:
            pixels, opaque = pixels[..., :3], pixels[..., 3] != 0
            valid &= opaque
            notes = alpha_notes(opaque, 4, "is_colour=False") if is_guessed else ()
    return pixels, valid, notes


def _with_warnings(segmentation: Segmentation, notes: tuple[str, ...]) -> Segmentation:
    notes += segmentation.notes
    for note in notes:
        warnings.warn(note, stacklevel=3)
    return dataclasses.replace(segmentation, notes=notes)


def _slices(array: NDArray[Any]) -> NDArray[Any]:
    """View an array as (Z, H, W, C), unless it looks like one colour picture or has C first."""
    if array.ndim == 2:
        return array[None, ..., None]
    if array.ndim == 3 and array.shape[2] > MOST_COLOUR_CHANNELS:
        return array[..., None]
    if array.ndim == 4 and array.shape[3] <= MOST_UNNAMED_CHANNELS:
        return array
    raise InputError(
        f"cannot tell the axes of an array of shape {array.shape}; "
        "arrange it as (slices, height, width, channels), with 1 for an axis it lacks"
    )


def _one_frame(array: NDArray[Any]) -> NDArray[Any]:
    frames = as_frames(array)
    if len(frames) != 1:
        raise InputError(f"an array of shape {array.shape} is {len(frames)} frames; give one")
    return frames[0]
