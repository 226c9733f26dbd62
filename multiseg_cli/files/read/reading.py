"""From a path to an upright frame, its mask and its metadata."""

import contextlib
import dataclasses
import functools
import hashlib
import stat
import threading
from collections.abc import Iterator
from pathlib import Path, PurePath
from typing import Any

import numpy as np
from numpy.typing import NDArray

from multiseg_cli.arrays import Floats, Ints, Mask
from multiseg_cli.errors import InputError
from multiseg_cli.files.read.decoding import Decoder, Frame, check_size, open_decoder
from multiseg_cli.files.source import (
    DEFAULT_MAX_PIXELS,
    IMAGE_SUFFIXES,
    Header,
    Origin,
    ReadOptions,
    Source,
)
from multiseg_cli.image import Image

# A boundary map whose median is above this was drawn dark on bright.
BRIGHT_BACKGROUND = 0.75
DEFAULT_OPTIONS = ReadOptions()

_stacks_lock = threading.Lock()


def probe(path: Path, *, max_pixels: int = DEFAULT_MAX_PIXELS) -> Header:
    """Read the size and frame count without decoding, and refuse an image past the limit.

    Like every function here it raises InputError with the cause; the caller names the file.
    """
    with _explained(), contextlib.closing(open_decoder(path)) as decoder:
        check_size(decoder.header, max_pixels)
        return decoder.header


def read_source(
    path: Path, frame: int | None = None, options: ReadOptions = DEFAULT_OPTIONS
) -> Source:
    """Read one frame, counted from 1. Without ``frame``, a stack is refused."""
    return _read(path, frame, options, None)


def reread_source(origin: Origin, valid: Mask) -> Source:
    """Read a dump's source as it was first read. The dump's mask stands in for a mask file."""
    try:
        if file_digest(origin.path) != origin.digest:
            raise InputError("it has changed")
        options = dataclasses.replace(origin.options, mask=None, edges=None)
        return _read(origin.path, origin.frame, options, valid)
    except InputError as error:
        raise InputError(f"cannot reread the source {origin.path}: {error}") from error


def read_labels(path: Path, *, max_pixels: int = DEFAULT_MAX_PIXELS) -> Ints:
    """Read an (H, W) label image. Grey values and palette indices are kept.

    Colours are numbered from 1, with 0 for black.
    """
    decoded = _decode(path, None, ReadOptions(max_pixels=max_pixels), indices=True)
    pixels = decoded.pixels
    if decoded.is_lossy:
        raise InputError("JPEG does not keep labels exact; save them as PNG or TIFF")
    if np.any(pixels[..., 1:] != pixels[..., :1]):
        return _number_colours(pixels)
    with np.errstate(invalid="ignore"):
        labels = pixels[..., 0].astype(np.int32, order="C")
    if labels.min() < 0 or np.any(labels != pixels[..., 0]):
        raise InputError("labels must be whole numbers from 0 to 2,147,483,647")
    return labels


def file_digest(path: Path) -> str:
    """The file's SHA-256, computed once for all the frames of a stack."""
    with _explained():
        return _digest(path, _version(path))


def find_companion(given: Path, relative: PurePath) -> Path:
    """The mask or boundary map for the image at ``relative`` within its input folder.

    ``given`` is that file, or a folder that holds one with the image's stem: in the same
    sub-folder, or else at the top.
    """
    if not given.is_dir():
        return given
    for folder in (given / relative.parent, given):
        matches = _images_by_stem(folder, relative.stem)
        if len(matches) > 1:
            raise InputError(f"both {matches[0]} and {matches[1]} match this image; keep one")
        if matches:
            return matches[0]
    raise InputError(f"{given} has no image named {relative.stem}")


def _images_by_stem(folder: Path, stem: str) -> list[Path]:
    """Ask for each name, since listing the folder for every image would be quadratic."""
    paths = (folder / (stem + case(s)) for s in IMAGE_SUFFIXES for case in (str.upper, str.lower))
    return sorted({path.stat().st_ino: path for path in paths if path.is_file()}.values())


def _read(path: Path, frame: int | None, options: ReadOptions, valid: Mask | None) -> Source:
    with _explained():
        version = _version(path)
        decoded = _decode(path, frame, options)
        origin = Origin(path.absolute(), _digest(path, version), frame, options)
        if _version(path) != version:
            raise InputError("the file changed while it was being read")
    if options.channels is not None:
        decoded = decoded.choose(options.channels)
    shape = decoded.pixels.shape[:2]
    if valid is None:
        valid = decoded.valid()
    if options.mask is not None:
        kept = _as_mask(_read_layer("mask", options.mask, frame, options, shape))
        valid = kept if valid is None else kept & valid
    edges = None
    if options.edges is not None:
        layer = _read_layer("boundary map", options.edges, frame, options, shape)
        edges = _as_edges(layer, options.edges)
    image = Image.from_array(
        decoded.pixels,
        valid=valid,
        is_colour=decoded.is_colour,
        value_range=options.value_range,
        edges=edges,
    )
    return Source(image, decoded.pixels, origin, decoded.metadata)


def _decode(path: Path, frame: int | None, options: ReadOptions, *, indices: bool = False) -> Frame:
    with _explained(), _opened(path, keep=frame is not None) as decoder:
        check_size(decoder.header, options.max_pixels)
        count = decoder.header.frames
        if frame is None and count > 1:
            raise InputError(f"has {count} frames where one image is expected; save one frame")
        if frame is not None and not 1 <= frame <= count:
            raise InputError(f"has no frame {frame}, only {count}")
        decoded = decoder.read((frame or 1) - 1, indices=indices)
    return decoded.upright() if options.exif else decoded


@contextlib.contextmanager
def _opened(path: Path, *, keep: bool) -> Iterator[Decoder]:
    """Stacks stay open between frames, or finding each frame would cost a pass over the file."""
    if keep:
        with _stacks_lock:
            decoder, lock = _open_stack(path.absolute(), _version(path))
        with lock:
            yield decoder
    else:
        with contextlib.closing(open_decoder(path)) as decoder:
            yield decoder


@functools.lru_cache(maxsize=4)
def _open_stack(path: Path, version: tuple[int, ...]) -> tuple[Decoder, threading.Lock]:
    return open_decoder(path), threading.Lock()


def _version(path: Path) -> tuple[int, ...]:
    status = path.stat()
    if not stat.S_ISREG(status.st_mode):
        raise InputError("not a regular file")
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


def _digest(path: Path, version: tuple[int, ...]) -> str:
    # A small file can be rewritten within one tick of the clock, and is cheap to hash.
    is_small = version[1] < 1 << 20
    return (_hash_file.__wrapped__ if is_small else _hash_file)(path.absolute(), version)


@functools.lru_cache(maxsize=64)
def _hash_file(path: Path, version: tuple[int, ...]) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@contextlib.contextmanager
def _explained() -> Iterator[None]:
    """Turn a decoder's failure, which can be of any type, into one line."""
    try:
        yield
    except (InputError, MemoryError):
        raise
    except Exception as error:
        if isinstance(error, OSError) and error.strerror:
            raise InputError(error.strerror.lower()) from error
        cause = " ".join(str(error).split()) or type(error).__name__
        raise InputError(f"damaged or cut short: {cause}") from error


def _read_layer(
    role: str, path: Path, frame: int | None, options: ReadOptions, shape: tuple[int, ...]
) -> Frame:
    """Read a mask or boundary map: one for all of a stack's frames, or one for each."""
    try:
        if frame is not None:
            with _explained(), _opened(path, keep=True) as decoder:
                frame = frame if decoder.header.frames > 1 else None
        layer = _decode(path, frame, options)
    except InputError as error:
        raise InputError(f"the {role} {path}: {error}") from error
    height, width = layer.pixels.shape[:2]
    if (height, width) != shape:
        raise InputError(f"the {role} {path} is {width}×{height}, the image {shape[1]}×{shape[0]}")
    return layer


def _as_mask(layer: Frame) -> Mask:
    # JPEG rings, so its black is anything nearer to black than to the brightest value.
    black = layer.pixels.max() // 2 if layer.is_lossy else 0
    kept = np.asarray((layer.pixels > black).any(axis=2))
    painted = layer.valid()
    if painted is None or painted.all():
        return kept
    kept &= painted
    return kept if kept.any() or layer.opaque is None else painted  # Black paint on a clear layer.


def _as_edges(layer: Frame, path: Path) -> Floats:
    strength = layer.pixels.max(axis=2)
    edges = np.nan_to_num(strength.astype(np.float32, order="C"), copy=False, posinf=0, neginf=0)
    if edges.min() < 0:
        raise InputError(f"the boundary map {path} has negative values; it must run from 0 up")
    brightest = float(edges.max())
    tops = (1,) if strength.dtype.kind == "f" else (1, 255, 65535)
    edges /= next((top for top in tops if top >= brightest), brightest)
    if np.count_nonzero(edges > BRIGHT_BACKGROUND) > edges.size / 2:
        raise InputError(f"the boundary map {path} is mostly bright; draw boundaries on black")
    return edges


def _number_colours(pixels: NDArray[Any]) -> Ints:
    if pixels.dtype.kind != "u" or pixels.shape[2] * pixels.itemsize > 8:
        raise InputError(f"{pixels.shape[2]} channels of {pixels.dtype} are not a label image")
    packed = np.zeros(pixels.shape[:2], np.uint64)
    for plane in np.moveaxis(pixels, 2, 0):
        packed = packed << np.uint64(8 * pixels.itemsize) | plane
    colours = np.union1d(packed, np.zeros(1, np.uint64))
    return np.searchsorted(colours, packed).astype(np.int32)
