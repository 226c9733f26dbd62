"""What reading gives, and what it takes to read the same way again."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from multiseg_cli.errors import InputError

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from multiseg_cli.image import Image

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
    """``channels`` count from 1. ``mask`` (black is left out) and ``edges`` are image files."""

    channels: tuple[int, ...] | None = None
    value_range: tuple[float, float] | None = None
    exif: bool = True
    mask: Path | None = None
    edges: Path | None = None
    max_pixels: int = DEFAULT_MAX_PIXELS


class Header(NamedTuple):
    """The size of a file's largest frame as stored, before any EXIF turn, and how many it has."""

    height: int
    width: int
    channels: int
    frames: int

    @property
    def pixels(self) -> int:
        return self.height * self.width


def check_size(header: Header, max_pixels: int) -> None:
    if header.pixels * header.channels * header.frames == 0:
        raise InputError("the image has no pixels")
    allowed = max_pixels * CHANNELS_AT_LIMIT // max(header.channels, CHANNELS_AT_LIMIT)
    if header.pixels > allowed:
        bands = f" for {header.channels} channels" if allowed < max_pixels else ""
        raise InputError(
            f"{header.width}×{header.height} is {header.pixels / 1e6:,.6g} megapixels, "
            f"past the limit of {allowed / 1e6:,.6g}{bands}"
        )


@dataclass(frozen=True)
class Origin:
    """Which frame of which file was read, and how.

    ``path`` is absolute and ``digest`` its SHA-256. ``frame`` counts from 1; a lone image has None.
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
    is the middle pixel's size on the ground.
    """

    is_tiff: bool = False
    orientation: int = 1
    geo_tags: dict[str, Any] | None = None
    pixel_size: tuple[float, float] | None = None
    unit: str | None = None


@dataclass(frozen=True)
class Source:
    """One frame, for the engine (``image``) and for the writers.

    ``pixels`` is (H, W, C): the chosen channels, upright, in the file's own units. ``notes`` tell
    the user what was guessed.
    """

    image: "Image"
    pixels: "NDArray[Any]"
    origin: Origin
    metadata: Metadata
    notes: tuple[str, ...] = ()
