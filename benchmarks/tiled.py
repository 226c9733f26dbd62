"""Peak memory and time on a tiled TIFF that is drawn by windows, and agreement with an array."""

import argparse
import json
import math
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import tifffile
from numpy.typing import NDArray

TILE, PITCH, FIELD = 512, 41, 900  # Pixels: of the file's tiles, between nuclei, of a field
KINDS = "labels,overlay,pyramid,regions,outlines"


def draw_tiles(side: int) -> Iterator[NDArray[np.uint8]]:
    """One dark nucleus to each square of a grid, on pale fields with wavy borders."""
    rng, squares = np.random.default_rng(0), (side + TILE) // PITCH + 1
    centres = rng.uniform(14, PITCH - 14, (2, squares, squares)).astype(np.float32)
    radii = rng.uniform(6, 12, (squares, squares)).astype(np.float32)
    colours = rng.uniform(150, 240, (side // FIELD + 3, side // FIELD + 3, 3)).astype(np.float32)
    noise = rng.normal(0, 4, (2 * TILE, 2 * TILE, 3)).astype(np.float32)
    for top in range(0, side, TILE):
        for left in range(0, side, TILE):
            y, x = np.ogrid[top : top + TILE, left : left + TILE]
            square = y // PITCH, x // PITCH
            away = np.hypot(y % PITCH - centres[0][square], x % PITCH - centres[1][square])
            light = np.clip(away - radii[square], 0, 1).astype(np.float32) * 0.6 + 0.4
            waves = ((60 + 60 * np.sin(along / 170)).astype(int) for along in (x, y))
            tile = colours[(y + next(waves)) // FIELD, (x + next(waves)) // FIELD]
            down, across = rng.integers(TILE, size=2)
            tile = tile * light[..., None] + noise[down : down + TILE, across : across + TILE]
            yield tile.clip(0, 255).astype(np.uint8)


def draw(path: Path, megapixels: float) -> int:
    """Return the number of nuclei."""
    side = PITCH * math.ceil(math.sqrt(1e6 * megapixels) / PITCH)
    layout: dict[str, Any] = {"shape": (side, side, 3), "dtype": np.uint8, "tile": (TILE, TILE)}
    tifffile.imwrite(
        path, draw_tiles(side), bigtiff=True, compression="jpeg", maxworkers=1, **layout
    )
    return (side // PITCH) ** 2


def run(path: Path, preset: str, *options: str) -> tuple[Path, list[str]]:
    """The output folder, and the whole process's peak memory, time, CPU time and count."""
    folder = path.with_name(f"{path.name}-{preset}")
    command = ["-m", "multiseg_cli", "run", str(path), "--preset", preset, "-o", str(folder)]
    start = time.perf_counter()
    child = subprocess.Popen([sys.executable, *command, *options], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(child.pid, 0)
    if status:
        raise SystemExit(f"{preset} failed")
    record = json.loads((folder / "records" / f"{path.stem}.json").read_text())
    seconds = time.perf_counter() - start, usage.ru_utime + usage.ru_stime
    cells = f"{usage.ru_maxrss * 1024 / 1e9:.2f} GB", *(f"{each:.0f} s" for each in seconds)
    return folder, [*cells, f"{record['cuts'][0]['regions']:,}"]


def agreement(path: Path, preset: str) -> tuple[float, int]:
    """How well the labels made by windows cover an array's, and in how many pixels they differ."""
    from common import covering

    from multiseg_cli import segment

    folder, _ = run(path, preset)
    with np.load(folder / "pyramid" / f"{path.stem}.npz") as dump:
        assert json.loads(dump["header"].item())["by_windows"], "the file is too small for windows"
    windowed = tifffile.imread(folder / "labels" / path.name).astype(np.int32)
    whole = segment(tifffile.imread(path), preset).cut()
    return covering(windowed + 1, whole + 1), int(np.count_nonzero(windowed != whole))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--presets", nargs="+", default=["swa", "swa-objects"])
    parser.add_argument("--megapixels", type=float, default=400, help="0 leaves this part out")
    parser.add_argument("--compared", type=float, default=51, help="megapixels, or 0")
    parser.add_argument("--save", default=KINDS)
    parser.add_argument("-j", default=str(len(os.sched_getaffinity(0))))
    parser.add_argument("--folder", type=Path, default=Path(), help="on a disk with 4 GB free")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(dir=options.folder) as folder:
        if options.megapixels:  # First, as a child's peak counts from this process's.
            nuclei = draw(path := Path(folder, "large.tif"), options.megapixels)
            print(f"{options.megapixels:g} megapixels with {nuclei:,} nuclei, at -j {options.j}")
            print("| Preset | Peak memory | Time | CPU time | Regions |\n|---|---|---|---|---|")
            for preset in options.presets:
                _, cells = run(path, preset, "--save", options.save, "-j", options.j)
                print("|", " | ".join([preset, *cells]), "|", flush=True)
        if options.compared:
            draw(path := Path(folder, "small.tif"), options.compared)
            for preset in options.presets:
                score, differing = agreement(path, preset)
                print(f"{preset}, both ways: covering {score:.4f}, {differing:,} pixels differ")


if __name__ == "__main__":
    main()
