"""Pictures of a cut: the overlay, and each region in its mean colour."""

from pathlib import Path

import imagecodecs
import numpy as np

from multiseg_cli.arrays import Bytes
from multiseg_cli.files import atomic
from multiseg_cli.files.result import Result, required, with_extension
from multiseg_cli.files.write.painting import band_colours, paint_overlay, shown_planes
from multiseg_cli.files.write.png import write_png
from multiseg_cli.regions.values import measure_values

JPEG_LONGEST_SIDE = 65_500
JPEG_QUALITY = 88


def write_overlay(stem: Path, result: Result) -> list[Path]:
    if max(result.valid.shape) > JPEG_LONGEST_SIDE:
        return write_overlay_png(stem, result)
    path = with_extension(stem, ".jpg")
    encoded = imagecodecs.jpeg8_encode(_overlay(result), JPEG_QUALITY, subsampling="444")
    atomic.write_bytes(path, encoded)
    return [path]


def write_overlay_png(stem: Path, result: Result) -> list[Path]:
    path = with_extension(stem, ".png")
    write_png(path, _overlay(result))
    return [path]


def write_mean(stem: Path, result: Result) -> list[Path]:
    """8-bit values are shown as they are, and any others in the working range."""
    labels, source = required(result.labels, "labels"), required(result.source, "source")
    bands = len(source.image.channels)  # Channels that are all equal are one.
    means = np.nan_to_num(
        measure_values(labels, int(labels.max()), source.pixels[..., :bands]).mean
    )
    if source.pixels.dtype != np.uint8:
        low, high = np.transpose(source.image.ranges)
        means = 255 * np.clip((means - low) / (high - low), 0, 1)
    means = means[:, 0] if bands == 1 else means @ band_colours(bands).T
    means[0] = 0  # The mask, the ground, and whatever was dropped.
    path = with_extension(stem, ".png")
    write_png(path, np.rint(means).astype(np.uint8)[labels])
    return [path]


def _overlay(result: Result) -> Bytes:
    planes = shown_planes(required(result.source, "source").image)
    return paint_overlay(planes, required(result.labels, "labels"))
