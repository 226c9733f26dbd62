"""The ``levels`` and ``salient`` kinds: arrays, and one sheet of captioned pictures."""

import math
from pathlib import Path
from typing import Any

import numpy as np
import PIL.Image
import PIL.ImageDraw
import PIL.ImageFont
from numpy.typing import NDArray

from multiseg_cli.arrays import Bytes
from multiseg_cli.files.result import Result, required, with_extension
from multiseg_cli.files.write.archive import write_arrays
from multiseg_cli.files.write.painting import paint_overlay, shown_planes, tints
from multiseg_cli.files.write.png import write_png
from multiseg_cli.image.resample import stretch

FORMAT = 1
PANEL_SIDE = 480
CAPTION_HEIGHT = 24
GAP = 8
# Outlines would hide regions smaller than this many pixels of a panel.
LEAST_OUTLINED_AREA = 100
OUTSIDE_BRIGHTNESS = 0.35


def write_levels(stem: Path, result: Result) -> list[Path]:
    levels = required(result.segmentation.levels, "levels")()
    shape = _panel_shape(result.valid.shape)
    panels = {title: _draw(_resize(picture, shape)) for title, picture in levels.pictures.items()}
    return _write(stem, levels.arrays, panels, shape)


def write_salient(stem: Path, result: Result) -> list[Path]:
    segments = required(result.segmentation.salient, "salient segments")()
    shape = _panel_shape(result.valid.shape)
    planes = shown_planes(required(result.source, "source").image)
    planes = np.stack([_resize(plane, shape) for plane in planes])
    panels = {}
    for rank, segment in enumerate(segments, 1):
        inside = _resize(segment.mask, shape)
        lit = planes * np.where(inside, 1, OUTSIDE_BRIGHTNESS)
        title = f"{rank}: level {segment.level}, saliency {segment.saliency:.3g}"
        panels[title] = paint_overlay(lit, inside.astype(np.int32) + 1, opacity=0)
    arrays = {
        "masks": np.array([s.mask for s in segments], bool).reshape(-1, *result.valid.shape),
        "saliency": np.array([s.saliency for s in segments], np.float64),
        "level": np.array([s.level for s in segments], np.int32),
    }
    return _write(stem, arrays, panels, shape)


def _write(
    stem: Path, arrays: dict[str, NDArray[Any]], panels: dict[str, Bytes], shape: tuple[int, int]
) -> list[Path]:
    paths = [with_extension(stem, ".npz"), with_extension(stem, ".png")]
    write_arrays(paths[0], {"format": np.array(FORMAT), **arrays})
    write_png(paths[1], _lay_out(panels or {"none": np.zeros((*shape, 3), np.uint8)}, shape))
    return paths


def _lay_out(panels: dict[str, Bytes], shape: tuple[int, int]) -> Bytes:
    width, height = max(shape[1], PANEL_SIDE // 2) + GAP, shape[0] + CAPTION_HEIGHT + GAP
    columns = min(math.ceil(math.sqrt(1.5 * len(panels) * height / width)), len(panels))
    rows = math.ceil(len(panels) / columns)
    sheet = PIL.Image.new("RGB", (columns * width + GAP, rows * height), "white")
    pen, font = PIL.ImageDraw.Draw(sheet), PIL.ImageFont.load_default(15)
    for i, (title, panel) in enumerate(panels.items()):
        left, top = GAP + i % columns * width, i // columns * height
        pen.text((left, top + 4), title, "black", font)
        sheet.paste(PIL.Image.fromarray(panel), (left, top + CAPTION_HEIGHT))
    return np.asarray(sheet)


def _panel_shape(shape: tuple[int, ...]) -> tuple[int, int]:
    scale = PANEL_SIDE / max(shape)
    return max(1, round(shape[0] * scale)), max(1, round(shape[1] * scale))


def _resize(picture: NDArray[Any], shape: tuple[int, int]) -> NDArray[Any]:
    """Floats are averaged, so that thin edges survive; labels take the nearest."""
    if picture.dtype.kind == "f":
        grey = PIL.Image.fromarray(np.ascontiguousarray(picture, np.float32))
        return np.asarray(grey.resize(shape[::-1], PIL.Image.Resampling.BOX))
    return stretch(picture, shape)


def _draw(picture: NDArray[Any]) -> Bytes:
    if picture.dtype.kind == "f":
        finite = np.nan_to_num(picture, posinf=0, neginf=0)
        grey = 255 * ((finite - finite.min()) / (np.ptp(finite) or 1))
        return np.dstack([grey.astype(np.uint8)] * 3)
    labels = np.maximum(picture, 0).astype(np.int32, order="C")
    if len(np.unique(labels)) * LEAST_OUTLINED_AREA > labels.size:
        return (tints()[labels % len(tints())] * (labels > 0)[..., np.newaxis]).astype(np.uint8)
    return paint_overlay((labels > 0)[None].astype(np.float32), labels, opacity=0.8)
