"""The benchmark's .mat files."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

from multiseg_cli.errors import InputError


def read_variable(path: Path, names: Sequence[str]) -> tuple[str, NDArray[Any]]:
    """Return the name and value of the one variable of ``names`` that the file holds."""
    from scipy.io import loadmat

    try:
        with path.open("rb") as file:
            variables = loadmat(file, variable_names=names)
    except NotImplementedError:
        raise InputError("this is a MATLAB 7.3 file; save it with -v7") from None
    except Exception as error:  # scipy raises many kinds on a damaged file.
        raise InputError(f"not a readable .mat file ({error})") from None
    present = [name for name in names if name in variables]
    if not present:
        raise InputError(f"holds no variable named {' or '.join(names)}")
    if len(present) > 1:
        raise InputError(f"holds both {' and '.join(present)}; choose with --kind")
    return present[0], variables[present[0]]
