"""Decode the frames of one z-stack, and the layers over it, as (Z, H, W) arrays."""

import dataclasses
from pathlib import Path

import numpy as np

from multiseg_cli.arrays import Floats, Mask
from multiseg_cli.errors import InputError
from multiseg_cli.files.read.boundary_maps import scale_boundary_map
from multiseg_cli.files.read.formats.decoder import Frame
from multiseg_cli.files.read.frames import read_frame, read_header
from multiseg_cli.files.read.layers import read_layer, read_mask
from multiseg_cli.files.source import ReadOptions, check_size


def read_stack(
    path: Path, number: int | None, options: ReadOptions, *, indices: bool = False
) -> Frame:
    """Its ``pixels`` are (Z, H, W, C). ``number`` counts a file's z-stacks from 1."""
    frames = _frames_of(path, number, options)
    first = read_frame(path, frames[0], options, indices=indices)
    pixels = np.empty((len(frames), *first.pixels.shape), first.pixels.dtype)
    opaque, notes = None, first.notes
    for z, frame in enumerate(frames):
        decoded = read_frame(path, frame, options, indices=indices) if z else first
        if (decoded.pixels.shape, decoded.pixels.dtype) != (pixels.shape[1:], pixels.dtype):
            raise InputError(
                f"slices 1 and {z + 1} differ in size, depth or channels; "
                "if only some seem to have alpha, name the channels with --channels"
            )
        pixels[z], notes = decoded.pixels, notes or decoded.notes
        if decoded.opaque is not None:
            opaque = np.ones(pixels.shape[:3], bool) if opaque is None else opaque
            opaque[z] = decoded.opaque
    metadata = dataclasses.replace(first.metadata, z=None, t=number and first.metadata.t)
    return dataclasses.replace(first, pixels=pixels, opaque=opaque, metadata=metadata, notes=notes)


def read_stack_mask(
    source: Path, number: int | None, options: ReadOptions, shape: tuple[int, ...]
) -> Mask:
    assert options.mask is not None
    frames = _layer_frames("mask", options.mask, source, number, options)
    planes = [read_mask(options.mask, frame, options, shape[1:]) for frame in frames]
    return np.broadcast_to(planes, shape)


def read_stack_edges(
    source: Path, number: int | None, options: ReadOptions, shape: tuple[int, ...]
) -> Floats:
    path = options.edges
    assert path is not None
    frames = _layer_frames("boundary map", path, source, number, options)
    layers = (read_layer("boundary map", path, frame, options, shape[1:]) for frame in frames)
    planes = np.array([layer.pixels.max(axis=2) for layer in layers])
    return np.broadcast_to(scale_boundary_map(planes, f"the boundary map {path}"), shape)


def _frames_of(path: Path, number: int | None, options: ReadOptions) -> list[int | None]:
    header = read_header(path, volume=options.volume)
    check_size(header, options.max_pixels, header.slices)
    stacks = [stack.frames for stack in header.z_stacks]
    if number is None and len(stacks) > 1:
        raise InputError(f"has {len(stacks)} z-stacks or images where one is expected; save one")
    if number is not None and not 1 <= number <= len(stacks):
        raise InputError(f"has no z-stack {number}, only {len(stacks)}")
    return list(stacks[(number or 1) - 1]) if stacks else [None]


def _layer_frames(
    role: str, path: Path, source: Path, number: int | None, options: ReadOptions
) -> list[int | None]:
    """A layer has one frame for all, one for each of the file's, or one for each slice."""
    frames = _frames_of(source, number, options)
    try:
        count = read_header(path, volume=options.volume).frames
    except InputError as error:
        raise InputError(f"the {role} {path}: {error}") from error
    if count == 1:
        return [None]
    if count == read_header(source, volume=options.volume).frames:
        return frames
    if count != len(frames):
        raise InputError(f"the {role} {path} has {count} frames, the volume {len(frames)} slices")
    return list(range(1, count + 1))
