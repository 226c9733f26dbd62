"""The kinds that a picture on disk has. Its overlay is reduced, and the others are as ever."""

import dataclasses
import math
from pathlib import Path

import numpy as np

from multiseg_cli.files.result import Result, required
from multiseg_cli.files.write.kinds import KINDS
from multiseg_cli.image import Image
from multiseg_cli.image.rasters import map_strips
from multiseg_cli.image.resample import shrink, stretch

MOST_SHOWN_PIXELS = 16_000_000
WINDOWED_KINDS = {
    **{
        name: KINDS[name]
        for name in ("labels", "pyramid", "regions", "summary", "outlines", "rois")
    },
    "overlay": dataclasses.replace(KINDS["overlay"], writer="windowed:write_overlay"),
    "overlay-png": dataclasses.replace(KINDS["overlay-png"], writer="windowed:write_overlay_png"),
}


def write_overlay(stem: Path, result: Result) -> list[Path]:
    return KINDS["overlay"].write(stem, _reduced(result))


def write_overlay_png(stem: Path, result: Result) -> list[Path]:
    return KINDS["overlay-png"].write(stem, _reduced(result))


def _reduced(result: Result) -> Result:
    """The shown planes and the labels in memory, shrunk by a whole factor."""
    from multiseg_cli.files.write.painting import shown_planes

    source, labels = required(result.source, "source"), required(result.labels, "labels")
    picture = required(source.stored, "picture")
    factor = math.ceil(math.sqrt(labels.size / MOST_SHOWN_PIXELS))
    height, width = (math.ceil(side / factor) for side in picture.shape)
    planes = np.empty((len(shown_planes(source.image)), height, width), np.float32)
    valid, small = np.empty((height, width), bool), np.empty((height, width), np.int32)

    def reduce(rows: slice) -> None:
        part = picture.window(rows, slice(0, picture.shape[1]))
        shape, top = (math.ceil(part.shape[0] / factor), width), rows.start // factor
        into = slice(top, top + shape[0])
        planes[:, into], valid[into] = shrink(shown_planes(part), part.valid, shape)
        small[into] = stretch(labels[rows], shape)

    map_strips(reduce, (*picture.shape, len(source.image.channels)), factor)
    source = dataclasses.replace(source, image=Image(planes, valid, len(planes) == 3), stored=None)
    return dataclasses.replace(result, source=source, valid=valid, labels=small)
