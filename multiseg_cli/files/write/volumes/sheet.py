"""A volume shown as one picture: evenly spaced slices side by side, each under its number."""

import dataclasses
import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import PIL.Image
import PIL.ImageDraw
import PIL.ImageFont
from numpy.typing import NDArray

from multiseg_cli.files.result import Result, required
from multiseg_cli.files.write.overlays import write_overlay, write_overlay_png
from multiseg_cli.image import Image
from multiseg_cli.image.stack import Stack

MOST_PANELS, MOST_PIXELS = 24, 16_000_000
LEAST_CAPTION, CAPTIONS_IN_A_WIDTH = 14, 16
LEAST_WIDTH = 40  # Room for a caption


class Sheet(NamedTuple):
    """``corners`` has the top left (row, column) of each slice that is shown, by its z from 0."""

    shape: tuple[int, int]
    corners: dict[int, tuple[int, int]]
    caption_height: int

    @classmethod
    def of(cls, volume_shape: Sequence[int]) -> "Sheet":
        depth, height, width = volume_shape
        count = max(min(depth, MOST_PANELS, MOST_PIXELS // (height * width)), 1)
        caption = max(LEAST_CAPTION, width // CAPTIONS_IN_A_WIDTH)
        down, across = height + caption, max(width, LEAST_WIDTH) + caption // 4
        columns = min(math.ceil(math.sqrt(count * down / across)), count)
        corners = {
            (2 * i + 1) * depth // (2 * count): (
                i // columns * down + caption,
                i % columns * across,
            )
            for i in range(count)
        }
        return cls((math.ceil(count / columns) * down, columns * across), corners, caption)

    def lay_out(self, volume: NDArray[Any]) -> NDArray[Any]:
        """Turn (..., Z, H, W) into (..., rows, columns), with 0 between the slices."""
        *others, _, height, width = volume.shape
        sheet = np.zeros((*others, *self.shape), volume.dtype)
        for z, (top, left) in self.corners.items():
            sheet[..., top : top + height, left : left + width] = volume[..., z, :, :]
        return sheet

    def picture(self, stack: Stack) -> Image:
        captions = PIL.Image.new("L", self.shape[::-1])
        pen, font = (
            PIL.ImageDraw.Draw(captions),
            PIL.ImageFont.load_default(self.caption_height * 0.8),
        )
        for z, (top, left) in self.corners.items():
            pen.text((left + 1, top - self.caption_height), f"z {z + 1}", 255, font)
        channels = self.lay_out(stack.strip.channels.reshape(-1, *stack.shape))
        channels = np.maximum(channels, np.asarray(captions) / np.float32(255))
        return Image(channels, self.lay_out(stack.valid), stack.strip.is_colour)


def write_sheet(stem: Path, result: Result) -> list[Path]:
    return write_overlay(stem, _flattened(result))


def write_sheet_png(stem: Path, result: Result) -> list[Path]:
    return write_overlay_png(stem, _flattened(result))


def _flattened(result: Result) -> Result:
    source, sheet = required(result.source, "source"), Sheet.of(result.valid.shape)
    image = sheet.picture(required(source.stack, "volume"))
    labels = sheet.lay_out(required(result.labels, "labels"))
    source = dataclasses.replace(source, image=image)
    return dataclasses.replace(result, source=source, valid=image.valid, labels=labels)
