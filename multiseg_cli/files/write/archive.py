"""Compact .npz files, written faster than ``numpy.savez_compressed`` does."""

import zipfile
from collections.abc import Mapping
from pathlib import Path
from typing import IO

import numpy as np

from multiseg_cli.files import atomic
from multiseg_cli.image.rasters import STRIP_VALUES, Array, Raster, strips


def write_arrays(path: Path, arrays: Mapping[str, Array]) -> None:
    """Write what ``numpy.load`` reads without pickles. Floats hardly deflate and are stored."""
    with atomic.writing(path) as file, zipfile.ZipFile(file, "w", compresslevel=1) as archive:
        for name, value in arrays.items():
            array = value if isinstance(value, Raster) else np.asarray(value)
            is_float = array.dtype.kind in "fc"
            archive.compression = zipfile.ZIP_STORED if is_float else zipfile.ZIP_DEFLATED
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                _write_array(member, array)


def _write_array(file: IO[bytes], array: Array) -> None:
    """numpy would copy a large map, and cannot read one from disk."""
    if not isinstance(array, Raster) and (array.ndim < 2 or array.size <= STRIP_VALUES):
        np.lib.format.write_array(file, array, allow_pickle=False)
        return
    header = {"descr": array.dtype.str, "fortran_order": False, "shape": array.shape}
    np.lib.format.write_array_header_1_0(file, header)
    for strip in strips(array):
        file.write(np.ascontiguousarray(strip.values).data)
