"""A picture as tiles, at full size and halved again and again until one tile holds it."""

import base64
from pathlib import Path
from typing import Any, NamedTuple

import imagecodecs
import numpy as np
import PIL.Image

from multiseg_cli.arrays import Bytes, Floats
from multiseg_cli.files.source import Source
from multiseg_cli.files.write.painting import shown_planes
from multiseg_cli.report.assets import write_script

TILE = 1536
FULL_QUALITY, REDUCED_QUALITY = 95, 88
# These have lost more than a good JPEG loses, and a PNG of one is several times its size.
LOSSY_SUFFIXES = {".jpg", ".jpeg", ".jpe", ".jfif", ".mpo", ".avif", ".svs", ".ndpi"}


class Picture(NamedTuple):
    """(Z, H, W, C) ``values``. Where they are the file's own, ``tones`` (C, 256) shows them."""

    values: Bytes
    is_lossy: bool
    tones: Bytes | None = None

    @classmethod
    def of(cls, source: Source, shape: list[int]) -> "Picture":
        image, is_lossy = source.image, source.origin.path.suffix.lower() in LOSSY_SUFFIXES
        planes = shown_planes(image)
        sides = -1, *shape[-2:], len(planes)
        if source.pixels.dtype != np.uint8 or not (image.is_colour or len(image.channels) == 1):
            return cls(as_bytes(planes).reshape(sides), is_lossy)
        own = source.pixels[..., : len(planes)].reshape(*image.shape, -1)
        kept = ... if image.valid.all() else image.valid
        tones = np.zeros((len(planes), 256), np.float32)
        for channel, tone in enumerate(tones):
            tone[own[..., channel][kept]] = planes[channel][kept]
        if kept is not ...:  # What was masked stays out of a report that is shared.
            own = own * image.valid[..., None]
        return cls(own.reshape(sides), is_lossy, np.maximum.accumulate(as_bytes(tones)).T)


def write_tiles(folder: Path, picture: Picture) -> dict[str, Any]:
    """Write Z-LEVEL-ROW-COLUMN.js, and return what the page must know of them."""
    for z, plane in enumerate(picture.values):
        level = 0
        while True:
            for row, column in np.ndindex(*(-(-side // TILE) for side in plane.shape[:2])):
                tile = plane[TILE * row :, TILE * column :][:TILE, :TILE]
                url = _encode(tile, level, picture.is_lossy)
                write_script(folder / f"{z}-{level}-{row}-{column}.js", url)
            if max(plane.shape[:2]) <= TILE:
                break
            plane = np.atleast_3d(np.asarray(PIL.Image.fromarray(_plain(plane)).reduce(2)))
            level += 1
    tones = None if picture.tones is None else picture.tones.tolist()
    return {"shape": picture.values.shape[:3], "tile": TILE, "top": level, "tones": tones}


def as_bytes(planes: Floats) -> Bytes:
    return np.stack([(255 * plane + 0.5).astype(np.uint8) for plane in planes], axis=-1)


def jpeg(pixels: Bytes, quality: int = REDUCED_QUALITY) -> bytes:
    return bytes(imagecodecs.jpeg8_encode(_plain(pixels), quality, subsampling="444"))


def _plain(pixels: Bytes) -> Bytes:
    """As encoders want it: contiguous, and with no axis for one channel."""
    return np.ascontiguousarray(pixels[..., 0] if pixels.shape[2] == 1 else pixels)


def _encode(tile: Bytes, level: int, is_lossy: bool) -> str:
    if level or is_lossy:
        kind, content = "jpeg", jpeg(tile, REDUCED_QUALITY if level else FULL_QUALITY)
    else:
        up = imagecodecs.PNG.FILTER.UP
        kind, content = "png", bytes(imagecodecs.png_encode(_plain(tile), 1, filter=up))
    return f"data:image/{kind};base64,{base64.b64encode(content).decode()}"
