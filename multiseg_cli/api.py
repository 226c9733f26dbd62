"""Segment an array from Python."""

import dataclasses
import functools
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from multiseg_cli.batch.machine import allowed_cores
from multiseg_cli.errors import InputError, UsageError
from multiseg_cli.files.read.boundary_maps import scale_boundary_map
from multiseg_cli.files.read.guesses import (
    MOST_COLOUR_CHANNELS,
    MOST_UNNAMED_CHANNELS,
    as_picture,
    without_alpha,
)
from multiseg_cli.image import Image
from multiseg_cli.kernels.cores import Cores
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
    megapixels: float | Literal["all"] | None = None,
) -> Segmentation:
    """Segment (H, W) or (H, W, C) values of any depth. ``.cut(k=10)`` then gives the labels.

    A C so long that the array could be a stack needs ``is_colour=False``. ``mask`` is (H, W) and
    non-zero on the pixels to segment; NaN pixels and a masked array's are left out too. ``edges``
    is another detector's (H, W) boundary map, scaled as for ``--edges``. ``overrides`` changes the
    preset by dotted key. ``value_range`` fixes the values that count as black and white. Three
    channels are RGB, and four are RGBA if the last looks like alpha; ``is_colour`` settles both.
    A picture of over ``megapixels`` is shrunk first. A large one uses all the allowed cores.
    Each of the result's ``notes`` is also given as a warning.
    """
    preset = _checked_preset(preset, overrides, value_range).limited_to(megapixels)
    pixels = as_picture(np.asarray(array), has_bands=is_colour is False)
    pixels, valid, notes = without_alpha(pixels, array, mask, is_colour)
    strength = None if edges is None else scale_boundary_map(np.asarray(edges))
    with _cores().working():
        image = Image.from_array(
            pixels, valid=valid, is_colour=is_colour, value_range=value_range, edges=strength
        )
        segmentation = preset.segment(image)
    return _with_warnings(segmentation, notes)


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
    megapixels: float | Literal["all"] | None = None,
) -> Segmentation:
    """Segment (Z, H, W) or (Z, H, W, C) values as one thing. ``.cut()`` gives (Z, H, W) labels.

    ``voxel_size`` is in the order of the axes, (z, y, x), and in any unit. ``mask`` and ``edges``
    are (Z, H, W), or (H, W) for every slice. C is at most 16. The rest is as for :func:`segment`.
    """
    from multiseg_cli.image.stack import Stack
    from multiseg_cli.presets.volumes import require_hierarchy, segment_stack

    preset = _checked_preset(preset, overrides, value_range).limited_to(megapixels)
    require_hierarchy(preset)
    sides = np.asarray(voxel_size)
    is_three = sides.shape == (3,) and sides.dtype.kind in "uif"
    if not (is_three and np.all((sides > 0) & np.isfinite(sides))):
        raise UsageError(f"voxel_size must be (z, y, x), each above 0, not {voxel_size!r}")
    voxels = _slices(np.asarray(array))
    voxels, valid, notes = without_alpha(voxels, array, mask, is_colour)
    stack = Stack.from_array(
        voxels,
        voxel_size=sides.tolist(),
        valid=valid,
        edges=None if edges is None else scale_boundary_map(np.asarray(edges)),
        is_colour=is_colour,
        value_range=value_range,
    )
    with _cores().working():
        segmentation = segment_stack(preset, stack)
    return _with_warnings(segmentation, notes)


@functools.cache
def _cores() -> Cores:
    """Calls from several threads share them."""
    return Cores(allowed_cores())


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
