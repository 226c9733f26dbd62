"""Pair a set of results with the truth, and score every pair.

An InputError from here has one argument for each file that is to blame.
"""

import dataclasses
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import NamedTuple, TypeVar

import numpy as np
from tqdm.contrib.concurrent import thread_map

from multiseg_cli.errors import InputError, UsageError
from multiseg_cli.evaluate.loading import score_files
from multiseg_cli.evaluate.results import Results
from multiseg_cli.evaluate.scores import ImageScore
from multiseg_cli.evaluate.summary import Summary, summarise
from multiseg_cli.files.read.folders import files_by_stem
from multiseg_cli.files.source import IMAGE_SUFFIXES

Score = TypeVar("Score")


class Pair(NamedTuple):
    stem: str
    files: list[Path]
    truth: Path


@dataclass(frozen=True)
class Row:
    """``scores`` are by stem."""

    name: str
    kind: str
    scores: dict[str, ImageScore]
    summary: Summary


def find_truth(path: Path) -> dict[str, Path]:
    truth = files_by_stem(path, IMAGE_SUFFIXES | {".mat"})
    if not truth:
        raise UsageError(f"{path} holds no truth: expected BSDS .mat files or label images")
    return truth


def pair_up(results: Results, truth: dict[str, Path], *, subset: bool = False) -> list[Pair]:
    """Every result needs its truth, and unless this is a ``subset``, every truth its result.

    Sub-folders count only where a bare name would not tell two images apart.
    """
    stems = sorted(set().union(*results.sweep))
    repeated = _repeated_names(stems) | _repeated_names(truth)

    def key(stem: str) -> str:
        name = PurePosixPath(stem).name
        return stem if name in repeated else name

    unclaimed = {key(stem): file for stem, file in truth.items()}
    pairs, problems = [], []
    for stem in stems:
        files = [by_stem[stem] for by_stem in results.sweep if stem in by_stem]
        truth_file = unclaimed.pop(key(stem), None)
        if truth_file is None:
            problems.append(f"{files[0]}: there is no truth named {key(stem)}")
        elif len(files) < len(results.sweep):
            ks = [
                k for k, found in zip(results.ks, results.sweep, strict=True) if stem not in found
            ]
            problems.append(f"{files[0]}: there is no {stem} in labels-k{ks[0]}")
        else:
            pairs.append(Pair(stem, files, truth_file))
    if unclaimed and not subset:
        problems += [f"{file}: no result in {results.path}" for file in unclaimed.values()]
        problems.append(f"{results.path}: --subset scores just the images that have a result")
    if problems:
        raise InputError(*problems)
    return pairs


def score_pairs(pairs: list[Pair], score: Callable[[Pair], Score], jobs: int) -> dict[str, Score]:
    """Score on ``jobs`` threads, with a progress bar on a terminal. The result is by stem."""

    def attempt(pair: Pair) -> Score | str:
        try:
            return score(pair)
        except InputError as error:
            return str(error)
        except MemoryError:
            return f"{pair.files[0]}: not enough memory; try a smaller -j"

    outcomes = thread_map(attempt, pairs, max_workers=jobs, unit="image", disable=None, leave=False)
    if problems := [outcome for outcome in outcomes if isinstance(outcome, str)]:
        raise InputError(*problems)
    scored = zip(pairs, outcomes, strict=True)
    return {pair.stem: outcome for pair, outcome in scored if not isinstance(outcome, str)}


def score_row(results: Results, pairs: list[Pair], *, thresholds: int, jobs: int) -> Row:
    scores = score_pairs(
        pairs, lambda pair: score_files(results.kind, pair.files, pair.truth, thresholds), jobs
    )
    lengths = {stem: len(score.thresholds) for stem, score in scores.items()}
    [(usual, _)] = Counter(lengths.values()).most_common(1)
    if problems := [
        f"{pair.files[0]}: holds {lengths[pair.stem]} segmentations, and the others {usual}"
        for pair in pairs
        if lengths[pair.stem] != usual
    ]:
        raise InputError(*problems)
    if results.ks:
        ks = np.array(results.ks, np.float64)
        scores = {stem: dataclasses.replace(s, thresholds=ks) for stem, s in scores.items()}
    return Row(str(results.path), results.kind, scores, summarise(list(scores.values())))


def _repeated_names(stems: Iterable[str]) -> set[str]:
    counts = Counter(PurePosixPath(stem).name for stem in stems)
    return {name for name, count in counts.items() if count > 1}
