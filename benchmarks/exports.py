"""The table beside scikit-image's, and how each export's time grows with the regions."""

import argparse
import dataclasses
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from common import heading, row
from scipy.spatial import KDTree
from skimage.measure import regionprops_table

from multiseg_cli.files.result import Result
from multiseg_cli.files.source import Metadata, Origin, ReadOptions, Source
from multiseg_cli.files.write.coco import combine_coco
from multiseg_cli.files.write.kinds import KINDS
from multiseg_cli.image import Image
from multiseg_cli.regions.segmentation import Segmentation

PITCH = 10  # A region has about its square in pixels.
EXPORTS = ("regions", "summary", "outlines", "rois", "coco", "mask", "cutout")
# Our columns that scikit-image has. It does no least Feret diameter, sums or physical twins.
PROPERTIES = (
    *("label", "area", "centroid", "bbox", "perimeter", "equivalent_diameter_area", "solidity"),
    *("axis_major_length", "axis_minor_length", "orientation", "feret_diameter_max"),
    *("intensity_mean", "intensity_std", "intensity_min", "intensity_max"),
)


def grains(count: int, *, as_holes: bool = False) -> Result:
    """Voronoi cells over RGB noise, with a pixel size. They may be holes in one region."""
    rng, across = np.random.default_rng(0), round(count**0.5 + 0.5)
    cells = np.indices((across, across)).reshape(2, -1).T[:count]
    sites, shape = (cells + rng.uniform(0.15, 0.85, cells.shape)) * PITCH, (across * PITCH,) * 2
    distance, nearest = KDTree(sites).query(np.indices(shape).reshape(2, -1).T)
    kept = distance < (0.4 * PITCH if as_holes else np.inf)
    labels = ((nearest + 1) * kept + as_holes).reshape(shape).astype(np.int32)
    pixels = rng.integers(0, 256, (*shape, 3), np.uint8)
    origin = Origin(Path("grains.tif"), "", None, ReadOptions())
    metadata = Metadata(pixel_size=(0.3, 0.3), unit="um")
    source = Source(Image.from_array(pixels), pixels, origin, metadata)
    result = Result.of(source, Segmentation(), name="grains", provenance={})
    return dataclasses.replace(result, labels=labels)


def cpu_seconds(work: Callable[[], Any]) -> float:
    start = time.process_time()
    work()
    return time.process_time() - start


def export_seconds(count: int, folder: Path) -> dict[str, float]:
    result = grains(count)
    seconds = {
        kind: cpu_seconds(partial(KINDS[kind].write, folder / kind, result)) for kind in EXPORTS
    }
    seconds["coco.json"] = cpu_seconds(lambda: combine_coco([folder / "coco.json"], folder / "all"))
    for title, scene in ("", result), (", as holes", grains(count, as_holes=True)):
        simple = dataclasses.replace(scene, simplify=1)
        write = partial(KINDS["outlines"].write, folder / "simple", simple)
        seconds[f"outlines --simplify 1{title}"] = cpu_seconds(write)
    return seconds


def main() -> None:
    arguments = argparse.ArgumentParser(description=__doc__)
    arguments.add_argument("--regions", type=int, default=100_000)
    arguments.add_argument("--peer-regions", type=int, default=5000, help="scaled up from so many")
    options = arguments.parse_args()
    counts = [options.regions // share for share in (16, 4, 1)]
    with tempfile.TemporaryDirectory() as folder:
        export_seconds(100, Path(folder))  # Compiles.
        times = [export_seconds(count, Path(folder)) for count in counts]
    heading("CPU µs a region", *(f"{count:,} regions" for count in counts))
    for name in times[0]:
        row(name, *(f"{1e6 * t[name] / n:.1f}" for t, n in zip(times, counts, strict=True)))

    part = grains(options.peer_regions)
    assert part.source is not None
    peer = cpu_seconds(partial(regionprops_table, part.labels, part.source.pixels, PROPERTIES))
    peer, ours = peer * options.regions / options.peer_regions, times[-1]["regions"]
    scaled = f"regionprops_table, scaled from {options.peer_regions:,}"
    heading("Regions", "Our table, with its CSV", scaled, "Ratio")
    row(f"{options.regions:,}", f"{ours:.1f} s", f"{peer:.0f} s", ours / peer)


if __name__ == "__main__":
    main()
