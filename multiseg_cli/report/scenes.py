"""What the page loads for one image: its card, its picture, all its cuts, and a tree to pick in."""

import dataclasses
import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import PIL.Image

from multiseg_cli.arrays import Bytes, Floats, Ints
from multiseg_cli.batch.request import describe_limits
from multiseg_cli.errors import InputError
from multiseg_cli.files import atomic
from multiseg_cli.files.read.dumps import read_pyramid
from multiseg_cli.files.read.images import read_source, reread_source
from multiseg_cli.files.read.labels import read_label_stack, read_labels
from multiseg_cli.files.records import Record
from multiseg_cli.files.source import Origin, ReadOptions, Source
from multiseg_cli.files.write.painting import paint_overlay, shown_planes
from multiseg_cli.files.write.volumes.sheet import Sheet
from multiseg_cli.regions.colours import leaf_colours
from multiseg_cli.regions.hierarchy import Hierarchy
from multiseg_cli.regions.limits import drop_regions
from multiseg_cli.regions.min_size import with_min_size
from multiseg_cli.regions.segmentation import Segmentation
from multiseg_cli.report.assets import pack, pack_runs, shell_word, write_script
from multiseg_cli.report.budget import describe_excess
from multiseg_cli.report.census import describe_sizes
from multiseg_cli.report.pictures import Picture, as_bytes, jpeg, write_tiles

FACTS = "facts.json"  # What the gallery needs. It is written last.
THUMBNAIL_SIDE = 320
THUMBNAIL_TINT = 0.2
BLANK_GREY = 128
PAINTED_KINDS = ("overlay-png", "overlay", "mean", "cutout", "mask", "boundaries")
NOTHING_TO_SEE = "No output shows the regions"
TO_SEE_MORE = "add pyramid to --save to explore its cuts"


def write_scene(folder: Path, record: Record, assets: Path) -> str | None:
    """Fill the folder ``assets``. If the picture or its cuts had to be left out, say why."""
    warning = excess = describe_excess(record)
    dump, maps = (None, {}) if excess else _read_results(folder, record)
    painted = None if dump or maps else _first_output(record, *PAINTED_KINDS)
    source = None
    try:
        if painted or not excess:
            source = _read_picture(folder, record, dump, painted)
    except InputError as error:
        warning = str(error)
    if source:
        picture = Picture.of(source, list(source.image.shape) if painted else record.shape)
        planes = shown_planes(source.image)
    else:
        shape = _thumbnail_shape(record.shape[-2:]) if excess else record.shape
        picture = Picture(np.full((*[1, *shape][-3:], 1), BLANK_GREY, np.uint8), False)
        planes = np.full((1, picture.values.size), BLANK_GREY / 255, np.float32)

    if painted:  # It is to be seen as it was saved.
        picture = picture._replace(tones=None)

    scene: dict[str, Any] = {"picture": write_tiles(assets, picture), "layers": [], "notes": []}
    labels = None
    if maps:
        labels = next(iter(maps.values()))
        scene["layers"] = [_saved_layer(file, each, planes) for file, each in maps.items()]
        scene["opening"] = int(labels.max())
    elif dump:
        labels, layer, scene["opening"] = _pyramid_layer(dump, record, planes)
        scene["layers"] = [layer]
    else:
        seen = f"This is the saved {painted.partition('/')[0]}" if painted else NOTHING_TO_SEE
        scene["notes"] = [f"{seen}." if excess else f"{seen}; {TO_SEE_MORE}."]
    if dump and len(record.shape) == 2:
        scene["pyramid"] = shell_word(str(record.output("pyramid")))
        _write_tree(assets / "tree.js", dump, has_own_leaves=bool(maps) or record.min_size > 1)
    write_script(assets / "scene.js", scene)
    atomic.write_bytes(assets / "card.jpg", jpeg(_thumbnail(source, labels, record)))
    sizes = describe_sizes(labels) if is_counted(record) and labels is not None else None
    atomic.write_text(assets / FACTS, json.dumps({"sizes": sizes, "is_whole": not warning}))
    return warning


def is_picked(record: Record) -> bool:
    return "hints" in record.cuts[0]


def is_counted(record: Record) -> bool:
    return record.has_objects and not is_picked(record)


def _read_results(folder: Path, record: Record) -> tuple[Segmentation | None, dict[str, Ints]]:
    """The hierarchy, and by file the label maps that it does not give."""
    dump, maps, max_pixels = None, {}, record.options["max_pixels"]
    try:
        if file := record.output("pyramid"):
            dump = read_pyramid(folder / file, max_pixels=max_pixels).segmentation
            dump = None if dump.hierarchy is None else dump
        if dump is None or is_picked(record):
            read = read_label_stack if len(record.shape) == 3 else read_labels
            for file in _outputs(record, "labels"):
                maps[file] = read(folder / file, max_pixels=max_pixels)
            if not maps and is_picked(record) and (file := _first_output(record, "mask")):
                maps[file] = np.minimum(read(folder / file, max_pixels=max_pixels), 1)
    except InputError as error:
        raise InputError(f"{file}: {error}") from error
    found = maps | ({str(record.output("pyramid")): _hierarchy_of(dump).leaves} if dump else {})
    for file, labels in found.items():
        if list(labels.shape) != record.shape or labels.max() > max(labels.size, 0xFFFF):
            raise InputError(f"{file} does not match its record")
    return dump, maps


def _outputs(record: Record, kind: str) -> list[str]:
    return [file for file in record.outputs if file.startswith((f"{kind}/", f"{kind}-k"))]


def _first_output(record: Record, *kinds: str) -> str | None:
    return next((file for kind in kinds for file in _outputs(record, kind)), None)


def _hierarchy_of(segmentation: Segmentation) -> Hierarchy:
    assert segmentation.hierarchy is not None
    return segmentation.hierarchy


def _read_picture(
    folder: Path, record: Record, dump: Segmentation | None, painted: str | None
) -> Source:
    channels, limits = record.options["channels"], record.options["value_range"]
    max_pixels = record.options["max_pixels"]
    if painted:
        try:
            return read_source(folder / painted, None, ReadOptions(max_pixels=max_pixels))
        except InputError as error:
            raise InputError(f"{painted}: {error}") from error
    options = ReadOptions(
        channels=channels and tuple(channels),
        value_range=limits and tuple(limits),
        exif=record.options["exif"],
        max_pixels=max_pixels,
        volume=len(record.shape) == 3,
    )
    # In saved labels, 0 may be the ground or a dropped region, which are to be seen.
    valid = _hierarchy_of(dump).leaves > 0 if dump else np.ones(record.shape, bool)
    return reread_source(Origin(Path(record.source), record.digest, record.frame, options), valid)


def _layer(file: str, hierarchy: Hierarchy, planes: Floats) -> dict[str, Any]:
    return {
        "file": shell_word(file),
        "leaves": pack_runs(hierarchy.leaves),
        "colours": pack(leaf_colours(hierarchy, planes), "u1"),
        "merges": pack(hierarchy.merges),
        "heights": pack(hierarchy.heights, "<f4"),
        "ground": hierarchy.ground,
    }


def _saved_layer(file: str, labels: Ints, planes: Floats) -> dict[str, Any]:
    no_merges = np.empty((0, 2), np.int32), np.empty(0, np.float32)
    return _layer(file, Hierarchy(labels, *no_merges, int(labels.max())), planes)


def _pyramid_layer(
    dump: Segmentation, record: Record, planes: Floats
) -> tuple[Ints, dict[str, Any], int]:
    """The saved cut, the layer with the run's limits, and the count before they drop any."""
    cut = {key: value for key, value in record.cuts[0].items() if key not in ("regions", "hints")}
    limited = with_min_size(dump, record.min_size)
    hierarchy = _hierarchy_of(limited)
    layer = _layer(str(record.output("pyramid")), hierarchy, planes) | {
        "is_pyramid": True,
        "limits": describe_limits(cut, record.min_size),
        "least": record.min_size if dump.has_objects else 1,
        "most": cut.get("max_size"),
    }
    if cut.get("exclude_edges"):
        leaves, is_inner = hierarchy.leaves, np.ones(hierarchy.leaf_count + 1, bool)
        is_inner[leaves[drop_regions(leaves, 1, None, leaves > 0) == 0]] = False
        layer["is_inner"] = pack(is_inner, "u1")
    whole = dataclasses.replace(limited, default_min_size=1).cut(
        cut.get("k"), threshold=cut.get("threshold")
    )
    labels = limited.cut(**cut) if layer["limits"] else whole
    return labels, layer, int(whole.max())


def _write_tree(path: Path, dump: Segmentation, *, has_own_leaves: bool) -> None:
    tree = dump.picker.tree
    content: dict[str, Any] = {
        name: pack(getattr(tree, name)) for name in ("parents", "leaves", "borders", "ranks")
    }
    content |= {"heights": pack(tree.heights, "<f8"), "has_colour": tree.has_colour}
    if has_own_leaves:
        content["runs"] = pack_runs(dump.picker.leaves)
    write_script(path, content)


def _thumbnail_shape(full: Sequence[int]) -> list[int]:
    factor = min(THUMBNAIL_SIDE / max(full), 1)
    return [max(round(side * factor), 1) for side in full]


def _thumbnail(source: Source | None, labels: Ints | None, record: Record) -> Bytes:
    """A volume is shown as a sheet of slices."""
    sheet = Sheet.of(record.shape) if len(record.shape) == 3 else None
    if sheet and labels is not None:
        labels = sheet.lay_out(labels)
    if source is None:
        planes = np.full((1, 1, 1), BLANK_GREY / 255, np.float32)
        full = sheet.shape if sheet else record.shape
    else:
        planes = shown_planes(
            sheet.picture(source.stack) if sheet and source.stack else source.image
        )
        full = planes.shape[1:]
    height, width = _thumbnail_shape(full)
    box = PIL.Image.Resampling.BOX
    small = np.array([PIL.Image.fromarray(plane).resize((width, height), box) for plane in planes])
    if labels is None:
        return as_bytes(small)
    rows, columns = (
        (2 * np.arange(new) + 1) * old // (2 * new)
        for new, old in zip((height, width), labels.shape, strict=True)
    )
    sampled = labels.take(rows, axis=0).take(columns, axis=1)
    return paint_overlay(small, sampled, opacity=THUMBNAIL_TINT)
