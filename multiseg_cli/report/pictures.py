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
        shown = as_bytes(planes).reshape(-1, *shape[-2:], len(planes))
        if source.pixels.dtype != np.uint8 or not (image.is_colour or len(image.channels) == 1):
            return cls(shown, is_lossy)
        own = source.pixels[..., : len(planes)].reshape(shown.shape)
        tones, valid = np.zeros((len(planes), 256), np.uint8), image.valid.reshape(shown.shape[:3])
        for channel, tone in enumerate(tones):
            tone[own[..., channel][valid]] = shown[..., channel][valid]
        if not valid.all():  # What was masked stays out of a report that is shared.
            own = own * valid[..., None]
        return cls(own, is_lossy, np.maximum.accumulate(tones, axis=1))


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
