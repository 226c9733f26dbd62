"""Pool the images' scores into the benchmark's figures."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np

from multiseg_cli.arrays import Doubles, Longs
from multiseg_cli.errors import InputError
from multiseg_cli.evaluate.scores import ImageScore, RegionScore


@dataclass(frozen=True, kw_only=True)
class Summary:
    """ODS is at the best threshold for the whole set, and OIS at each image's own best.

    Each ``*_threshold`` is where that ODS figure is reached. Soft boundary maps have no region
    figures. ``recall`` and ``precision`` are the pooled curve, by threshold.
    """

    f_ods: float
    f_ois: float
    ap: float
    cover_ods: float | None = None
    cover_ois: float | None = None
    cover_best: float | None = None
    pri_ods: float | None = None
    pri_ois: float | None = None
    vi_ods: float | None = None
    vi_ois: float | None = None
    f_threshold: float
    cover_threshold: float | None = None
    pri_threshold: float | None = None
    vi_threshold: float | None = None
    recall_ods: float
    precision_ods: float
    recall: Doubles = field(repr=False, compare=False)
    precision: Doubles = field(repr=False, compare=False)

    def figures(self) -> dict[str, float | None]:
        """Everything but the curve."""
        return {key: value for key, value in asdict(self).items() if np.ndim(value) == 0}


def summarise(scores: Sequence[ImageScore]) -> Summary:
    if not scores:
        raise InputError("there are no scores to summarise")
    thresholds = scores[0].thresholds
    if any(not np.array_equal(score.thresholds, thresholds) for score in scores):
        raise InputError("the images were not all scored at the same thresholds")
    figures = _boundary_figures(np.array([score.boundary for score in scores]), thresholds)
    regions = [score.regions for score in scores if score.regions is not None]
    if len(regions) == len(scores):
        figures |= _region_figures(regions, thresholds)
    return Summary(**figures)


def _boundary_figures(counts: Longs, thresholds: Doubles) -> dict[str, Any]:
    """``counts`` is (images, thresholds, 4)."""
    recall, precision = _recall_and_precision(counts.sum(axis=0))
    # ODS looks at 100 points along each straight piece of the curve, both ends included.
    steps = np.arange(len(thresholds))
    fine_recall, fine_precision, fine_thresholds = (
        np.interp(np.arange(99 * steps[-1] + 1) / 99, steps, values)
        for values in (recall, precision, thresholds)
    )
    fine_f = _f_measure(fine_recall, fine_precision)
    best = fine_f.argmax()
    own_best = _f_measure(*_recall_and_precision(counts)).argmax(axis=1)
    own_counts = counts[np.arange(len(counts)), own_best].sum(axis=0)
    return {
        "f_ods": float(fine_f[best]),
        "f_ois": float(_f_measure(*_recall_and_precision(own_counts))),
        "ap": _average_precision(recall, precision),
        "f_threshold": round(float(fine_thresholds[best]), 6),
        "recall_ods": float(fine_recall[best]),
        "precision_ods": float(fine_precision[best]),
        "recall": recall,
        "precision": precision,
    }


def _recall_and_precision(counts: Longs) -> tuple[Doubles, Doubles]:
    recalled, drawn, correct, found = np.moveaxis(counts, -1, 0)
    return recalled / np.maximum(drawn, 1), correct / np.maximum(found, 1)


def _f_measure(recall: Doubles, precision: Doubles) -> Doubles:
    total = recall + precision
    return 2 * recall * precision / (total + (total == 0))


def _average_precision(recall: Doubles, precision: Doubles) -> float:
    distinct, first = np.unique(recall, return_index=True)
    if len(distinct) < 2:
        return 0.0
    samples = np.interp(np.arange(101) / 100, distinct, precision[first], left=0, right=0)
    return float(samples.sum() / 100)


def _region_figures(regions: list[RegionScore], thresholds: Doubles) -> dict[str, float]:
    covering, pri, vi, best_covering, weights = map(np.array, zip(*regions, strict=True))
    figures = {"cover_best": float(np.average(best_covering, weights=weights))}
    for name, values, weighting, sign in (
        ("cover", covering, weights, 1),
        ("pri", pri, None, 1),
        ("vi", vi, None, -1),
    ):
        pooled = np.average(values, axis=0, weights=weighting)
        best = np.argmax(sign * pooled)
        own_best = sign * np.max(sign * values, axis=1)
        figures[f"{name}_ods"] = float(pooled[best])
        figures[f"{name}_ois"] = float(np.average(own_best, weights=weighting))
        figures[f"{name}_threshold"] = round(float(thresholds[best]), 6)
    return figures
