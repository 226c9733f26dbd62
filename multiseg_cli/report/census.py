"""The counts and sizes of a batch's objects, and the images that are unlike the rest."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from multiseg_cli.arrays import Ints
from multiseg_cli.regions.properties import areas

BINS_PER_DOUBLING = 3
FEWEST_TO_COMPARE = 4
# Odd is further from the median than this many robust deviations, and than this factor.
DEVIATIONS, LEAST_FACTOR = 3.5, 2.0
MAD_TO_DEVIATION = 1.4826


def describe_sizes(labels: Ints) -> dict[str, Any]:
    """The median size, and how many objects fall in each bin of a logarithmic scale."""
    sizes = areas(labels, int(labels.max()))[1:]
    sizes = sizes[sizes > 0]
    bins = np.bincount((BINS_PER_DOUBLING * np.log2(sizes)).astype(int))
    return {"median": float(np.median(sizes)) if len(sizes) else None, "bins": bins.tolist()}


def take_census(images: Sequence[dict[str, Any]]) -> list[dict[str, Any]]:
    """Give each counted image its ``oddities``. Return a summary for pictures and for volumes."""
    summaries = []
    for axes, unit in (2, "pixel"), (3, "voxel"):
        group = [each for each in images if each["is_counted"] and len(each["sides"]) == axes]
        if not group:
            continue
        counts = [image["regions"] for image in group]
        sized = [image for image in group if image["sizes"] and image["sizes"]["median"]]
        _flag(group, [count + 1 for count in counts], "few objects", "many objects")
        _flag(sized, [each["sizes"]["median"] for each in sized], "small objects", "large objects")
        bins = np.zeros(32 * BINS_PER_DOUBLING, int)
        for image in sized:
            own = image["sizes"].pop("bins")
            bins[: len(own)] += own
        for image in group:
            if not image["regions"]:
                image["oddities"] = ["no objects"]
        edges = np.ceil(2 ** (np.arange(len(bins) + 1) / BINS_PER_DOUBLING)).astype(int).tolist()
        used = np.flatnonzero(bins)
        shown = range(used[0], used[-1] + 1) if len(used) else ()
        rows = [
            [edges[i], edges[i + 1] - 1, int(bins[i])] for i in shown if edges[i] < edges[i + 1]
        ]
        summaries.append({"unit": unit, "counts": counts, "bins": rows})
    return summaries


def _flag(images: Sequence[dict[str, Any]], values: Sequence[float], low: str, high: str) -> None:
    if len(values) < FEWEST_TO_COMPARE:
        return
    steps = np.log(values) - np.median(np.log(values))
    limit = max(DEVIATIONS * MAD_TO_DEVIATION * np.median(np.abs(steps)), np.log(LEAST_FACTOR))
    for image, step in zip(images, steps, strict=True):
        if abs(step) > limit:
            image["oddities"].append(low if step < 0 else high)
