"""TIFF in its scientific dialects, through tifffile: named axes tell frames from channels."""

import bisect
import itertools
import logging
import math
import struct
from pathlib import Path
from typing import Any

import numpy as np
import tifffile
from numpy.typing import NDArray
from tifffile import EXTRASAMPLE, PHOTOMETRIC

from multiseg_cli.arrays import Mask
from multiseg_cli.errors import InputError
from multiseg_cli.files.read.formats.decoder import MOST_UNNAMED_CHANNELS, Decoder, Frame
from multiseg_cli.files.read.formats.tiff_metadata import read_metadata, read_nodata
from multiseg_cli.files.source import Header, Metadata

CHANNEL_AXES = "CSE"  # Channel, sample, wavelength.
READABLE = ("MINISBLACK", "MINISWHITE", "RGB", "PALETTE", "SEPARATED", "YCBCR", "CIELAB")
JPEG_COMPRESSIONS = (6, 7, 33007, 34892)
SLIDE_EXTRAS = ("Thumbnail", "Label", "Macro")

logging.getLogger("tifffile").addHandler(logging.NullHandler())


class TiffDecoder(Decoder):
    def __init__(self, path: Path) -> None:
        self._path = path
        self._metadata: dict[int, Metadata] = {}
        self._file = tifffile.TiffFile(path, _multifile=False)
        try:
            if self._file.is_ome and not all(map(_is_whole, self._file.series)):
                # The other planes are in other files, which are inputs of their own.
                self._file.close()
                self._file = tifffile.TiffFile(path, is_ome=False, is_mmstack=False)
            self._read_layout()
        except BaseException:
            self._file.close()
            raise

    def read(self, index: int, *, indices: bool) -> Frame:
        number = bisect.bisect_right(self._first_frames, index) - 1
        series = self._series[number]
        page = series.keyframe
        if (name := getattr(page.photometric, "name", page.photometric)) not in READABLE:
            raise InputError(f"TIFF of photometric type {name} cannot be read; export grey or RGB")
        pixels = self._read_values(series, index - self._first_frames[number])
        if pixels.dtype.kind not in "buif":
            raise InputError(f"pixels of type {pixels.dtype} are not real numbers")
        pixels, opaque = _split_alpha(pixels, page)
        if opaque is None and self.header.frames == 1:
            opaque = self._read_mask_page(pixels.shape[:2])
        nodata = read_nodata(page)
        if page.photometric not in (PHOTOMETRIC.MINISBLACK, PHOTOMETRIC.RGB):
            # Nodata names a stored value, which is about to change.
            opaque, nodata = Frame(pixels, False, opaque, nodata).valid(), None
        # ImageJ's palettes only tint the display of a measurement.
        if pixels.shape[2] > 1 or not (indices or self._file.is_imagej):
            pixels = _as_seen(pixels, page)
        if number not in self._metadata:
            self._metadata[number] = read_metadata(self._file, page)
        metadata = self._metadata[number]
        return Frame(
            pixels,
            is_colour=pixels.shape[2] == 3 and not _has_named_channels(series),
            opaque=opaque,
            nodata=nodata,
            # Geo tags place the pixels as they are stored.
            orientation=1 if metadata.geo_tags else page.tags.valueof("Orientation", 1),
            is_lossy=page.compression in JPEG_COMPRESSIONS,
            metadata=metadata,
        )

    def close(self) -> None:
        self._file.close()

    def _read_layout(self) -> None:
        file = self._file
        if not file.pages or _ends_early(file):
            raise InputError("damaged or cut short: pages of the TIFF are missing")
        self._series = [series for series in file.series if not _is_extra(series)]
        self._series = self._series or file.series[:1]
        headers = [_header(series) for series in self._series]
        self._first_frames = [0, *itertools.accumulate(header.frames for header in headers)]
        largest = max(headers, key=lambda header: header.pixels)
        channels = max(header.channels for header in headers)
        self.header = largest._replace(channels=channels, frames=self._first_frames[-1])

    def _read_values(self, series: Any, frame: int) -> NDArray[Any]:
        """Read one frame as (H, W, C), touching only its own pages."""
        roles, shape = _roles(series), series.shape
        counts = [size if role == "F" else 1 for role, size in zip(roles, shape, strict=True)]
        index = tuple(
            slice(at, at + 1) if role == "F" else slice(None)
            for role, at in zip(roles, np.unravel_index(frame, counts), strict=True)
        )
        if series.dataoffset is not None and math.prod(counts) > 1:
            stored = series.dtype.newbyteorder(self._file.byteorder)
            whole = np.memmap(self._path, stored, "r", series.dataoffset, shape)
            values = np.array(whole[index], series.dtype)
        elif math.prod(counts) == 1 and (series.dataoffset is not None or len(series) == 1):
            _check_extent(series.keyframe, self._file)
            values = series.asarray(maxworkers=1).reshape(shape)
        else:
            values = self._read_pages(series, index)
        order = sorted(range(len(roles)), key=lambda axis: "FYXC".index(roles[axis]))
        height, width = shape[roles.index("Y")], shape[roles.index("X")]
        return values.transpose(order).reshape(height, width, -1)

    def _read_pages(self, series: Any, index: tuple[slice, ...]) -> NDArray[Any]:
        shape = series.shape
        split = next(i for i in range(len(shape)) if math.prod(shape[i:]) <= series.keyframe.size)
        numbers = np.arange(math.prod(shape[:split])).reshape(shape[:split])[index[:split]]
        values = np.empty((numbers.size, *shape[split:]), series.dtype)
        for value, number in zip(values, numbers.reshape(-1).tolist(), strict=True):
            _check_extent(series[number], self._file)
            value[...] = series[number].asarray(maxworkers=1).reshape(value.shape)
        in_page = (slice(None),) * split + index[split:]
        return values.reshape(numbers.shape + shape[split:])[in_page]

    def _read_mask_page(self, shape: tuple[int, ...]) -> Mask | None:
        """GDAL keeps a picture's valid area as a further, one-bit page."""
        for series in self._file.series:
            if series.keyframe.is_mask and series.shape == shape and series not in self._series:
                return series.asarray(maxworkers=1) > 0
        return None


def _is_whole(series: Any) -> bool:
    return all(page is not None for page in series)


def _is_extra(series: Any) -> bool:
    is_slide_extra = series.kind == "svs" and series.name in SLIDE_EXTRAS
    return series.keyframe.is_reduced or series.keyframe.is_mask or is_slide_extra


def _ends_early(file: Any) -> bool:
    """tifffile gives the pages that it can reach, so compare them with what the file promises."""
    handle, layout = file.filehandle, file.tiff
    if last := file.pages[-1].offset:
        handle.seek(last)
        (tag_count,) = struct.unpack(layout.tagnoformat, handle.read(layout.tagnosize))
        handle.seek(last + layout.tagnosize + tag_count * layout.tagsize)
        if any(handle.read(layout.offsetsize).ljust(layout.offsetsize, b"?")):
            return True  # The last page does not say that it is the last.
    planes = sum(series.size // series.keyframe.size for series in file.series)
    return planes < (file.imagej_metadata or {}).get("images", 0)


def _check_extent(page: Any, file: Any) -> None:
    """Some codecs fill in what a truncated file lacks."""
    ends = map(sum, zip(page.dataoffsets, page.databytecounts, strict=False))
    if page.keyframe.compression != 1 and max(ends, default=0) > file.filehandle.size:
        raise InputError("damaged or cut short: the file ends before its pixels do")


def _roles(series: Any) -> str:
    """For each axis: Y, X, C for channels, or F for frames."""
    axes, shape = series.axes, series.shape
    if axes.endswith("QYX") and shape[-1] <= MOST_UNNAMED_CHANNELS < min(shape[-3:-1]):
        axes = axes[:-3] + "YXS"  # An (H, W, C) array, which tifffile stores as H pages.
    if "Y" not in axes or "X" not in axes:
        raise InputError(f"a TIFF with axes {axes} is not a picture")
    last = axes.index("X")
    return "".join(
        axis if axis in "YX" else "C" if axis in CHANNEL_AXES or (axis == "Q" and i > last) else "F"
        for i, axis in enumerate(axes)
    )


def _header(series: Any) -> Header:
    axes = list(zip(_roles(series), series.shape, strict=True))
    height, width, channels, frames = (
        math.prod(size for role, size in axes if role == wanted) for wanted in "YXCF"
    )
    is_palette = series.keyframe.photometric == PHOTOMETRIC.PALETTE
    return Header(height, width, 3 if is_palette else channels, frames)


def _has_named_channels(series: Any) -> bool:
    """Stains and wavelengths, as against the samples of a pixel."""
    return series.sizes.get("channel", 1) > 1 or series.sizes.get("wavelength", 1) > 1


def _split_alpha(pixels: NDArray[Any], page: Any) -> tuple[NDArray[Any], Mask | None]:
    alphas = (EXTRASAMPLE.ASSOCALPHA, EXTRASAMPLE.UNASSALPHA)
    marked = [i for i, sample in enumerate(page.extrasamples) if sample in alphas]
    if not marked or pixels.shape[2] != page.samplesperpixel:
        return pixels, None
    band = page.samplesperpixel - len(page.extrasamples) + marked[0]
    alpha = pixels[..., band]
    opaque = alpha > 0
    # GDAL and tifffile call any fourth band alpha. A real one is mostly clear or solid.
    if np.count_nonzero(opaque & (alpha < alpha.max())) > np.count_nonzero(opaque) / 2:
        return pixels, None
    is_last = band == pixels.shape[2] - 1
    return (pixels[..., :-1] if is_last else np.delete(pixels, band, axis=2)), opaque


def _as_seen(pixels: NDArray[Any], page: Any) -> NDArray[Any]:
    """Convert to values that rise with brightness: grey, RGB or bands."""
    photometric, bits = page.photometric, page.bitspersample
    if photometric == PHOTOMETRIC.PALETTE and page.colormap is not None and pixels.shape[2] == 1:
        colours = page.colormap.T >> (8 if page.colormap.max() > 255 else 0)
        return colours.astype(np.uint8)[pixels[..., 0].astype(f"u{pixels.itemsize}", copy=False)]
    if pixels.dtype == bool:
        pixels, bits = pixels * np.uint8(255), 8
    if photometric in (PHOTOMETRIC.MINISWHITE, PHOTOMETRIC.SEPARATED):
        white = 2**bits - 1 if pixels.dtype.kind == "u" else -1 if pixels.dtype.kind == "i" else 1
        pixels = white - pixels
        if photometric == PHOTOMETRIC.SEPARATED and pixels.shape[2] == 4 and white > 0:
            lit = pixels[..., :3] * (pixels[..., 3:] / np.float32(white))
            return lit if pixels.dtype.kind == "f" else np.rint(lit, out=lit).astype(pixels.dtype)
    if photometric == PHOTOMETRIC.YCBCR and page.compression not in JPEG_COMPRESSIONS:
        return _to_rgb(pixels, "YCbCr")  # The JPEG codec converts by itself.
    return _to_rgb(pixels, "LAB") if photometric == PHOTOMETRIC.CIELAB else pixels


def _to_rgb(pixels: NDArray[Any], mode: str) -> NDArray[Any]:
    import PIL.Image

    if pixels.itemsize != 1 or pixels.shape[2] != 3:
        raise InputError(f"only 8-bit {mode} can be read; export it as RGB")
    picture = PIL.Image.frombytes(mode, pixels.shape[1::-1], pixels.tobytes())
    return np.asarray(picture.convert("RGB"))
