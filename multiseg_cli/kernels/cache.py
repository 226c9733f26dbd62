"""Compiled kernels on disk. An entry is whole and for this very source, or it is compiled again.

numba's own cache has an index and numbered data files, which fall out of step when a write fails.
Here an entry is one file, which starts with a digest of its contents and of all it was made from.
"""

import contextlib
import functools
import hashlib
import os
import pickle
import re
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba
from numba.core.caching import CompileResultCacheImpl, NullCache
from numba.core.dispatcher import Dispatcher
from numba.core.runtime import rtsys
from numba.core.serialize import dumps

_BUILT_IN = ("numba.np", "numba.cpython")
_OWN_IMPORT = re.compile(rb"^from (multiseg_cli\.[\w.]+) import", re.MULTILINE)
_SEAL_BYTES = hashlib.sha256().digest_size


class KernelCache(NullCache):
    """Making one raises ``RuntimeError`` if there is no folder to write to."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function
        self._codec = CompileResultCacheImpl(function)
        _source(function.__module__)  # As imported: the file may be edited before the first call.

    @property
    def cache_path(self) -> str:
        return self._codec.locator.get_cache_path()

    def load_overload(self, signature: Any, context: Any) -> Any:
        # numba would first import every implementation that it has, which only compiling needs.
        rtsys.initialize(context)
        try:
            entry = self._path(signature, context.codegen()).read_bytes()
        except OSError:
            return None
        seal, contents = entry[:_SEAL_BYTES], entry[_SEAL_BYTES:]
        if seal != self._seal(signature, context.codegen(), contents):
            return None
        return self._codec.rebuild(context, pickle.loads(contents))

    def save_overload(self, signature: Any, compiled: Any) -> None:
        if not self._codec.check_cachable(compiled):
            return
        *parts, environments = self._codec.reduce(compiled)
        # Leave out numba's own empty environments: loading one imports all of its module.
        needed = [e for e in environments if e.consts or e.globals["__package__"] not in _BUILT_IN]
        contents = dumps((*parts, needed))
        path = self._path(signature, compiled.codegen)
        partial = path.with_suffix(f".{os.urandom(8).hex()}")
        with contextlib.suppress(OSError):  # A full disk costs the cache, not the run.
            try:
                self._codec.locator.ensure_cache_path()
                partial.write_bytes(self._seal(signature, compiled.codegen, contents) + contents)
                partial.replace(path)
            finally:
                partial.unlink(missing_ok=True)

    def _variant(self, signature: Any, codegen: Any) -> bytes:
        """What tells apart the entries that may be wanted side by side."""
        types = getattr(signature, "args", signature)
        closure = [cell.cell_contents for cell in self._function.__closure__ or ()]
        described = repr([[str(each) for each in types], codegen.magic_tuple(), numba.__version__])
        return described.encode() + (dumps(closure) if closure else b"")

    def _path(self, signature: Any, codegen: Any) -> Path:
        variant = hashlib.sha256(self._variant(signature, codegen)).hexdigest()[:16]
        return Path(self.cache_path, f"{self._codec.filename_base}.{variant}.kernel")

    def _seal(self, signature: Any, codegen: Any, contents: bytes) -> bytes:
        source = _digest(self._function.__module__).encode()
        return hashlib.sha256(source + self._variant(signature, codegen) + contents).digest()


@functools.cache
def _source(module_name: str) -> bytes:
    return Path(str(sys.modules[module_name].__file__)).read_bytes()


@functools.cache
def _digest(module_name: str) -> str:
    """Fingerprint a module's source, and that of whatever it takes kernels or constants from."""
    source, values = _source(module_name), vars(sys.modules[module_name]).values()
    used = {name.decode() for name in _OWN_IMPORT.findall(source)} | {
        value.py_func.__module__ for value in values if isinstance(value, Dispatcher)
    }
    digest = hashlib.sha256(source)
    for name in sorted(used - {module_name}):
        digest.update(_digest(name).encode())
    return digest.hexdigest()
