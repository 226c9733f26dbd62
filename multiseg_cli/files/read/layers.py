"""What the user lays over an image: a mask, or another detector's boundary map."""

import dataclasses
from pathlib import Path

import numpy as np

from multiseg_cli.arrays import Floats, Mask
from multiseg_cli.errors import InputError
from multiseg_cli.files.read.boundary_maps import scale_boundary_map
from multiseg_cli.files.read.formats.decoder import Frame
from multiseg_cli.files.read.frames import read_frame, read_header
from multiseg_cli.files.source import (
    ReadOptions,
)


def read_mask(path: Path, frame: int | None, options: ReadOptions, shape: tuple[int, ...]) -> Mask:
    return _as_mask(read_layer("mask", path, frame, options, shape))


def read_edges(
    path: Path, frame: int | None, options: ReadOptions, shape: tuple[int, ...]
) -> Floats:
    layer = read_layer("boundary map", path, frame, options, shape)
    return scale_boundary_map(layer.pixels.max(axis=2), f"the boundary map {path}")


def read_layer(
    role: str, path: Path, frame: int | None, options: ReadOptions, shape: tuple[int, ...]
) -> Frame:
    """Read a mask or boundary map: one for all of a stack's frames, or one for each."""
    try:
        if frame is not None and read_header(path, volume=options.volume).frames == 1:
            frame = None
        layer = read_frame(path, frame, dataclasses.replace(options, channels=None))
    except InputError as error:
        raise InputError(f"the {role} {path}: {error}") from error
    height, width = layer.pixels.shape[:2]
    if (height, width) != shape:
        raise InputError(f"the {role} {path} is {width}×{height}, the image {shape[1]}×{shape[0]}")
    return layer


def _as_mask(layer: Frame) -> Mask:
    # A lossy codec rings, so its black is anything nearer to black than to the brightest value.
    black = layer.pixels.max() // 2 if layer.is_lossy else 0
    kept = np.asarray((layer.pixels > black).any(axis=2))
    painted = layer.valid()
    if painted is None or painted.all():
        return kept
    kept &= painted
    return kept if kept.any() or layer.opaque is None else painted  # Black paint on a clear layer.
