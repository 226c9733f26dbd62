"""From a path to an upright frame, its mask and its metadata."""

import contextlib
import dataclasses
from pathlib import Path
from typing import Any

from multiseg_cli.arrays import Mask
from multiseg_cli.errors import InputError
from multiseg_cli.files.read.digests import digest_of_version, file_digest, file_version
from multiseg_cli.files.read.failures import explained
from multiseg_cli.files.read.formats import open_decoder
from multiseg_cli.files.read.formats.decoder import Frame, both
from multiseg_cli.files.read.frames import read_frame
from multiseg_cli.files.read.layers import read_edges, read_mask
from multiseg_cli.files.read.stacks import read_stack, read_stack_edges, read_stack_mask
from multiseg_cli.files.source import (
    DEFAULT_MAX_PIXELS,
    Channels,
    Header,
    Origin,
    ReadOptions,
    Source,
    check_size,
)
from multiseg_cli.image import Image, without_gaps
from multiseg_cli.image.rasters import Raster, filled, pointwise, store
from multiseg_cli.image.stack import Stack
from multiseg_cli.image.stored import StoredImage
from multiseg_cli.image.windows import corner_of

DEFAULT_OPTIONS = ReadOptions()
NO_SPACING = "has no step between slices, so its voxels count as cubes; give --pixel-size X,Y,Z"


def probe(path: Path, *, max_pixels: int = DEFAULT_MAX_PIXELS, volume: bool = False) -> Header:
    """Read the size and frame count without decoding, and refuse an image past the limit.

    Like every function here it raises InputError with the cause; the caller names the file.
    """
    with explained(), contextlib.closing(open_decoder(path, volume=volume)) as decoder:
        check_size(decoder.header, max_pixels, decoder.header.slices if volume else 1)
        return decoder.header


def read_source(
    path: Path,
    frame: int | None = None,
    options: ReadOptions = DEFAULT_OPTIONS,
    *,
    for_measuring: bool = False,
    scratch: Path | None = None,
) -> Source:
    """Read one frame, counted from 1. Without ``frame``, a stack is refused.

    ``for_measuring`` also keeps the channels that were not chosen. With ``options.volume``,
    ``frame`` counts z-stacks, and one is read whole. With ``scratch``, a file that
    ``has_windows`` is ``stored`` in that folder, whatever its size.
    """
    return _read(path, frame, options, None, for_measuring, scratch)


def reread_source(
    origin: Origin, valid: Mask, *, for_measuring: bool = False, scratch: Path | None = None
) -> Source:
    """Read a dump's source as it was first read. The dump's mask stands in for a mask file."""
    try:
        if file_digest(origin.path) != origin.digest:
            raise InputError("it has changed")
        options = dataclasses.replace(origin.options, mask=None, edges=None)
        return _read(origin.path, origin.frame, options, valid, for_measuring, scratch)
    except InputError as error:
        raise InputError(f"cannot reread the source {origin.path}: {error}") from error


def _read(
    path: Path,
    frame: int | None,
    options: ReadOptions,
    valid: Mask | None,
    for_measuring: bool,
    scratch: Path | None,
) -> Source:
    with explained():
        version = file_version(path)
        if options.volume:
            decoded = read_stack(path, frame, options)
        else:
            decoded = read_frame(path, frame, options, scratch=scratch)
        origin = Origin(path.absolute(), digest_of_version(path, version), frame, options)
        if file_version(path) != version:
            raise InputError("the file changed while it was being read")
    all_channels = None
    if options.channels is not None:
        if for_measuring:
            all_channels = Channels(decoded.pixels, decoded.gap_value)
        decoded = decoded.choose(options.channels)
    if valid is None:
        valid = decoded.valid()
    if options.volume:
        return dataclasses.replace(_volume(decoded, origin, valid), all_channels=all_channels)
    shape = decoded.pixels.shape[:2]
    if options.mask is not None:
        valid = both(read_mask(options.mask, frame, options, shape, scratch), valid)
    metadata = decoded.metadata.sized(options.pixel_size)
    if scratch is not None and isinstance(decoded.pixels, Raster):
        stored = _stored(decoded, valid, options, scratch)
        corner = corner_of(stored)
        notes = decoded.notes
        return Source(corner, decoded.pixels, origin, metadata, notes, all_channels, stored=stored)
    edges = None if options.edges is None else read_edges(options.edges, frame, options, shape)
    image = Image.from_array(
        decoded.pixels,
        valid=valid,
        is_colour=decoded.is_colour,
        value_range=options.value_range,
        edges=edges,
    )
    return Source(image, decoded.pixels, origin, metadata, decoded.notes, all_channels)


def _stored(decoded: Frame, given: Mask | None, options: ReadOptions, scratch: Path) -> StoredImage:
    pixels: Any = decoded.pixels
    everywhere = filled(pixels.shape[:2], True)
    valid = everywhere if given is None else given
    if pixels.dtype.kind == "f":
        valid = pointwise(lambda values, kept: without_gaps(values, kept.copy()), pixels, valid)
    return StoredImage.of(
        pixels,
        everywhere if valid is everywhere else store(valid, scratch),
        is_colour=decoded.is_colour,
        value_range=options.value_range,
    )


def _volume(decoded: Frame, origin: Origin, valid: Mask | None) -> Source:
    options, shape = origin.options, decoded.pixels.shape[:3]
    if options.mask is not None:
        valid = both(read_stack_mask(origin.path, origin.frame, options, shape), valid)
    edges = None
    if options.edges is not None:
        edges = read_stack_edges(origin.path, origin.frame, options, shape)
    metadata = decoded.metadata.sized(options.pixel_size)
    width, height = metadata.pixel_size or (1, 1)
    stack = Stack.from_array(
        decoded.pixels,
        voxel_size=(metadata.z_spacing or (width * height) ** 0.5, height, width),
        valid=valid,
        is_colour=decoded.is_colour,
        value_range=options.value_range,
        edges=edges,
    )
    notes = decoded.notes + (NO_SPACING,) * (metadata.z_spacing is None and shape[0] > 1)
    return Source(stack.strip, decoded.pixels, origin, metadata, notes, stack=stack)
