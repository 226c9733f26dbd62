"""Read pyramid dumps, and check all that later steps will trust."""

import contextlib
import json
import math
import zipfile
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from multiseg_cli.arrays import Ints
from multiseg_cli.errors import InputError
from multiseg_cli.files.maps import check_geo_tags, placed
from multiseg_cli.files.result import DUMP_FORMAT, SUMMARY_PREFIX, Result
from multiseg_cli.files.source import (
    DEFAULT_MAX_PIXELS,
    Header,
    Metadata,
    Origin,
    ReadOptions,
    check_size,
)
from multiseg_cli.image.rasters import DiskArray, strip_rows
from multiseg_cli.kernels import kernel
from multiseg_cli.regions.hierarchy import Hierarchy
from multiseg_cli.regions.segmentation import Segmentation

# A dump that would unpack to more than this, beyond its size on disk, is absurd.
MOST_BYTES_PER_PIXEL = 256
MOST_SPARE_BYTES = 1 << 26
_DAMAGE = (
    *(ValueError, TypeError, LookupError, AttributeError, ArithmeticError, RuntimeError),
    *(EOFError, OSError, SyntaxError, zipfile.BadZipFile, zlib.error),
)

# From a picture's size and its variant: a folder to keep its leaves in, or None for memory.
FindScratch = Callable[[Header, str], Path | None]


def read_pyramid(
    path: Path, *, max_pixels: int = DEFAULT_MAX_PIXELS, find_scratch: FindScratch | None = None
) -> Result:
    """Read and check a dump. The result has no ``source``: see ``images.reread_source``.

    A K-way cut's dump has no hierarchy. InputError gives the cause; the caller names the file.
    ``find_scratch`` is asked about a picture that was segmented by windows.
    """
    try:
        with zipfile.ZipFile(path) as archive:
            return _read(archive, max_pixels, find_scratch)
    except InputError:
        raise
    except (FileNotFoundError, PermissionError, IsADirectoryError) as error:
        raise InputError(str(error.strerror).lower()) from error
    except _DAMAGE as error:
        cause = " ".join(str(error).split())
        raise InputError(f"damaged, or not a pyramid dump: {cause}") from error


def _read(archive: zipfile.ZipFile, max_pixels: int, find_scratch: FindScratch | None) -> Result:
    version = int(_load(archive, "format", 8))
    if version > DUMP_FORMAT:
        raise InputError(f"dump format {version} is newer than {DUMP_FORMAT}; upgrade multiseg")
    _expect(version >= 1, f"there is no format {version}")
    header = json.loads(_load(archive, "header", MOST_SPARE_BYTES).item())
    shape = tuple(header["shape"])
    _expect(len(shape) in (2, 3) and all(map(_is_count, shape)), "bad image size")
    size, scratch = Header(shape[-2], shape[-1], 1, 1), None
    if find_scratch and header.get("by_windows") and len(shape) == 2:
        scratch = find_scratch(size, str(header["provenance"]["variant"]))
    if scratch is None:
        check_size(size, max_pixels, math.prod(shape[:-2]))
    growth = sum(member.file_size - member.compress_size for member in archive.infolist())
    room = MOST_BYTES_PER_PIXEL * math.prod(shape) + MOST_SPARE_BYTES
    _expect(growth <= room, "its arrays are far too large for its image")

    names = [name.removesuffix(".npy") for name in archive.namelist()]
    is_k_way = "valid" in names and len(shape) == 2
    hierarchy = None if is_k_way else _read_hierarchy(archive, shape, scratch)
    valid = _load(archive, "valid", math.prod(shape)) if hierarchy is None else hierarchy.leaves > 0
    _expect(valid.shape == shape and valid.dtype == bool, "bad mask")
    summary = {
        name.removeprefix(SUMMARY_PREFIX): _load(archive, name, math.inf)
        for name in names
        if name.startswith(SUMMARY_PREFIX)
    }
    colours = None
    if hierarchy is not None and "colours" in names:
        colours = _load(archive, "colours", 3 * (hierarchy.leaf_count + 1))
        _expect(colours.shape == (hierarchy.leaf_count + 1, 3), "bad colours")
        _expect(colours.dtype == np.uint8, "bad colours")
    k, threshold = header["default_k"], header["default_threshold"]
    _expect(k is None or _is_count(k), "bad default k")
    _expect(threshold is None or 0 <= threshold <= 1, "bad default threshold")
    segmentation = Segmentation(
        hierarchy,
        summary=summary.copy,
        facts=dict(header["facts"]),
        default_k=k,
        default_threshold=threshold,
        has_objects=bool(header.get("has_objects")),
        colours=None if colours is None else colours.copy,
    )
    origin, metadata = _origin(header["origin"], max_pixels), _metadata(header["metadata"])
    _expect(origin.options.volume == (len(shape) == 3), "bad image size")
    if metadata.geo_tags and not metadata.is_size_given:  # The size follows from the tags.
        metadata = placed(metadata, metadata.geo_tags, valid.shape[-2:])
    provenance = dict(header["provenance"])
    return Result(str(header["name"]), segmentation, valid, origin, metadata, provenance)


def _read_leaves(
    archive: zipfile.ZipFile, shape: tuple[int, ...], scratch: Path | None
) -> tuple[Any, int]:
    """A strip at a time. Also return their number."""
    leaves = np.empty(shape, np.int32) if scratch is None else DiskArray(shape, np.int32, scratch)
    count = 0
    with _opened(archive, "leaves", 8 * leaves.size) as (member, stored, is_fortran, dtype):
        _expect(stored == shape and np.can_cast(dtype, np.int32), "bad leaves")
        for rows in [slice(0, shape[0])] if is_fortran else strip_rows(shape):
            part = rows.stop - rows.start, *shape[1:]
            values = np.frombuffer(member.read(math.prod(part) * dtype.itemsize), dtype)
            values = values.reshape(part, order="F" if is_fortran else "C").astype(np.int32, "C")
            leaves[rows], count = values, _count_leaves(values.reshape(-1), count)
            _expect(count >= 0, "its leaves are not numbered in raster order")
    return leaves, count


def _read_hierarchy(
    archive: zipfile.ZipFile, shape: tuple[int, ...], scratch: Path | None
) -> Hierarchy:
    """Kernels trust these indices, so each one is checked."""
    room = 8 * math.prod(shape)
    leaves, leaf_count = _read_leaves(archive, shape, scratch)
    merges, heights = _load(archive, "merges", 2 * room), _load(archive, "heights", room)
    count = len(heights)
    _expect(heights.shape == (count,) and heights.dtype.kind == "f", "bad heights")
    _expect(np.all(np.diff(heights, prepend=0, append=1) >= 0), "heights must rise from 0 to 1")
    _expect(merges.shape == (count, 2) and merges.dtype.kind in "iu", "bad merges")
    parents = np.arange(leaf_count + 1, leaf_count + 1 + count)[:, np.newaxis]
    _expect(np.all((merges >= 1) & (merges < parents)), "a merge names a node that does not exist")
    merges = np.ascontiguousarray(merges, np.int32)
    _expect(np.all(np.bincount(merges.reshape(-1)) <= 1), "a node is merged twice")
    ground = int(_load(archive, "ground", 8)) if "ground.npy" in archive.namelist() else 0
    _expect(0 <= ground <= leaf_count, "its ground is not one of its leaves")
    return Hierarchy(leaves, merges, np.ascontiguousarray(heights, np.float32), leaf_count, ground)


def _load(archive: zipfile.ZipFile, name: str, most_bytes: float) -> NDArray[Any]:
    with _opened(archive, name, most_bytes) as (member, *_):
        member.seek(0)
        return np.lib.format.read_array(member, allow_pickle=False)


@contextlib.contextmanager
def _opened(
    archive: zipfile.ZipFile, name: str, most_bytes: float
) -> Iterator[tuple[IO[bytes], tuple[int, ...], bool, np.dtype[Any]]]:
    """An array's values and its header, once the size that it claims has been checked."""
    _expect(f"{name}.npy" in archive.namelist(), f"it has no {name}")
    info = archive.getinfo(f"{name}.npy")
    with archive.open(info) as member:
        _expect(np.lib.format.read_magic(member) == (1, 0), f"bad {name}")
        shape, is_fortran, dtype = np.lib.format.read_array_header_1_0(member)
        size = math.prod(shape) * dtype.itemsize
        _expect(size == info.file_size - member.tell() <= most_bytes, f"{name} has a wrong size")
        yield member, shape, is_fortran, dtype


def _origin(stored: dict[str, Any], max_pixels: int) -> Origin:
    options, frame = stored["options"], stored["frame"]
    channels, limits = options["channels"], options["value_range"]
    _expect(frame is None or _is_count(frame), "bad frame")
    _expect(channels is None or (channels and all(map(_is_count, channels))), "bad channels")
    _expect(limits is None or -math.inf < limits[0] < limits[1] < math.inf, "bad range")
    read_options = ReadOptions(
        channels=channels and tuple(channels),
        value_range=limits and (limits[0], limits[1]),
        exif=bool(options["exif"]),
        mask=options["mask"] and Path(options["mask"]),
        edges=options["edges"] and Path(options["edges"]),
        max_pixels=max_pixels,
        volume=bool(options.get("volume")),
    )
    return Origin(Path(stored["path"]), str(stored["digest"]), frame, read_options)


def _metadata(stored: dict[str, Any]) -> Metadata:
    size, tags = stored["pixel_size"], stored["geo_tags"]
    _expect(size is None or all(0 < side < math.inf for side in size), "bad pixel size")
    spacing, z, t = map(stored.get, ("z_spacing", "z", "t"))
    _expect(spacing is None or 0 < spacing < math.inf, "bad z spacing")
    _expect(all(at is None or _is_count(at) for at in (z, t)), "bad z or t")
    return Metadata(
        is_tiff=bool(stored["is_tiff"]),
        orientation=int(stored["orientation"]),
        geo_tags=None if tags is None else check_geo_tags(tags),
        pixel_size=None if size is None else (size[0], size[1]),
        unit=None if size is None else str(stored["unit"]),
        z_spacing=spacing,
        is_size_given=bool(stored.get("is_size_given")),
        z=z,
        t=t,
        is_tiled=bool(stored.get("is_tiled")),
    )


def _is_count(value: Any) -> bool:
    return isinstance(value, int) and value >= 1


def _expect(holds: Any, fault: str) -> None:
    if not holds:
        raise ValueError(fault)


@kernel
def _count_leaves(leaves: Ints, count: int) -> int:
    """Count on, or give −1 unless the leaves first appear in the order 1, 2, 3, ..."""
    for leaf in leaves:
        if leaf < 0 or leaf > count + 1:
            return -1
        count = max(count, leaf)
    return count
