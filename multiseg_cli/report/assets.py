"""The files that the page loads. A page on disk may run a script, but may not fetch data."""

import base64
import json
import os
import shlex
import zlib
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from multiseg_cli.arrays import Ints
from multiseg_cli.files import atomic


def write_script(path: Path, content: Any) -> None:
    atomic.write_text(path, f"document.currentScript.content = {json.dumps(content)};\n")


def pack(values: NDArray[Any], dtype: str = "<i4") -> dict[str, str]:
    """As loading.js unpacks it: the type, and base64 of the deflated bytes."""
    deflated = zlib.compress(values.astype(dtype).tobytes(), 3)
    return {"packed": np.dtype(dtype).name, "bytes": base64.b64encode(deflated).decode()}


def pack_runs(labels: Ints) -> dict[str, Any]:
    flat = labels.reshape(-1)
    starts = np.flatnonzero(np.concatenate([[True], flat[1:] != flat[:-1]]))
    return {"labels": pack(flat[starts]), "lengths": pack(np.diff(starts, append=flat.size))}


def shell_word(path: str) -> str:
    """Quote a path, as bytes if it would not survive being shown and copied."""
    if path.isprintable():
        return shlex.quote(path)
    return "$'" + "".join(f"\\x{byte:02x}" for byte in os.fsencode(path)) + "'"
