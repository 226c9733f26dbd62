"""What the page loads for one image: a thumbnail, and a script that holds all its cuts."""

import base64
import json
import math
import os
import shlex
import zlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import imagecodecs
import numpy as np
import PIL.Image
from numpy.typing import NDArray

from multiseg_cli.arrays import Bytes, Floats, Ints
from multiseg_cli.errors import InputError
from multiseg_cli.files import atomic
from multiseg_cli.files.read.dumps import read_pyramid
from multiseg_cli.files.read.images import reread_source
from multiseg_cli.files.read.labels import read_label_stack, read_labels
from multiseg_cli.files.records import Record
from multiseg_cli.files.source import Origin, ReadOptions
from multiseg_cli.files.write.painting import paint_overlay, shown_planes
from multiseg_cli.files.write.volumes.sheet import Sheet
from multiseg_cli.regions.hierarchy import Hierarchy
from multiseg_cli.regions.segmentation import Segmentation

# About what a screen can show.
MOST_PIXELS = 2_000_000
LONGEST_SIDE = 4096
THUMBNAIL_SIDE = 320
THUMBNAIL_TINT = 0.2
JPEG_QUALITY = 88
BLANK_GREY = 0.5


def write_scene(folder: Path, record: Record, asset: Path) -> str | None:
    """Write ``asset`` as .jpg and .js. If the picture had to be left out, say why."""
    layers = _read_layers(folder, record)
    sheet = Sheet.of(record.shape) if len(record.shape) == 3 else None
    height, width = shown_shape(record)
    shape = _scaled((height, width), LONGEST_SIDE, math.sqrt(MOST_PIXELS / (height * width)))
    first = next(iter(layers.values()), None)
    # In saved labels, 0 may be the ground or a dropped region, which are to be seen.
    is_dump = first is not None and record.output("pyramid") in layers
    valid = first.leaves > 0 if first and is_dump else np.ones(record.shape, bool)
    try:
        source = reread_source(_origin_of(record), valid)
        image = sheet.picture(source.stack) if sheet and source.stack else source.image
        planes, warning = _resize(shown_planes(image), shape), None
    except InputError as error:
        planes, warning = np.full((1, *shape), BLANK_GREY, np.float32), str(error)

    def sampled(leaves: Ints, shape: tuple[int, int]) -> Ints:
        return _sample(sheet.lay_out(leaves) if sheet else leaves, shape)

    small = _scaled(shape, THUMBNAIL_SIDE)
    if first is None:
        thumbnail = _as_bytes(_resize(planes, small))
    else:
        labels = sampled(_saved_cut(first, record) if is_dump else first.leaves, small)
        thumbnail = paint_overlay(_resize(planes, small), labels, opacity=THUMBNAIL_TINT)
    atomic.write_bytes(asset.with_suffix(".jpg"), _jpeg(thumbnail))
    scene = {
        "picture": "data:image/jpeg;base64," + base64.b64encode(_jpeg(_as_bytes(planes))).decode(),
        "opening": _opening_count(first, record) if first and is_dump else None,
        "layers": [
            {
                "file": shell_word(file),
                "is_pyramid": file == record.output("pyramid"),
                "leaves": _pack(sampled(layer.leaves, shape)),
                "areas": _pack(np.bincount(layer.leaves.reshape(-1))),
                "merges": _pack(layer.merges),
                "ground": layer.ground,
            }
            for file, layer in layers.items()
        ],
    }
    script = f"document.currentScript.scene = {json.dumps(scene)};\n"
    atomic.write_text(asset.with_suffix(".js"), script)
    return warning


def shown_shape(record: Record) -> Sequence[int]:
    """A volume is shown as a sheet of slices."""
    return Sheet.of(record.shape).shape if len(record.shape) == 3 else record.shape


def shell_word(path: str) -> str:
    """Quote a path, as bytes if it would not survive being shown and copied."""
    if path.isprintable():
        return shlex.quote(path)
    return "$'" + "".join(f"\\x{byte:02x}" for byte in os.fsencode(path)) + "'"


def _read_layers(folder: Path, record: Record) -> dict[str, Hierarchy]:
    """By file: the hierarchy, or else each saved label map as one that has no merges."""
    layers, max_pixels = {}, record.options["max_pixels"]
    try:
        if file := record.output("pyramid"):
            dump = read_pyramid(folder / file, max_pixels=max_pixels)
            if dump.segmentation.hierarchy is not None:
                layers[file] = dump.segmentation.hierarchy
        if not layers:
            for file in record.outputs:
                if file.startswith(("labels/", "labels-k")):
                    read = read_label_stack if len(record.shape) == 3 else read_labels
                    labels = read(folder / file, max_pixels=max_pixels)
                    no_merges = np.empty((0, 2), np.int32), np.empty(0, np.float32)
                    layers[file] = Hierarchy(labels, *no_merges, int(labels.max()))
    except InputError as error:
        raise InputError(f"{file}: {error}") from error
    for file, layer in layers.items():
        if list(layer.leaves.shape) != record.shape or layer.leaf_count > layer.leaves.size:
            raise InputError(f"{file} does not match its record")
    return layers


def _saved_cut(hierarchy: Hierarchy, record: Record) -> Ints:
    cut = {key: value for key, value in record.cuts[0].items() if key != "regions"}
    segmentation = Segmentation(hierarchy, has_objects=record.has_objects)
    return segmentation.cut(**cut, min_size=record.min_size)


def _opening_count(hierarchy: Hierarchy, record: Record) -> int:
    """The saved cut's count before its limits. The count after them would give another cut."""
    cut = record.cuts[0]
    return int(hierarchy.leaf_labels(k=cut.get("k"), threshold=cut.get("threshold")).max())


def _origin_of(record: Record) -> Origin:
    channels, limits = record.options["channels"], record.options["value_range"]
    options = ReadOptions(
        channels=channels and tuple(channels),
        value_range=limits and tuple(limits),
        exif=record.options["exif"],
        max_pixels=record.options["max_pixels"],
        volume=len(record.shape) == 3,
    )
    return Origin(Path(record.source), record.digest, record.frame, options)


def _scaled(shape: Sequence[int], longest_side: int, factor: float = 1) -> tuple[int, int]:
    factor = min(factor, longest_side / max(shape), 1)
    return max(round(shape[0] * factor), 1), max(round(shape[1] * factor), 1)


def _resize(planes: Floats, shape: tuple[int, int]) -> Floats:
    box = PIL.Image.Resampling.BOX
    return np.array([PIL.Image.fromarray(plane).resize(shape[::-1], box) for plane in planes])


def _sample(labels: Ints, shape: tuple[int, int]) -> Ints:
    rows, columns = (
        (2 * np.arange(new) + 1) * old // (2 * new)
        for new, old in zip(shape, labels.shape, strict=True)
    )
    return labels.take(rows, axis=0).take(columns, axis=1)


def _as_bytes(planes: Floats) -> Bytes:
    return np.stack([(255 * plane + 0.5).astype(np.uint8) for plane in planes], axis=2)


def _jpeg(picture: Bytes) -> bytes:
    return bytes(imagecodecs.jpeg8_encode(picture, JPEG_QUALITY))


def _pack(values: NDArray[Any]) -> str:
    return base64.b64encode(zlib.compress(values.astype("<i4").tobytes(), 3)).decode()
