"""Time whole commands, from start to exit, and each output kind through Python."""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from unittest import mock

import imageio.v3 as imageio
from common import USUAL_PRESETS, enlarged, heading, mosaic, parser, photo_paths, read_photos, row
from threadpoolctl import threadpool_limits

from multiseg_cli.files.read.images import read_source
from multiseg_cli.files.result import Result
from multiseg_cli.files.write.kinds import KINDS
from multiseg_cli.presets import load_preset

MULTISEG = str(Path(sys.executable).with_name("multiseg"))
SAMPLES = Path(__file__).parents[1] / "sample_images"
FELZENSZWALB_SCRIPT = """
import sys, imageio.v3 as io
from skimage.segmentation import felzenszwalb
photo = io.imread(sys.argv[1])
labels = felzenszwalb(photo, 300, 0.8, 240)
io.imwrite(sys.argv[2] + "/labels.png", labels.astype("uint16"))
photo[1:, 1:][(labels[1:, 1:] != labels[:-1, 1:]) | (labels[1:, 1:] != labels[1:, :-1])] = 255
io.imwrite(sys.argv[2] + "/overlay.jpg", photo)
"""
OPENCV_SCRIPT = """
import sys, cv2
segmenter = cv2.ximgproc.segmentation.createGraphSegmentation(0.8, 500, 400)
labels = segmenter.processImage(cv2.imread(sys.argv[1]))
cv2.imwrite(sys.argv[2] + "/labels.png", labels.astype("uint16"))
"""
# A child's peak memory starts at its parent's, so a small process does the measuring.
MEASURE_SCRIPT = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], check=True, capture_output=True)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""
NEW_FOLDER = "NEW"


def measure(title: str, *command: object, runs: int = 1, unit: float | None = None) -> float:
    """Print the median time and peak memory. The argument NEW is a fresh folder each time.

    With a ``unit``, the time is also given as a multiple of it; 0 stands for the time itself.
    """
    results = []
    for _ in range(runs):
        with tempfile.TemporaryDirectory() as folder:
            words = [folder if word == NEW_FOLDER else str(word) for word in command]
            printed = subprocess.check_output([sys.executable, "-c", MEASURE_SCRIPT, *words])
        results.append([float(word) for word in printed.split()])
    seconds, kilobytes = map(statistics.median, zip(*results, strict=True))
    multiple = [] if unit is None else [f"{seconds / (unit or seconds):.2f}"]
    row(title, f"{seconds:.2f}", f"{kilobytes / 1024:,.0f}", *multiple)
    return seconds


def run(title: str, *arguments: object, runs: int = 1) -> None:
    measure(title, MULTISEG, "run", "-o", NEW_FOLDER, *arguments, runs=runs)


def start(options: argparse.Namespace, scratch: Path) -> None:
    """A newcomer's first commands, from an empty kernel cache, and then later runs."""
    heading("Starting, on one BSDS photo", "s", "MB", "× the script")
    photo, out = photo_paths(options)[0], scratch / "first"
    truth = options.data / "groundTruth" / options.split / f"{photo.stem}.mat"
    script = sys.executable, "-c", FELZENSZWALB_SCRIPT
    unit = measure("A `felzenszwalb` script", *script, photo, NEW_FOLDER, runs=11, unit=0)
    measure("`--help`", MULTISEG, "--help", runs=7, unit=unit)
    with mock.patch.dict(os.environ, NUMBA_CACHE_DIR=str(scratch / "kernels")):
        for words in (
            ("run", "-o", out, photo),
            ("cut", "-k", 5, "-o", NEW_FOLDER, out),
            ("report", out),
            ("eval", out, truth),
        ):
            measure(f"The first `{words[0]}`", MULTISEG, *words, unit=unit)
        measure("Later `run`s", MULTISEG, "run", "-o", NEW_FOLDER, photo, runs=11, unit=unit)


def single(options: argparse.Namespace, scratch: Path) -> None:
    """Each preset and command on one picture, with the default outputs."""
    imageio.imwrite(large := scratch / "large.jpg", mosaic(read_photos(options)[0], 9), quality=92)
    for title, path, runs in ("One photo", photo_paths(options)[0], 3), ("12.5 MP", large, 1):
        heading(title, "s", "MB")
        for name in USUAL_PRESETS:
            if path != large or name != "swa-paper":  # It has no tiles.
                run(f"`run --preset {name}`", "--preset", name, path, runs=runs)
        out, point = scratch / path.stem, ("--point", "200,200")
        subprocess.run([MULTISEG, "run", path, "-o", out], check=True, capture_output=True)
        for name, *words in (
            ("`pick` on the image", "pick", path, *point),
            ("`pick` on its pyramid", "pick", out / "pyramid", *point),
            ("`cut`", "cut", out, "-k", "20"),
        ):
            measure(name, MULTISEG, *words, "-o", NEW_FOLDER, runs=runs)
        measure("`report`", MULTISEG, "report", out)


def batch(options: argparse.Namespace, scratch: Path) -> None:
    heading("Batches", "s", "MB")
    train, split = options.data / "images/train", options.data / "images" / options.split
    for jobs in (1, 2):
        run(f"`run -j {jobs}`, 200 photos", "-j", jobs, train, runs=5)
    measure("`run`, 100 photos", MULTISEG, "run", "-o", scratch / "out", split)
    measure(
        "`cut -k 20` of those",
        MULTISEG,
        "cut",
        "-k",
        20,
        "-o",
        NEW_FOLDER,
        scratch / "out/pyramid",
        runs=3,
    )
    measure(
        "`eval` of those",
        MULTISEG,
        "eval",
        scratch / "out",
        options.data / "groundTruth" / options.split,
    )
    measure("`report` of those", MULTISEG, "report", scratch / "out")


def _milliseconds(action: Callable[[], object], runs: int) -> str:
    action()
    start = time.perf_counter()
    for _ in range(runs):
        action()
    return f"{(time.perf_counter() - start) * 1000 / runs:,.1f}"


def stages(options: argparse.Namespace, scratch: Path) -> None:
    heading("ms, warm, `swa`", "BSDS photo", "12 MP photo")
    imageio.imwrite(scratch / "large.jpg", enlarged(imageio.imread(SAMPLES / "rocket.jpg"), 6.6))
    with threadpool_limits(1):
        columns = [
            _stages_of(photo_paths(options)[1], scratch, 20),
            _stages_of(scratch / "large.jpg", scratch, 1),
        ]
    for name in columns[0]:
        row(name, *(column[name] for column in columns))


def _stages_of(path: Path, scratch: Path, runs: int) -> dict[str, str]:
    preset, source = load_preset("swa"), read_source(path)
    segmentation = preset.segment(source.image)
    result = replace(
        Result.of(source, segmentation, name=path.name, provenance={}), labels=segmentation.cut()
    )
    actions: dict[str, Callable[[], object]] = {
        "Reading": lambda: read_source(path),
        "The engine and a cut": lambda: preset.segment(source.image).cut(),
    }
    actions |= {
        f"`{name}`": partial(kind.write, scratch / name, result) for name, kind in KINDS.items()
    }
    return {name: _milliseconds(action, runs) for name, action in actions.items()}


PARTS = {part.__name__: part for part in (start, single, batch, stages)}


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("parts", nargs="*", default=list(PARTS), help=", ".join(PARTS))
    options = arguments.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        for name in options.parts:
            PARTS[name](options, Path(scratch))


if __name__ == "__main__":
    main()
