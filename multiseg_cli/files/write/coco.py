"""COCO annotations, for one image and for a batch. Masks are run lengths, so they are exact."""

import itertools
import json
from collections.abc import Iterable, Iterator
from pathlib import Path, PurePosixPath
from typing import Any

import numpy as np

from multiseg_cli.arrays import Bytes, Ints, Longs
from multiseg_cli.files import atomic
from multiseg_cli.files.result import Result, required, with_extension
from multiseg_cli.files.write.tables import compact_json, rows_of
from multiseg_cli.kernels import kernel
from multiseg_cli.regions.properties import measure_shapes

Entry = dict[str, Any]

OPENING = (
    '{"info":{"description":"multiseg"},"licenses":[],'
    '"categories":[{"id":1,"name":"object","supercategory":"object"}],"annotations":['
)
MOST_LETTERS = 7  # For one number of 32 bits and a sign.


def write_coco(stem: Path, result: Result) -> list[Path]:
    labels, frame = required(result.labels, "labels"), result.origin.frame
    name = PurePosixPath(result.name).with_name(result.origin.path.name)
    image = {"file_name": str(name), "height": labels.shape[0], "width": labels.shape[1]}
    if frame is not None:
        image |= {"frame": frame, "z": result.metadata.z, "t": result.metadata.t}
    path = with_extension(stem, ".json")
    _write(path, [(image, _annotations(labels))])
    return [path]


def combine_coco(files: Iterable[Path], path: Path) -> None:
    """One image's annotations are held at a time."""
    sets = (json.loads(file.read_bytes()) for file in files)
    _write(path, ((one["images"][0], one["annotations"]) for one in sets))


def _write(path: Path, images: Iterable[tuple[Entry, Iterable[Entry]]]) -> None:
    listed, numbers = [], itertools.count(1)
    with atomic.writing(path, text=True) as file:
        file.write(OPENING)
        for image_id, (image, annotations) in enumerate(images, 1):
            listed.append(image | {"id": image_id})
            for annotation, number in zip(annotations, numbers, strict=False):
                entry = annotation | {"id": number, "image_id": image_id}
                file.write(("\n" if number == 1 else ",\n") + compact_json(entry))
        file.write(f'\n],"images":{compact_json(listed)}}}\n')


def _annotations(labels: Ints) -> Iterator[Entry]:
    count = int(labels.max())
    shapes, (text, ends) = measure_shapes(labels, count), _run_lengths(labels, count)
    boxes = np.hstack([shapes.box[:, :2], shapes.box[:, 2:] - shapes.box[:, :2]])
    columns = {"area": shapes.area[1:], "box": boxes[1:], "start": ends[:-1], "end": ends[1:]}
    for label, (area, box, start, end) in enumerate(rows_of(columns), 1):
        if area:
            yield {
                "label": label,
                "category_id": 1,
                "iscrowd": 0,
                "area": area,
                "bbox": box,
                "segmentation": {"size": labels.shape, "counts": text[start:end]},
            }


def _run_lengths(labels: Ints, count: int) -> tuple[str, Longs]:
    """All labels' masks as COCO's text, and where each ends. Runs go down the columns."""
    flat = labels.T.reshape(-1)
    edges = np.concatenate([[0], np.flatnonzero(flat[1:] != flat[:-1]) + 1, [flat.size]])
    owners = flat[edges[:-1]]
    run_ends = np.cumsum(np.bincount(owners, minlength=count + 1))
    letters = np.empty(MOST_LETTERS * (2 * len(owners) + count), np.uint8)
    ends = _spell_masks(edges, np.argsort(owners, kind="stable"), run_ends, letters)
    return letters[: ends[-1]].tobytes().decode(), ends


@kernel
def _spell_masks(edges: Longs, runs: Longs, run_ends: Longs, letters: Bytes) -> Longs:
    """Lengths outside and inside take turns. From the fourth, each is less the last of its sort."""
    ends, at = np.zeros(len(run_ends), np.int64), 0
    for label in range(1, len(run_ends)):
        own = runs[run_ends[label - 1] : run_ends[label]]
        position, last, before_last = 0, 0, 0
        for i in range(2 * len(own) + 1):
            edge = edges[own[i // 2] + i % 2] if i < 2 * len(own) else edges[-1]
            length = edge - position
            if length > 0 or i == 0:
                at = _spell(length - before_last if i > 2 else length, letters, at)
            position, last, before_last = edge, length, last
        ends[label] = at
    return ends


@kernel(inline=True)
def _spell(number: int, letters: Bytes, at: int) -> int:
    """Five bits a letter, the lowest first, and a sixth where more follow."""
    while True:
        bits, number = number & 0x1F, number >> 5
        is_last = number == (-1 if bits & 0x10 else 0)
        letters[at] = 48 + (bits if is_last else bits | 0x20)
        at += 1
        if is_last:
            return at
