"""Decode one frame of a file, upright and within the size limit."""

import contextlib
import dataclasses
import functools
import threading
import weakref
from collections.abc import Iterator
from pathlib import Path

from multiseg_cli.errors import InputError
from multiseg_cli.files.read.digests import file_version
from multiseg_cli.files.read.failures import explained
from multiseg_cli.files.read.formats import open_decoder
from multiseg_cli.files.read.formats.decoder import Decoder, Frame, Wanted
from multiseg_cli.files.read.positions import place
from multiseg_cli.files.source import (
    Header,
    ReadOptions,
    check_size,
)

_stacks_lock = threading.Lock()


class _Stack:
    """An open file that threads take turns at. It is closed when dropped, or before exit."""

    def __init__(self, path: Path, volume: bool) -> None:
        self.decoder, self.lock = open_decoder(path, volume=volume), threading.Lock()
        weakref.finalize(self, self.decoder.close)


def read_header(path: Path, *, volume: bool = False) -> Header:
    with explained(), _opened(path, volume, keep=True) as decoder:
        return decoder.header


def read_frame(
    path: Path,
    frame: int | None,
    options: ReadOptions,
    *,
    indices: bool = False,
    scratch: Path | None = None,
) -> Frame:
    """With ``scratch``, a file that ``has_windows`` is kept there, and its limit is the disk."""
    with explained(), _opened(path, options.volume, keep=frame is not None) as decoder:
        if not decoder.header.has_windows:
            scratch = None
        if scratch is None:
            check_size(decoder.header, options.max_pixels)
        count = decoder.header.frames
        if frame is None and count > 1:
            raise InputError(f"has {count} frames where one image is expected; save one frame")
        if frame is not None and not 1 <= frame <= count:
            raise InputError(f"has no frame {frame}, only {count}")
        decoded = decoder.read((frame or 1) - 1, Wanted(indices, options.channels, scratch))
        decoded = place(decoded, path, decoder.gdal_driver)
        if frame is not None and count > 1:
            z, t = decoder.z_and_t[frame]
            metadata = dataclasses.replace(decoded.metadata, z=z, t=t)
            decoded = dataclasses.replace(decoded, metadata=metadata)
    return decoded.upright() if options.exif else decoded


@contextlib.contextmanager
def _opened(path: Path, volume: bool, *, keep: bool) -> Iterator[Decoder]:
    """Stacks stay open between frames, or finding each frame would cost a pass over the file."""
    if keep:
        with _stacks_lock:
            stack = _open_stack(path.absolute(), file_version(path), volume)
        with stack.lock:
            yield stack.decoder
    else:
        with contextlib.closing(open_decoder(path, volume=volume)) as decoder:
            yield decoder


@functools.lru_cache(maxsize=4)
def _open_stack(path: Path, version: tuple[int, ...], volume: bool) -> _Stack:
    return _Stack(path, volume)
