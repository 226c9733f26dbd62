"""What the user lays over an image: a mask, or another detector's boundary map."""

import dataclasses
from pathlib import Path

from multiseg_cli.arrays import Floats, Mask
from multiseg_cli.errors import InputError, TooLargeError
from multiseg_cli.files.read.boundary_maps import scale_boundary_map
from multiseg_cli.files.read.formats.decoder import Frame, both
from multiseg_cli.files.read.frames import read_frame, read_header
from multiseg_cli.files.source import ReadOptions
from multiseg_cli.image.rasters import pointwise


def read_mask(
    path: Path,
    frame: int | None,
    options: ReadOptions,
    shape: tuple[int, ...],
    scratch: Path | None = None,
) -> Mask:
    return _as_mask(read_layer("mask", path, frame, options, shape, scratch))


def read_edges(
    path: Path, frame: int | None, options: ReadOptions, shape: tuple[int, ...]
) -> Floats:
    layer = read_layer("boundary map", path, frame, options, shape)
    return scale_boundary_map(layer.pixels.max(axis=2), f"the boundary map {path}")


def read_layer(
    role: str,
    path: Path,
    frame: int | None,
    options: ReadOptions,
    shape: tuple[int, ...],
    scratch: Path | None = None,
) -> Frame:
    """Read a mask or boundary map: one for all of a stack's frames, or one for each."""
    try:
        header = read_header(path, volume=options.volume) if frame or scratch else None
        if header and header.frames == 1:
            frame = None
        found = header[:2] if header and header.has_windows and scratch and not frame else shape
        if found == shape:  # No limit keeps a larger one from filling the disk.
            options = dataclasses.replace(options, channels=None)
            layer = read_frame(path, frame, options, scratch=scratch)
            found = layer.pixels.shape[:2]
    except InputError as error:
        hint = "; save it as a tiled TIFF" if scratch and isinstance(error, TooLargeError) else ""
        raise InputError(f"the {role} {path}: {error}{hint}") from error
    if found != shape:
        height, width = found
        raise InputError(f"the {role} {path} is {width}×{height}, the image {shape[1]}×{shape[0]}")
    return layer


def _as_mask(layer: Frame) -> Mask:
    # A lossy codec rings, so its black is anything nearer to black than to the brightest value.
    black = layer.pixels.max() // 2 if layer.is_lossy else 0
    kept = pointwise(lambda pixels: (pixels > black).any(axis=2), layer.pixels)
    painted = layer.valid()
    if painted is None or painted.all():
        return kept
    kept = both(kept, painted)
    return kept if kept.any() or layer.opaque is None else painted  # Black paint on a clear layer.
