"""What was found, apart from the rest: as a mask, and cut out of the picture."""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from multiseg_cli.arrays import Mask
from multiseg_cli.files.result import Result, required, with_extension
from multiseg_cli.files.source import Source
from multiseg_cli.files.write.painting import shown_planes
from multiseg_cli.files.write.png import write_png


def write_mask(stem: Path, result: Result) -> list[Path]:
    path = with_extension(stem, ".png")
    write_png(path, _foreground(result) * np.uint8(255))
    return [path]


def write_cutout(stem: Path, result: Result) -> list[Path]:
    """What is transparent is also black, so that the rest of the picture is really gone."""
    inside, picture = _foreground(result), _picture(required(result.source, "source"))
    cutout = np.full((*inside.shape, 4), np.iinfo(picture.dtype).max, picture.dtype)
    cutout[..., :3] = picture
    cutout *= inside[..., np.newaxis]
    path = with_extension(stem, ".png")
    write_png(path, cutout)
    return [path]


def _foreground(result: Result) -> Mask:
    labels = required(result.labels, "labels")
    return labels == 1 if result.has_classes else labels > 0


def _picture(source: Source) -> NDArray[Any]:
    """The file's own values if a PNG can hold them, and otherwise what the overlay shows."""
    image, pixels = source.image, source.pixels
    if pixels.dtype in (np.uint8, np.uint16) and (image.is_colour or len(image.channels) == 1):
        return pixels[..., : len(image.channels)]
    return np.moveaxis(255 * shown_planes(image) + 0.5, 0, 2).astype(np.uint8)
