"""Picking one object: IoU from strokes, clicks to reach an IoU, and the time of a further hint.

Each click goes to the deepest point of the error, and an object that takes more than 20 counts as
20. grabCut gets discs for clicks, which take it so long that they are run only when asked for.
"""

import argparse
import functools
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

import cv2
import imageio.v3 as imageio
import numpy as np
from common import heading, row
from threadpoolctl import threadpool_limits

from multiseg_cli import segment
from multiseg_cli.arrays import Bytes, Ints, Mask
from multiseg_cli.fit.picker.users import next_click
from multiseg_cli.regions.hierarchy import Hierarchy

MOST_CLICKS, MOST_REGIONS = 20, 100
GOALS = {"scribbled": 0.9, "coco": 0.85}
GRABCUT_ROUNDS, GRABCUT_DISC = 5, 5

Pick = Callable[[Bytes], Ints]


class Case(NamedTuple):
    picture: Bytes
    inside: Mask
    counts: Mask
    strokes: Bytes | None

    def iou(self, classes: Ints) -> float:
        found = (classes == 1) & self.counts
        return np.count_nonzero(found & self.inside) / np.count_nonzero(found | self.inside)


def read_cases(folder: Path) -> Iterator[Case]:
    for path in sorted((folder / "images").iterdir()):
        truth = imageio.imread(folder / "truth" / f"{path.stem}.png")
        seeds = folder / "seeds" / f"{path.stem}.png"
        strokes = imageio.imread(seeds) if seeds.exists() else None
        yield Case(imageio.imread(path, mode="RGB"), truth == 255, truth != 128, strokes)


def grabcut(picture: Bytes, seeds: Bytes) -> Ints:
    """Unseeded pixels start as probably background."""
    marks = np.full(seeds.shape, cv2.GC_PR_BGD, np.uint8)
    marks[seeds == 1], marks[seeds == 2] = cv2.GC_FGD, cv2.GC_BGD
    cv2.setRNGSeed(0)
    cv2.grabCut(picture, marks, None, None, None, GRABCUT_ROUNDS, cv2.GC_INIT_WITH_MASK)
    return 2 - (marks & 1).astype(np.int32)


def count_clicks(case: Case, pick: Pick, goal: float, radius: int = 0) -> tuple[int, float]:
    """Also the IoU after the first."""
    seeds, classes = np.zeros(case.inside.shape, np.uint8), np.zeros(case.inside.shape, np.int32)
    scores: list[float] = []
    while len(scores) < MOST_CLICKS and max(scores, default=0) < goal:
        found = (classes == 1) & case.counts
        y, x = next_click(case.inside & ~found, found & ~case.inside)
        cv2.circle(seeds, (x, y), radius, 1 if case.inside[y, x] else 2, -1)
        classes = pick(seeds)
        scores.append(case.iou(classes))
    return len(scores), scores[0]


def best_region(hierarchy: Hierarchy, case: Case) -> float:
    """The IoU of the best single region in any cut of up to MOST_REGIONS."""
    size = hierarchy.leaf_count + 1
    inside, counted = (
        np.bincount(hierarchy.leaves[mask], minlength=size) for mask in (case.inside, case.counts)
    )
    best = 0.0
    for k in range(1, MOST_REGIONS + 1):
        labels = hierarchy.leaf_labels(k=k)
        both = np.bincount(labels, inside)
        best = max(best, np.max(both / (np.bincount(labels, counted) + inside.sum() - both)))
    return best


def timed(pick: Pick, seeds: Bytes) -> tuple[Ints, float]:
    start = time.process_time()
    return pick(seeds), 1000 * (time.process_time() - start)


def measure(name: str, case: Case, preset: str) -> dict[str, float]:
    segmentation = segment(case.picture, preset)
    assert segmentation.hierarchy is not None
    found = {}
    if name == "coco":
        title = f"coco: IoU of the best region in cuts of up to {MOST_REGIONS}"
        found[title] = best_region(segmentation.hierarchy, case)
    return found | measure_hints(name, case, segmentation.pick, 0)


def measure_hints(name: str, case: Case, pick: Pick, radius: int | None) -> dict[str, float]:
    """Clicks are discs of this ``radius``, or are left out."""
    found: dict[str, float] = {}
    if radius is not None:
        clicks, first = count_clicks(case, pick, GOALS[name], radius)
        found[f"{name}: clicks to IoU {GOALS[name]}"] = clicks
        found[f"{name}: share that takes {MOST_CLICKS} or more"] = clicks == MOST_CLICKS
        found[f"{name}: IoU from one click"] = first
    if case.strokes is not None:
        classes, milliseconds = timed(pick, case.strokes)
        found[f"{name}: IoU from strokes"] = case.iou(classes)
        found[f"{name}: ms for a further hint"] = milliseconds
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--picking", type=Path, default=Path("../shared/picking"))
    parser.add_argument("--preset", default="swa-best")
    parser.add_argument("--sets", nargs="+", choices=list(GOALS), default=list(GOALS))
    parser.add_argument("--no-grabcut", action="store_true")
    parser.add_argument("--grabcut-clicks", type=int, metavar="N", help="on every n-th object")
    options = parser.parse_args()

    cv2.setNumThreads(1)
    heading("Measure", options.preset, "OpenCV grabCut")
    for name in options.sets:
        ours, theirs = [], []
        for i, case in enumerate(read_cases(options.picking / name)):
            ours.append(measure(name, case, options.preset))
            if not options.no_grabcut:
                clicks = options.grabcut_clicks and i % options.grabcut_clicks == 0
                pick = functools.partial(grabcut, case.picture)
                theirs.append(measure_hints(name, case, pick, GRABCUT_DISC if clicks else None))
        for title in ours[0]:
            columns = [[each[title] for each in side if title in each] for side in (ours, theirs)]
            row(title, *(float(np.mean(values)) if values else "" for values in columns))


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
