"""Score a set of results as objects: saved labels, or else each dump's own cut."""

from pathlib import Path

from multiseg_cli.arrays import Ints
from multiseg_cli.errors import InputError, UsageError
from multiseg_cli.evaluate.loading import naming
from multiseg_cli.evaluate.objects import (
    ObjectScores,
    read_objects,
    score_objects,
    summarise_objects,
)
from multiseg_cli.evaluate.results import Results, find_results
from multiseg_cli.evaluate.rows import Pair, score_pairs
from multiseg_cli.evaluate.tables import Figures
from multiseg_cli.evaluate.truth import check_shape
from multiseg_cli.files.read.dumps import read_pyramid
from multiseg_cli.files.read.folders import list_files
from multiseg_cli.files.source import IMAGE_SUFFIXES

HEADINGS = {
    "precision": "precision",
    "mean_precision": "mean precision",
    "f1": "F1",
    "count_error": "count error",
    "found": "found",
    "true": "true",
}


def find_object_results(path: Path, kind: str | None) -> Results:
    if kind not in (None, "labels", "pyramid"):
        raise UsageError(f"--objects scores labels or a pyramid, not {kind}")
    if kind is None:
        is_output = (path / "records").is_dir()
        labels = any(path.glob("labels*")) if is_output else list_files(path, IMAGE_SUFFIXES)
        kind = "labels" if labels else "pyramid"
    results = find_results(path, kind)
    if len(results.sweep) > 1:
        raise UsageError(f"{path} holds several cuts; give one, such as labels-k{results.ks[0]}")
    return results


def score_object_row(results: Results, pairs: list[Pair], *, jobs: int) -> Figures:
    def score(pair: Pair) -> ObjectScores:
        with naming(pair.truth):
            truth = read_objects(pair.truth)
        with naming(file := pair.files[0]):
            labels = read_objects(file) if results.kind == "labels" else _own_cut(file)
            check_shape(labels.shape, truth.shape)
        return score_objects(labels, truth)

    scores = score_pairs(pairs, score, jobs)
    by_image = {stem: score._asdict() for stem, score in scores.items()}
    summary = summarise_objects(list(scores.values()))._asdict()
    return Figures(str(results.path), results.kind, summary, by_image, HEADINGS)


def _own_cut(dump: Path) -> Ints:
    segmentation = read_pyramid(dump).segmentation
    if segmentation.hierarchy is None:
        raise InputError("a K-way cut's dump has no hierarchy; score its labels")
    labels = segmentation.cut()
    return labels[0] if labels.shape[:-2] == (1,) else labels
