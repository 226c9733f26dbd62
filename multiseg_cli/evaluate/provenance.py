"""What the records of our own results say against taking their scores at face value."""

import functools
import zipfile
from collections import Counter
from pathlib import Path

import numpy as np

from multiseg_cli.errors import InputError
from multiseg_cli.evaluate.results import Results
from multiseg_cli.files.read.digests import file_digest
from multiseg_cli.files.records import Record, read_records
from multiseg_cli.presets.documents import SHIPPED


def caveats(results: Results) -> list[str]:
    """Say if the weights were fitted on these images, or if the results mix settings."""
    records = _records_of(results)
    fitted_on = functools.cache(_fitted_on)
    seen: Counter[str] = Counter()
    unknown = set()
    for record in records:
        for path, digest in record.weights.items():
            sources = fitted_on(path, digest)
            if sources is None:
                unknown.add(path)
            elif record.digest in sources:
                seen[Path(path).name] += 1
    notes = [
        f"the weights {name} were fitted on {count} of these {len(records)} images, "
        "so the scores overstate how they do on new ones"
        for name, count in seen.items()
    ]
    notes += [
        f"cannot tell whether the weights were fitted on these images: {path} is gone or changed"
        for path in sorted(unknown)
    ]
    variants = {repr((record.method, record.parameters)) for record in records}
    if len(variants) > 1:
        notes.append(f"these results were made with {len(variants)} different sets of parameters")
    return notes


def _records_of(results: Results) -> list[Record]:
    if results.output_folder is None:
        return []
    folder = results.output_folder.resolve()
    scored = {file.resolve() for by_stem in results.sweep for file in by_stem.values()}
    return [
        record
        for record in read_records(folder)
        if any((folder / output).resolve() in scored for output in record.outputs)
    ]


def _fitted_on(path: str, digest: str) -> frozenset[str] | None:
    """The digests of the images behind a weights file, or None if that file is not to be found."""
    # Results from another machine name its copy of the shipped weights.
    for candidate in (Path(path), SHIPPED / Path(path).name):
        try:
            if file_digest(candidate) != digest:
                continue
        except InputError:
            continue
        if not zipfile.is_zipfile(candidate):
            return frozenset()  # Another engine's kind of file.
        with np.load(candidate) as arrays:
            return frozenset(np.asarray(arrays.get("fitted_on", []), str).tolist())
    return None
