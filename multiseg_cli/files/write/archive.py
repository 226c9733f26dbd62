"""Compact .npz files, written faster than ``numpy.savez_compressed`` does."""

import zipfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from multiseg_cli.files import atomic


def write_arrays(path: Path, arrays: Mapping[str, NDArray[Any]]) -> None:
    """Write what ``numpy.load`` reads without pickles. Floats hardly deflate and are stored."""
    with atomic.writing(path) as file, zipfile.ZipFile(file, "w", compresslevel=1) as archive:
        for name, value in arrays.items():
            array = np.asarray(value)
            is_float = array.dtype.kind in "fc"
            archive.compression = zipfile.ZIP_STORED if is_float else zipfile.ZIP_DEFLATED
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                np.lib.format.write_array(member, array, allow_pickle=False)
