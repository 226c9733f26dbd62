"""TIFF in its scientific dialects, through tifffile: named axes tell frames from channels."""

import bisect
import contextlib
import dataclasses
import functools
import itertools
import math
from pathlib import Path
from typing import Any

import numpy as np
import tifffile
from numpy.typing import NDArray
from tifffile import COMPRESSION, EXTRASAMPLE, PHOTOMETRIC, TIFF

from multiseg_cli.arrays import Mask
from multiseg_cli.errors import InputError
from multiseg_cli.files import maps
from multiseg_cli.files.read.formats import tiff_damage, tiff_pages
from multiseg_cli.files.read.formats.decoder import Decoder, Frame, Wanted
from multiseg_cli.files.read.formats.streams import is_lossy
from multiseg_cli.files.read.formats.tiff_axes import (
    axis_roles,
    has_named_channels,
    series_header,
    z_stacks,
)
from multiseg_cli.files.read.formats.tiff_colours import JPEG_COMPRESSIONS, READABLE, as_seen
from multiseg_cli.files.read.formats.tiff_metadata import read_metadata, read_nodata
from multiseg_cli.files.source import Metadata
from multiseg_cli.image.rasters import Bands, Window, pointwise

SLIDE_KINDS = ("svs", "qpi", "ndpi", "bif", "philips")
SLIDE_EXTRAS = ("Thumbnail", "Label", "Macro", "Map", "Probability")


class TiffDecoder(Decoder):
    gdal_driver = "GTiff"

    def __init__(self, path: Path, *, volume: bool) -> None:
        self._path, self._volume = path, volume
        self._metadata: dict[int, Metadata] = {}
        self._file = _open_alone(path)
        try:
            self._read_layout()
        except BaseException:
            self._file.close()
            raise

    def read(self, index: int, wanted: Wanted) -> Frame:
        number = bisect.bisect_right(self._first_frames, index) - 1
        series = self._series[number]
        page = series.keyframe
        if (name := getattr(page.photometric, "name", page.photometric)) not in READABLE:
            raise InputError(f"TIFF of photometric type {name} cannot be read; export grey or RGB")
        pixels = self._read_values(series, index - self._first_frames[number], wanted.scratch)
        if pixels.dtype.kind not in "buif":
            raise InputError(f"pixels of type {pixels.dtype} are not real numbers")
        if number not in self._metadata:
            self._metadata[number] = read_metadata(self._file, page)
        frame = Frame(
            pixels,
            is_colour=False,
            nodata=read_nodata(page),
            orientation=page.tags.valueof("Orientation", 1),
            is_lossy=self._is_lossy(page),
            metadata=self._metadata[number],
        )
        is_plain = page.photometric in (PHOTOMETRIC.MINISBLACK, PHOTOMETRIC.RGB)
        alpha = _marked_alpha(page, pixels.shape[2])
        if alpha is not None and not (is_plain and wanted.channels):
            frame = frame.guess_alpha(alpha, is_marked=True)
        if frame.opaque is None and self.header.frames == 1:
            opaque = self._read_mask_page(pixels.shape[:2], wanted.scratch)
            frame = dataclasses.replace(frame, opaque=opaque)
        if not is_plain:  # Nodata names a stored value, which is about to change.
            frame = dataclasses.replace(frame, opaque=frame.valid(), nodata=None)
        pixels = frame.pixels
        # ImageJ's lookup tables, inverted ones too, only tint the display of a measurement.
        is_tinted = self._file.is_imagej and page.samplesperpixel == 1
        is_seen = is_plain and pixels.dtype != bool
        if not (is_seen or is_tinted or (wanted.indices and pixels.shape[2] == 1)):
            pixels = pointwise(lambda values: as_seen(values, page), pixels)
        is_colour = pixels.shape[2] == 3 and not has_named_channels(series, self._volume)
        return dataclasses.replace(frame, pixels=pixels, is_colour=is_colour)

    def close(self) -> None:
        self._file.close()

    def _read_layout(self) -> None:
        file = self._file
        tiff_damage.check_series(file)
        self._series = [series for series in file.series if not _is_extra(series)]
        self._series = self._series or file.series[:1]
        headers = [series_header(series, self._volume) for series in self._series]
        self._first_frames = [0, *itertools.accumulate(header.frames for header in headers)]
        largest = max(headers, key=lambda header: header.pixels)
        channels = max(header.channels for header in headers)
        self.header = largest._replace(
            channels=channels,
            frames=self._first_frames[-1],
            z_stacks=z_stacks(self._series, self._volume),
            has_windows=not self._volume and all(map(_has_windows, self._series)),
        )

    def _read_values(self, series: Any, frame: int, scratch: Path | None) -> NDArray[Any]:
        """Read one frame as (H, W, C), touching only its own pages."""
        roles, shape = axis_roles(series, self._volume), series.shape
        counts = [size if role == "F" else 1 for role, size in zip(roles, shape, strict=True)]
        index = tuple(
            slice(at, at + 1) if role == "F" else slice(None)
            for role, at in zip(roles, np.unravel_index(frame, counts), strict=True)
        )
        if series.dataoffset is not None:
            tiff_damage.check_end(series.dataoffset + series.nbytes, self._file)
        if scratch is not None:
            return self._store([series[n] for n in _page_numbers(series, index).flat], scratch)
        if series.dataoffset is not None and math.prod(counts) > 1:
            stored = series.dtype.newbyteorder(self._file.byteorder)
            whole = np.memmap(self._path, stored, "r", series.dataoffset, shape)
            values = np.array(whole[index], series.dtype)
        elif series.dataoffset is not None:
            values = series.asarray(maxworkers=1).reshape(shape)
        elif math.prod(counts) == 1 and len(series) == 1:
            values = self._read_page(series[0]).reshape(shape)
        else:
            values = self._read_pages(series, index)
        order = sorted(range(len(roles)), key=lambda axis: "FYXC".index(roles[axis]))
        height, width = shape[roles.index("Y")], shape[roles.index("X")]
        return values.transpose(order).reshape(height, width, -1)

    def _read_pages(self, series: Any, index: tuple[slice, ...]) -> NDArray[Any]:
        shape, numbers = series.shape, _page_numbers(series, index)
        split = numbers.ndim
        values = np.empty((numbers.size, *shape[split:]), series.dtype)
        for value, number in zip(values, numbers.reshape(-1).tolist(), strict=True):
            value[...] = self._read_page(series[number]).reshape(value.shape)
        in_page = (slice(None),) * split + index[split:]
        return values.reshape(numbers.shape + shape[split:])[in_page]

    def _read_page(self, page: Any) -> NDArray[Any]:
        tiff_damage.check_extent(page, self._file)
        if not _needs_gdal(page.keyframe):
            return page.asarray(maxworkers=1)
        bands = self._read_by_gdal(page)
        return bands if page.keyframe.planarconfig == 1 else np.moveaxis(bands, 2, 0)

    def _read_by_gdal(self, page: Any, window: Window | None = None) -> NDArray[Any]:
        name = f"GTIFF_DIR:off:{page.offset}:{self._path.absolute()}"
        bounds = window and tuple((span.start, span.stop) for span in window)
        with maps.gdal() as rasterio, rasterio.open(name, driver=self.gdal_driver) as raster:
            return np.moveaxis(raster.read(window=bounds), 0, 2)

    def _store(self, pages: list[Any], scratch: Path) -> Any:
        """The samples of all these pages, as (H, W, C) on disk."""
        planes = []
        for page in pages:
            tiff_damage.check_extent(page, self._file)
        for page in pages:
            by_gdal = functools.partial(self._read_by_gdal, page)
            read = by_gdal if _needs_gdal(page.keyframe) else tiff_pages.window_reader(page)
            planes += tiff_pages.store_page(page.keyframe, read, scratch)
        return Bands(planes)

    def _is_lossy(self, page: Any) -> bool:
        if page.compression not in TIFF.IMAGE_COMPRESSIONS:
            return False
        size, offset = max(zip(page.databytecounts, page.dataoffsets, strict=False))
        self._file.filehandle.seek(offset)
        return page.compression in JPEG_COMPRESSIONS or is_lossy(self._file.filehandle.read(size))

    def _read_mask_page(self, shape: tuple[int, ...], scratch: Path | None) -> Mask | None:
        """GDAL keeps a picture's valid area as a further, one-bit page."""
        for series in self._file.series:
            if series.keyframe.is_mask and series.shape == shape and series not in self._series:
                if scratch is not None and _has_windows(series):
                    return self._store([series.keyframe], scratch)[..., 0] > 0
                return self._read_page(series.keyframe) > 0
        return None


def _open_alone(path: Path) -> Any:
    """Open a file without the others of its set, which tifffile would join to it."""
    alone: dict[str, Any] = {"is_mmstack": False, "is_ndtiff": False}
    with contextlib.ExitStack() as closing:
        file = closing.enter_context(tifffile.TiffFile(path, **alone))
        tiff_damage.check_pages(file)
        if file.is_ome:
            own = _describe_own_planes(file, path)
            if own is not None and own != file.ome_metadata:
                file.close()
                file = closing.enter_context(tifffile.TiffFile(path, omexml=own, **alone))
            if own is None or any(page is None for series in file.series for page in series):
                file.close()
                file = closing.enter_context(tifffile.TiffFile(path, is_ome=False, **alone))
        closing.pop_all()
    return file


def _describe_own_planes(file: Any, path: Path) -> str | None:
    from multiseg_cli.files.read.formats.ome import describe_own_planes

    try:
        return describe_own_planes(file.ome_metadata, path, len(file.pages))
    except (SyntaxError, ValueError, LookupError):  # Faulty metadata leaves the pages readable.
        return None


def _page_numbers(series: Any, index: tuple[slice, ...]) -> NDArray[Any]:
    """The pages that hold this part of a series, along the axes that lie outside a page."""
    shape = series.shape
    split = next(i for i in range(len(shape)) if math.prod(shape[i:]) <= series.keyframe.size)
    return np.arange(math.prod(shape[:split])).reshape(shape[:split])[index[:split]]


def _has_windows(series: Any) -> bool:
    """Each page must be there, and hold whole channels of one frame."""
    page, header = series.keyframe, series_header(series, volume=False)
    is_picture = (header.height, header.width) == (page.imagelength, page.imagewidth)
    is_picture &= header.channels % page.samplesperpixel == 0
    return is_picture and len(series) * page.size == series.size and tiff_pages.has_windows(page)


def _is_extra(series: Any) -> bool:
    is_slide_extra = series.kind in SLIDE_KINDS and series.name in SLIDE_EXTRAS
    return series.keyframe.is_reduced or series.keyframe.is_mask or is_slide_extra


def _marked_alpha(page: Any, channels: int) -> int | None:
    alphas = (EXTRASAMPLE.ASSOCALPHA, EXTRASAMPLE.UNASSALPHA)
    marked = [i for i, sample in enumerate(page.extrasamples) if sample in alphas]
    if not marked or channels != page.samplesperpixel:
        return None
    return page.samplesperpixel - len(page.extrasamples) + marked[0]


def _needs_gdal(page: Any) -> bool:
    """tifffile drops LERC's record of the NaNs, and takes each plane of an RGB JPEG for colour."""
    if page.compression == COMPRESSION.LERC:
        return page.dtype.kind == "f"
    is_planar_rgb = page.planarconfig != 1 and page.photometric == PHOTOMETRIC.RGB
    return is_planar_rgb and page.compression in JPEG_COMPRESSIONS
