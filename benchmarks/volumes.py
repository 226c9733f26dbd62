"""A 512×512×100 stack with --volume, against its slices one by one: CPU time and peak memory."""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import tifffile
from common import heading, row
from scipy import ndimage

SHAPE, GAP, RADIUS, PITCH = (100, 512, 512), 2, 10, 32


def draw_nuclei(path: Path, shape: tuple[int, int, int]) -> None:
    """One ball in each cell of a grid, blurred and noisy."""
    rng, cell = np.random.default_rng(0), (PITCH // GAP, PITCH, PITCH)
    light = np.zeros(shape, np.float32)
    places = np.moveaxis(np.indices(cell), 0, -1) * (GAP, 1, 1)
    for index in np.ndindex(*np.floor_divide(shape, cell)):
        ball = np.linalg.norm(places - rng.uniform(RADIUS, PITCH - RADIUS, 3), axis=-1) < RADIUS
        box = tuple(np.s_[i * side : (i + 1) * side] for i, side in zip(index, cell, strict=True))
        light[box] = ball * rng.uniform(0.5, 1)
    light = ndimage.gaussian_filter(light, (1, 0.8, 0.8))
    stack = np.array([rng.poisson(20 + 100 * plane).astype(np.uint16) for plane in light])
    metadata = {"axes": "ZYX", "unit": "um", "spacing": GAP}
    tifffile.imwrite(path, stack, imagej=True, resolution=(1, 1), metadata=metadata)


def cost(stack: Path, *options: str) -> tuple[float, float]:
    """CPU seconds and peak gigabytes of one command on one thread, with the default outputs."""
    with tempfile.TemporaryDirectory() as out:
        command = [sys.executable, "-m", "multiseg_cli", "run", str(stack), "-j", "1", "-o", out]
        child = subprocess.Popen(
            [*command, *options], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
        )
        _, status, usage = os.wait4(child.pid, 0)
    if status:
        raise SystemExit(f"multiseg run {' '.join(options)} failed")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e9


def main() -> None:
    arguments = argparse.ArgumentParser(description=__doc__)
    arguments.add_argument("presets", nargs="*", default=["swa", "swa-objects", "swa-classic"])
    presets = arguments.parse_args().presets
    with tempfile.TemporaryDirectory() as folder:
        small, stack = Path(folder, "small.tif"), Path(folder, "stack.tif")
        draw_nuclei(small, (PITCH // GAP, 2 * PITCH, 2 * PITCH))
        draw_nuclei(stack, SHAPE)
        heading("Preset", "Slices, CPU s", "Volume, CPU s", "Ratio", "Volume, peak GB")
        for preset in presets:
            ways = ("--preset", preset), ("--preset", preset, "--volume")
            for way in ways:  # Compiles the kernels.
                cost(small, *way)
            (apart, _), (whole, peak) = (cost(stack, *way) for way in ways)
            row(preset, f"{apart:.1f}", f"{whole:.1f}", f"{whole / apart:.2f}", f"{peak:.2f}")


if __name__ == "__main__":
    main()
