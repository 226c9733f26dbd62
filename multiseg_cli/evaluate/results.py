"""Find the results at a path, and tell what kind they are."""

import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from multiseg_cli.errors import InputError, UsageError
from multiseg_cli.evaluate.loading import read_strength
from multiseg_cli.evaluate.matlab import list_variables
from multiseg_cli.evaluate.thinning import label_boundary
from multiseg_cli.files.read.dumps import read_pyramid
from multiseg_cli.files.read.folders import files_by_stem, list_files
from multiseg_cli.files.read.labels import read_labels
from multiseg_cli.files.source import IMAGE_SUFFIXES

SUFFIXES: dict[str, Collection[str]] = {
    "pyramid": {".npz"},
    "ucm2": {".mat"},
    "segs": {".mat"},
    "labels": IMAGE_SUFFIXES,
    "boundaries": IMAGE_SUFFIXES,
}
SAMPLES = 5  # Files that are opened to tell the kind.
_OUTPUT_KINDS = ("pyramid", "ucm2", "labels", "boundaries")  # The most telling first.
_LABEL_FOLDER = re.compile(r"labels-k(\d+)")


@dataclass(frozen=True)
class Results:
    """One row of the table.

    ``sweep`` has one mapping of stem to file for each K in ``ks``, or else just one.
    ``output_folder`` is where ``multiseg run`` would have left its records of these files.
    """

    path: Path
    kind: str
    sweep: list[dict[str, Path]]
    ks: list[int]
    output_folder: Path | None


def find_results(path: Path, kind: str | None = None) -> Results:
    """``path`` is one of our output folders, any folder of results, or one file."""
    offered = _output_kinds(path)
    if offered:
        if kind is None and len(offered) > 1 and not (path / "records").is_dir():
            raise UsageError(f"{path} holds {' and '.join(offered)}; choose with --kind")
        kind = kind or _best_output_kind(offered)
        if kind not in offered:
            raise UsageError(f"{path} has no {kind}; --kind can be {', '.join(offered)}")
        sweep = [files_by_stem(folder, SUFFIXES[kind]) for folder in offered[kind]]
        ks = [_k_of(folder) for folder in offered[kind] if folder.name != kind]
        return Results(path, kind, sweep, ks, path)

    absolute = path.resolve()
    output_folder = next((up for up in absolute.parents if (up / "records").is_dir()), None)
    if kind is None and output_folder is not None:
        named = _LABEL_FOLDER.sub("labels", absolute.relative_to(output_folder).parts[0])
        kind = named if named in _OUTPUT_KINDS else None
    kind = kind or _tell_kind(path)
    files = files_by_stem(path, SUFFIXES[kind])
    if not files:
        raise UsageError(f"{path} holds no files of the kind {kind}")
    return Results(path, kind, [files], [], output_folder)


def _output_kinds(path: Path) -> dict[str, list[Path]]:
    """The folders of each kind that can be scored, if ``path`` is laid out as our outputs are."""
    candidates = {kind: [path / kind] for kind in _OUTPUT_KINDS}
    if by_k := sorted(filter(_k_of, path.glob("labels-k*")), key=_k_of):
        candidates["labels"] = [*by_k, path / "labels"]
    offered = {}
    for kind, folders in candidates.items():
        if filled := [f for f in folders if f.is_dir() and list_files(f, SUFFIXES[kind])]:
            offered[kind] = [folder for folder in filled if _k_of(folder)] or filled
    return offered


def _k_of(folder: Path) -> int:
    match = _LABEL_FOLDER.fullmatch(folder.name)
    return int(match[1]) if match else 0


def _best_output_kind(offered: dict[str, list[Path]]) -> str:
    best, *others = offered
    if best == "pyramid" and others:
        for dump in _sample(list_files(offered[best][0], SUFFIXES[best])):
            try:
                return others[0] if read_pyramid(dump).segmentation.hierarchy is None else best
            except InputError:
                continue  # It is named when its turn comes.
    return best


def _tell_kind(path: Path) -> str:
    families = {
        family: files
        for family in ("pyramid", "ucm2", "labels")
        if (files := list_files(path, SUFFIXES[family]))
    }
    if not families:
        raise UsageError(f"{path} holds no pyramids, .mat files or images to score")
    if len(families) > 1:
        examples = " and ".join(files[0].name for files in families.values())
        raise UsageError(f"{path} holds several kinds of file ({examples}); choose with --kind")
    [(family, files)] = families.items()
    if family == "pyramid":
        return family

    kinds: set[str] = set()
    failures = []
    for file in _sample(files):
        try:
            kinds.update(_mat_kinds(file) if family == "ucm2" else _image_kinds(file))
        except InputError as error:
            failures.append(f"{file}: {error}")
    if len(kinds) == 1:
        return kinds.pop()
    if len(failures) == min(len(files), SAMPLES):
        raise InputError(failures[0])
    choices = ("ucm2", "segs") if family == "ucm2" else ("labels", "boundaries")
    raise UsageError(f"cannot tell what {path} holds; give --kind {' or --kind '.join(choices)}")


def _sample(files: list[Path]) -> list[Path]:
    return [files[i] for i in np.unique(np.linspace(0, len(files) - 1, SAMPLES).astype(int))]


def _mat_kinds(path: Path) -> Iterable[str]:
    names = list_variables(path)
    if "groundTruth" in names:
        raise InputError("this is truth, not a result; TRUTH comes last")
    if kinds := {"ucm2", "segs"}.intersection(names):
        return kinds
    raise InputError("holds no variable named ucm2 or segs")


def _image_kinds(path: Path) -> Iterable[str]:
    """What an image plainly is, if anything: labels fill patches, boundaries are lines on black.

    A mask of 0 and one other value could be an object or a thick line, so it is neither.
    """
    try:
        labels = read_labels(path)
    except InputError:
        read_strength(path)  # Fractions, or a JPEG: a boundary map perhaps, unless this fails too.
        return []
    values, index, areas = np.unique(labels.ravel(), return_inverse=True, return_counts=True)
    if len(values) == 1:
        return []
    inner_areas = np.bincount(index[~label_boundary(labels).ravel()], minlength=len(values))
    solidity = np.median((inner_areas / areas)[values > 0])
    is_numbered = values[0] <= 1 and values[-1] - values[0] == len(values) - 1
    if solidity > (0.4 if is_numbered else 0.75) and np.count_nonzero(values) > 1:
        return ["labels"]
    if solidity < 0.1 and values[0] == 0 and areas[0] > labels.size / 2:
        return ["boundaries"]
    return []
