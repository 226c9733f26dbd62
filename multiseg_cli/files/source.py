"""What reading gives, and what it takes to read the same way again."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from multiseg_cli.errors import InputError, TooLargeError
from multiseg_cli.files.units import PixelSize, convert

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from multiseg_cli.image import Image
    from multiseg_cli.image.stack import Stack
    from multiseg_cli.image.stored import StoredImage

DEFAULT_MAX_PIXELS = 250_000_000
# The pixel limit allows this many channels; a frame with more is allowed fewer pixels.
CHANNELS_AT_LIMIT = 8

# What counts as an image in a folder. The content, not the name, decides how a file is decoded.
# HEIF is listed so that a phone's photos are refused by name rather than passed over.
IMAGE_SUFFIXES = frozenset(
    {".png", ".apng", ".jpg", ".jpeg", ".jpe", ".jfif", ".mpo", ".webp", ".avif", ".gif", ".bmp"}
    | {".tif", ".tiff", ".btf", ".tf2", ".tf8", ".gtif", ".gtiff", ".geotiff", ".ptif", ".ptiff"}
    | {".lsm", ".stk", ".svs", ".qptiff", ".ndpi", ".jp2", ".jpx", ".jpf", ".j2k", ".j2c", ".jpc"}
    | {".qoi", ".tga", ".pbm", ".pgm", ".ppm", ".pnm", ".pfm", ".npy", ".heic", ".heif"}
)


@dataclass(frozen=True)
class ReadOptions:
    """``channels`` count from 1. ``mask`` (black is left out) and ``edges`` are image files.

    ``pixel_size`` takes the place of the file's own. With ``volume``, a z-stack is read whole.
    """

    channels: tuple[int, ...] | None = None
    value_range: tuple[float, float] | None = None
    exif: bool = True
    mask: Path | None = None
    edges: Path | None = None
    max_pixels: int = DEFAULT_MAX_PIXELS
    pixel_size: PixelSize | None = None
    volume: bool = False


class ZStack(NamedTuple):
    """The ``frames`` of time point ``t``, in order of z. All count from 1."""

    t: int
    frames: range


class Header(NamedTuple):
    """The size of a file's largest frame as stored, before any EXIF turn, and how many it has.

    Each frame of a stack is in one of ``z_stacks``, which may be one slice deep. Two have the same
    ``t`` if the file has further axes, such as stage positions. A lone image has none.
    With ``has_windows``, any part of a frame can be decoded without the rest.
    """

    height: int
    width: int
    channels: int
    frames: int
    z_stacks: tuple[ZStack, ...] = ()
    has_windows: bool = False

    @property
    def slices(self) -> int:
        return max((len(stack.frames) for stack in self.z_stacks), default=1)

    @property
    def time_points(self) -> int:
        return max((stack.t for stack in self.z_stacks), default=1)

    @property
    def pixels(self) -> int:
        return self.height * self.width


def allowed_pixels(header: Header, max_pixels: int) -> int:
    return max_pixels * CHANNELS_AT_LIMIT // max(header.channels, CHANNELS_AT_LIMIT)


def check_size(header: Header, max_pixels: int, slices: int = 1) -> None:
    """A volume counts with all its ``slices``."""
    if header.pixels * header.channels * header.frames == 0:
        raise InputError("the image has no pixels")
    allowed = allowed_pixels(header, max_pixels)
    if (pixels := header.pixels * slices) > allowed:
        bands = f" for {header.channels} channels" if allowed < max_pixels else ""
        depth = f"×{slices}" if slices > 1 else ""
        raise TooLargeError(
            f"{header.width}×{header.height}{depth} is {pixels / 1e6:,.6g} megapixels, "
            f"past the limit of {allowed / 1e6:,.6g}{bands}"
        )


@dataclass(frozen=True)
class Origin:
    """Which frame of which file was read, and how.

    ``path`` is absolute and ``digest`` its SHA-256. ``frame`` counts from 1; a lone image has None.
    For a volume it counts the file's z-stacks, and the only one has None.
    """

    path: Path
    digest: str
    frame: int | None
    options: ReadOptions


@dataclass(frozen=True)
class Metadata:
    """What outlives the pixels. Every field is a JSON value.

    ``orientation`` is the EXIF turn that was applied (1: none), ``geo_tags`` holds GeoTIFF tags by
    name, and ``pixel_size`` is the upright (width, height) of a pixel in ``unit``. On a map that
    is the middle pixel's size on the ground, unless ``is_size_given`` by the user. ``z_spacing``
    is the step between slices, in the same unit. A stack's frame has a ``z`` and a ``t``, from 1.
    """

    is_tiff: bool = False
    orientation: int = 1
    geo_tags: dict[str, Any] | None = None
    pixel_size: tuple[float, float] | None = None
    unit: str | None = None
    z_spacing: float | None = None
    is_size_given: bool = False
    z: int | None = None
    t: int | None = None
    is_tiled: bool = False

    def sized(self, size: PixelSize | None) -> "Metadata":
        """With the user's pixel size, if there is one. Without a depth, the file's own stays."""
        if size is None:
            return self
        depth = size.depth
        if depth is None and self.z_spacing is not None:
            depth = convert(self.z_spacing, str(self.unit), size.unit)
        sides = size.width, size.height
        return replace(self, pixel_size=sides, unit=size.unit, z_spacing=depth, is_size_given=True)


class Channels(NamedTuple):
    """(H, W, C) ``values`` to measure. NaN and ``nodata`` are gaps in one channel."""

    values: "NDArray[Any]"
    nodata: float | None = None


@dataclass(frozen=True)
class Source:
    """One frame, for the engine (``image``) and for the writers.

    ``pixels`` is (H, W, C): the chosen channels, upright, in the file's own units. ``notes`` tell
    the user what was guessed. ``all_channels`` is kept only on request, and only if some were
    chosen. A volume has a ``stack``, whose strip is the ``image``, and ``pixels`` of (Z, H, W, C).
    A picture on disk is ``stored``: then ``pixels`` is a ``Raster``, and ``image`` its first pixel.
    """

    image: "Image"
    pixels: "NDArray[Any]"
    origin: Origin
    metadata: Metadata
    notes: tuple[str, ...] = ()
    all_channels: Channels | None = None
    stack: "Stack | None" = None
    stored: "StoredImage | None" = None

    @property
    def measured(self) -> Channels:
        """Every channel of the file, which must have been read ``for_measuring``."""
        assert self.all_channels or self.origin.options.channels is None
        return self.all_channels or Channels(self.pixels)
