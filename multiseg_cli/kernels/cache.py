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

import llvmlite.binding as llvm
import numba
from numba import _dynfunc
from numba.core.caching import CompileResultCacheImpl
from numba.core.compiler import compile_result
from numba.core.dispatcher import Dispatcher
from numba.core.runtime import _nrt_python
from numba.core.serialize import dumps

Types = tuple[Any, ...]  # numba's types of a call's arguments

_OWN_IMPORT = re.compile(rb"^from (multiseg_cli\.[\w.]+) import", re.MULTILINE)
_SEAL_BYTES = hashlib.sha256().digest_size
_FOLDERS: dict[str, Path | None] = {}  # By the folder of the source


class KernelCache:
    """The entries of one function. Loading one needs none of numba's compiler."""

    def __init__(self, function: Callable[..., Any], context: Any) -> None:
        self._function, self._context = function, context
        _source(function.__module__)  # As imported: the file may be edited before the first call.

    @property
    def folder(self) -> Path | None:
        """Where numba would put the entries. With nowhere to write, each process compiles anew."""
        home = str(Path(self._function.__code__.co_filename).parent)
        if home not in _FOLDERS:
            try:
                locator = CompileResultCacheImpl(self._function).locator
                _FOLDERS[home] = Path(locator.get_cache_path())
            except RuntimeError:
                _FOLDERS[home] = None
        return _FOLDERS[home]

    def load(self, types: Types) -> Any:
        if self.folder is None:
            return None
        variant = self._variant(types)
        try:
            entry = (self.folder / self._name(variant)).read_bytes()
        except OSError:
            return None
        seal, contents = entry[:_SEAL_BYTES], entry[_SEAL_BYTES:]
        if seal != self._seal(variant, contents):
            return None
        return self._rebuild(types, *pickle.loads(contents))

    def save(self, types: Types, compiled: Any) -> None:
        if self.folder is None or compiled.library.has_dynamic_globals:
            return
        code, name = (
            compiled.library._get_compiled_object(),
            compiled.fndesc.llvm_cpython_wrapper_name,
        )
        environments = compiled._find_referenced_environments()
        contents = dumps(
            (code, name, compiled.signature.return_type, compiled.environment, environments)
        )
        variant = self._variant(types)
        path = self.folder / self._name(variant)
        partial = path.with_suffix(f".{os.urandom(8).hex()}")
        with contextlib.suppress(OSError):  # A full disk costs the cache, not the run.
            try:
                self.folder.mkdir(parents=True, exist_ok=True)
                partial.write_bytes(self._seal(variant, contents) + contents)
                partial.replace(path)
            finally:
                partial.unlink(missing_ok=True)

    def _rebuild(
        self, types: Types, code: bytes, name: str, returns: Any, own: Any, environments: list[Any]
    ) -> Any:
        _export_runtime()
        codegen, function = self._context.codegen(), self._function
        codegen._engine._ee.add_object_file(llvm.ObjectFileRef.from_data(code))
        codegen._engine.finalize_object()
        for environment in environments:
            codegen.set_env(environment.env_name, environment)
        address, module = (
            codegen._engine.get_function_address(name),
            sys.modules[function.__module__],
        )
        entry = _dynfunc.make_function(module, function.__name__, "", address, own, environments)
        return compile_result(entry_point=entry, signature=returns(*types), objectmode=False)

    def _variant(self, types: Types) -> bytes:
        """What tells apart the entries that may be wanted side by side."""
        closure = [cell.cell_contents for cell in self._function.__closure__ or ()]
        machine = (
            self._context.codegen().magic_tuple(),
            numba.__version__,
            sys.implementation.cache_tag,
        )
        described = repr([[str(each) for each in types], machine])
        return described.encode() + (dumps(closure) if closure else b"")

    def _name(self, variant: bytes) -> str:
        module, digest = self._function.__module__, hashlib.sha256(variant).hexdigest()[:16]
        return f"{module.rpartition('.')[2]}.{self._function.__name__}.{digest}.kernel"

    def _seal(self, variant: bytes, contents: bytes) -> bytes:
        source = _digest(self._function.__module__) + self._function.__qualname__
        return hashlib.sha256(source.encode() + variant + contents).digest()


@functools.cache
def _export_runtime() -> None:
    """Let kernels find numba's C functions, without compiling the rest of its runtime."""
    for name, address in _nrt_python.c_helpers.items():
        llvm.add_symbol(name if name.startswith("_") else f"NRT_{name}", address)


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
