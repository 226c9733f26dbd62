"""What a teacher makes of an unlabelled photo, and its file. These labels are model-labelled."""

import zipfile
import zlib
from pathlib import Path
from typing import IO, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from multiseg_cli.arrays import Floats
from multiseg_cli.engines.swa.learned.layers import EMBEDDING, OUTPUTS
from multiseg_cli.errors import InputError

SUFFIX = ".lesson"


class Lesson(NamedTuple):
    """``shares`` (2, H, W) are those of people who would put a boundary at a pixel, and near it.

    ``embedding`` is (⌈H/2⌉, ⌈W/2⌉, 11). ``cuts`` (N, H, W) stand in for N people, and
    ``fitted_on`` is the teacher's, since a pupil learns of those images through it.
    """

    shares: Floats
    embedding: NDArray[np.float16]
    cuts: NDArray[Any]
    fitted_on: tuple[str, ...]


def write_lesson(file: IO[bytes], lesson: Lesson) -> None:
    np.savez(file, **lesson._replace(shares=lesson.shares.astype(np.float16))._asdict())


def read_lesson(path: Path) -> Lesson:
    try:
        with np.load(path) as file:
            shares, embedding, cuts, fitted_on = (file[name] for name in Lesson._fields)
        _, height, width = cuts.shape
    except (OSError, EOFError, KeyError, ValueError, zipfile.BadZipFile, zlib.error) as error:
        raise InputError(f"not a lesson ({error})") from error
    blocks = (height + 1) // 2, (width + 1) // 2, OUTPUTS - EMBEDDING
    if (shares.shape, embedding.shape) != ((2, height, width), blocks):
        raise InputError("not a lesson (its arrays differ in size)")
    return Lesson(shares.astype(np.float32), embedding, cuts, tuple(fitted_on.tolist()))
