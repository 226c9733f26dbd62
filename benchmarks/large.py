"""Large pictures: detail on a sheet of photos, enlarged photos, thin things, and the cost."""

import argparse
import sys
import tempfile
from dataclasses import replace
from pathlib import Path
from typing import Any

import cv2
import imageio.v3 as imageio
import numpy as np
from commands import MULTISEG, NEW_FOLDER, OPENCV_SCRIPT, measure
from common import enlarged, heading, mosaic, parser, read_photos, row
from numpy.typing import NDArray

from multiseg_cli import segment
from multiseg_cli.arrays import Bytes, Ints
from multiseg_cli.evaluate import ImageScore, Truth, score_hierarchy, score_label_maps, summarise
from multiseg_cli.image.resample import stretch

SHEET_SIDE, REGIONS_A_PHOTO, MANY = 6, 12, 20_000
CABLES, SPOTS = 6, 20


def _covering(labels: Ints, truth: Truth) -> float:
    upright = labels if labels.shape == truth.shape else labels.T
    return summarise([score_label_maps([upright], truth)]).cover_ods or 0.0


def _parts(whole: NDArray[Any]) -> list[NDArray[Any]]:
    return [part for line in np.vsplit(whole, SHEET_SIDE) for part in np.hsplit(line, SHEET_SIDE)]


def sheet(options: argparse.Namespace) -> None:
    """Tall photos lie on their side, both on the sheet and alone."""
    heading("Sheet of 6×6", "Covering alone", "On the sheet", "Loss", f"-k {MANY} gives")
    photos, truths = read_photos(options)
    count = SHEET_SIDE**2
    for first in sorted({*range(0, len(photos) - count, count), len(photos) - count}):
        picture = mosaic(photos[first : first + count], SHEET_SIDE)
        result = segment(picture, options.preset)
        singles = [segment(photo, options.preset).cut(REGIONS_A_PHOTO) for photo in _parts(picture)]
        alone, together = (
            float(np.mean(list(map(_covering, parts, truths[first:]))))
            for parts in (singles, _parts(result.cut(count * REGIONS_A_PHOTO)))
        )
        title = f"Photos {first + 1} to {first + count}"
        row(title, alone, together, alone - together, result.cut(MANY).max())


def enlargements(options: argparse.Namespace) -> None:
    def score(picture: Bytes, truth: Truth) -> ImageScore:
        hierarchy = segment(picture, options.preset).hierarchy
        assert hierarchy is not None
        leaves = stretch(hierarchy.leaves, truth.shape)
        return score_hierarchy(replace(hierarchy, leaves=leaves), truth, 33)

    heading("Photos", "F", "Covering")
    cases = list(zip(*read_photos(options), strict=True))
    for title, factor in ("As they are", 1), ("Enlarged 4×", 4):
        best = summarise([score(enlarged(photo, factor), truth) for photo, truth in cases])
        row(title, best.f_ods, best.cover_ods)


def drawn_scene(seed: int, noise: float) -> tuple[Bytes, Bytes]:
    """12 megapixels of sky, field and houses, and the labels of its cables and then its spots."""
    rng = np.random.default_rng(seed)
    picture, truth = np.empty((3000, 4000, 3), np.uint8), np.zeros((3000, 4000), np.uint8)
    picture[:] = np.linspace((120, 160, 220), (190, 210, 240), len(picture))[:, None]
    picture[2100:] = 70, 120, 60
    for left in range(100, 3900, 480):
        picture[rng.integers(1600, 1900) : 2400, left : left + 330] = rng.integers(40, 220, 3)
    y, x = np.ogrid[:3000, :4000]
    for i in range(CABLES):
        slope = i * rng.uniform(0.015, 0.02)
        across = (y[:1200] - 100 - 130 * i - slope * x) / np.hypot(1, slope)
        truth[:1200][(across >= 0) & (across < 8) & (x >= 200) & (x < 3800)] = 1 + i
    for i in range(SPOTS):
        top = int(rng.integers(1250, 1500) if i % 2 else rng.integers(2500, 2900))
        disc = np.hypot(*np.mgrid[-11.5:12, -11.5:12]) < 12
        truth[top : top + 24, 150 + 190 * i : 174 + 190 * i][disc] = 1 + CABLES + i
    colours = [(50, 50, 55)] * CABLES + [(230, 220, 60), (200, 50, 40)] * (SPOTS // 2)
    picture[truth > 0] = np.array(colours)[truth[truth > 0] - 1]
    grain = noise * rng.standard_normal(picture.shape, np.float32)
    return cv2.add(picture, grain, dtype=cv2.CV_8U), truth


def thin(options: argparse.Namespace) -> None:
    heading("Drawn scene at -k 60, least IoU", "Cables 8 wide", "Spots 24 wide")
    for seed, noise in enumerate((0, 4, 10)):
        picture, truth = drawn_scene(seed, noise)
        labels = segment(picture, options.preset).cut(60)
        shared = np.zeros((truth.max() + 1, labels.max() + 1))
        np.add.at(shared, (truth, labels), 1)
        best = (shared / (shared.sum(0) + shared.sum(1, keepdims=True) - shared)).max(axis=1)[1:]
        row(f"Noise of σ {noise}", float(best[:CABLES].min()), float(best[CABLES:].min()))


def cost(options: argparse.Namespace) -> None:
    heading("12.5 megapixels, whole process, labels only", "s", "MB")
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch, "mosaic.jpg")
        imageio.imwrite(path, mosaic(read_photos(options)[0], 9), quality=92)
        measure("OpenCV", sys.executable, "-c", OPENCV_SCRIPT, path, NEW_FOLDER)
        run = MULTISEG, "run", "--preset", options.preset, "--save", "labels", "-o", NEW_FOLDER
        for extra in ("-j", 2), ("-j", 1), ("-j", 2, "--megapixels", 1):
            measure(f"`{' '.join(map(str, extra))}`", *run, *extra, path, runs=3)


PARTS = {part.__name__: part for part in (sheet, enlargements, thin, cost)}


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("parts", nargs="*", default=list(PARTS), help=", ".join(PARTS))
    arguments.add_argument("--preset", default="swa")
    options = arguments.parse_args()
    for name in options.parts:
        PARTS[name](options)


if __name__ == "__main__":
    main()
