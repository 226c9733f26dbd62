"""The benchmark's .mat files."""

import contextlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any, BinaryIO

from numpy.typing import NDArray

from multiseg_cli.errors import InputError


def list_variables(path: Path) -> list[str]:
    from scipy.io import whosmat

    with _opened(path) as file:
        return [name for name, _, _ in whosmat(file)]


def read_variable(path: Path, name: str) -> NDArray[Any]:
    from scipy import sparse
    from scipy.io import loadmat

    with _opened(path) as file:
        value = loadmat(file, variable_names=[name]).get(name)
    if value is None:
        raise InputError(f"holds no variable named {name}")
    return value.toarray() if sparse.issparse(value) else value


@contextlib.contextmanager
def _opened(path: Path) -> Iterator[BinaryIO]:
    try:
        with path.open("rb") as file:
            yield file
    except NotImplementedError:
        raise InputError("this is a MATLAB 7.3 file; save it with -v7") from None
    except Exception as error:  # scipy raises many kinds on a damaged file.
        raise InputError(f"not a readable .mat file: {error}") from None
