"""What the benchmarks share: the data, the peers, and timing on one core."""

import argparse
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import cv2
import imageio.v3 as imageio
import numpy as np
from numpy.typing import NDArray
from scipy import ndimage
from skimage.feature import peak_local_max
from skimage.filters import gaussian, threshold_otsu
from skimage.segmentation import felzenszwalb, watershed
from threadpoolctl import threadpool_limits

from multiseg_cli import segment
from multiseg_cli.arrays import Bytes, Ints
from multiseg_cli.evaluate import (
    ImageScore,
    Truth,
    read_truth,
    score_hierarchy,
    score_label_maps,
    summarise,
)
from multiseg_cli.presets import Preset, preset_names

Segmenter = Callable[[Bytes], Any]
CLASS_COUNTS = (*range(2, 9), 10, 12, 16, 20, 24, 32)  # A K-way cut is scored at these.
USUAL_PRESETS = [name for name in preset_names() if name != "swa-max"]  # That needs its extra.
FELZENSZWALB, OPENCV = "scikit-image felzenszwalb", "OpenCV graph segmentation"
OTSU = "Otsu and a watershed"


def _felzenszwalb(picture: Bytes, coarseness: float = 1) -> Ints:
    return felzenszwalb(picture, 300 * coarseness, 0.8, round(240 * coarseness))


def _opencv_graph(picture: Bytes, coarseness: float = 1) -> Ints:
    create = cv2.ximgproc.segmentation.createGraphSegmentation
    return create(0.8, 500 * coarseness, round(400 * coarseness)).processImage(picture)


def _opencv_hfs(picture: Bytes, coarseness: float = 1) -> Ints:
    segmenter = cv2.hfs.HfsSegment_create(*picture.shape[:2])
    segmenter.setSegEgbThresholdII(segmenter.getSegEgbThresholdII() * coarseness**0.5)
    segmenter.setMinRegionSizeII(round(segmenter.getMinRegionSizeII() * coarseness))
    return segmenter.performSegmentCpu(np.ascontiguousarray(picture[..., ::-1]), False)


def otsu_watershed(picture: NDArray[Any]) -> Ints:
    """The usual scikit-image script for counting. The objects are the smaller class."""
    smooth = gaussian(picture.mean(axis=2) if picture.ndim == 3 else picture, 1)
    inside = smooth > threshold_otsu(smooth)
    inside = ~inside if inside.mean() > 0.5 else inside
    distance = gaussian(ndimage.distance_transform_edt(inside), 1)
    spacing = max(round(0.7 * np.quantile(distance[inside], 0.95)), 3) if inside.any() else 3
    peaks = peak_local_max(distance, spacing, threshold_abs=2, exclude_border=False)
    markers = np.zeros(inside.shape, np.int32)
    markers[*peaks.T] = np.arange(1, len(peaks) + 1)
    return watershed(-distance, markers, mask=inside)


PEERS: dict[str, Callable[..., Ints]] = {
    FELZENSZWALB: _felzenszwalb,
    OPENCV: _opencv_graph,
    "OpenCV HFS": _opencv_hfs,
}


def parser(description: str | None) -> argparse.ArgumentParser:
    result = argparse.ArgumentParser(description=description)
    result.add_argument("--data", type=Path, default=Path("data"), help="as `make data` leaves it")
    result.add_argument("--split", default="val")
    result.add_argument("--every", type=int, default=1, help="use only every n-th image")
    return result


def photo_paths(options: argparse.Namespace) -> list[Path]:
    paths = sorted((options.data / "images" / options.split).glob("*.jpg"))[:: options.every]
    if not paths:
        raise SystemExit(f"no images in {options.data}/images/{options.split}; run `make data`")
    return paths


def read_photos(options: argparse.Namespace) -> tuple[list[Bytes], list[Truth]]:
    paths, folder = photo_paths(options), options.data / "groundTruth" / options.split
    return [imageio.imread(p) for p in paths], [read_truth(folder / f"{p.stem}.mat") for p in paths]


def labels_of(preset: str, picture: Bytes, k: int | None = None) -> Ints:
    """Array in, label map out, as a user of the Python API does it."""
    return segment(picture, preset).cut(k)


def ours(presets: Iterable[str]) -> dict[str, Segmenter]:
    return {name: partial(labels_of, name) for name in presets}


def score_preset(preset: Preset, photo: Bytes, truth: Truth) -> ImageScore:
    result = segment(photo, preset)
    if result.hierarchy is None:
        return score_label_maps([result.cut(k) for k in CLASS_COUNTS], truth)
    return score_hierarchy(result.hierarchy, truth)


def covering(labels: Ints, truth: Ints) -> float:
    return summarise([score_label_maps([labels], Truth.from_labels([truth]))]).cover_ods or 0.0


def mean_seconds(
    segmenters: Mapping[str, Segmenter], pictures: Sequence[Bytes]
) -> dict[str, float]:
    """Warm, on one core. They take turns on each picture, so that drift touches all alike."""
    cv2.setNumThreads(1)
    totals = dict.fromkeys(segmenters, 0.0)
    with threadpool_limits(1):
        for run in segmenters.values():
            run(pictures[0])
        for picture in pictures:
            for name, run in segmenters.items():
                start = time.perf_counter()
                run(picture)
                totals[name] += time.perf_counter() - start
    return {name: total / len(pictures) for name, total in totals.items()}


def mosaic(photos: Sequence[Bytes], side: int) -> Bytes:
    """side × side different photos: a large picture with detail all over."""
    wide = [photo if photo.shape[0] < photo.shape[1] else photo.swapaxes(0, 1) for photo in photos]
    rows = [[wide[(y * side + x) % len(wide)] for x in range(side)] for y in range(side)]
    return np.vstack([np.hstack(row) for row in rows])


def enlarged(photo: Bytes, factor: float) -> Bytes:
    return cv2.resize(photo, None, fx=factor, fy=factor, interpolation=cv2.INTER_CUBIC)


def heading(*cells: str) -> None:
    print()
    row(*cells)
    print("|" + "---|" * len(cells))


def row(*cells: object) -> None:
    """One line of a Markdown table. Floats are scores, to three places."""
    texts = (f"{cell:.3f}" if isinstance(cell, float) else str(cell) for cell in cells)
    print("|", " | ".join(texts), "|", flush=True)
