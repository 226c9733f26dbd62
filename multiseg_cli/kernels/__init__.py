"""The one decorator for all numba kernels."""

import contextlib
import functools
import hashlib
import re
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba
from numba.core.caching import CompileResultCacheImpl, FunctionCache
from numba.core.dispatcher import Dispatcher
from numba.core.runtime import rtsys

_BUILT_IN = ("numba.np", "numba.cpython")
_OWN_IMPORT = re.compile(rb"^from (multiseg_cli\.[\w.]+) import", re.MULTILINE)


def kernel(
    function: Callable[..., Any] | None = None,
    *,
    inline: bool = False,
    reorder: bool = False,
    borrows: bool = False,
) -> Any:
    """Compile on first use: cached, without the GIL, and with numpy's rules for division.

    ``inline`` pastes a small helper into its callers, so that their loops can be vectorised.
    ``reorder`` lets sums be reordered and fused; NaN and infinity keep their meaning.
    ``borrows`` drops reference counting from a kernel that neither makes nor returns an array.
    """
    if function is None:
        return functools.partial(kernel, inline=inline, reorder=reorder, borrows=borrows)
    compiled = numba.njit(
        function,
        nogil=True,
        error_model="numpy",
        forceinline=inline,
        no_cfunc_wrapper=True,
        _nrt=not borrows,
        fastmath={"reassoc", "contract", "nsz"} if reorder else False,
    )
    # With nowhere to write a cache, the kernel is compiled in each process instead.
    with contextlib.suppress(RuntimeError):
        compiled._cache = _KernelCache(function)
    return compiled


class _LeanEntries(CompileResultCacheImpl):
    def reduce(self, compiled: Any) -> tuple[Any, ...]:
        """Leave out numba's own empty environments: loading one imports all of its module."""
        *parts, environments = super().reduce(compiled)
        needed = [e for e in environments if e.consts or e.globals["__package__"] not in _BUILT_IN]
        return (*parts, needed)


class _KernelCache(FunctionCache):
    """numba's disk cache, which also notices an edit to a callee in another file."""

    _impl_class = _LeanEntries

    def _index_key(self, signature: Any, codegen: Any) -> tuple[Any, ...]:
        return (*super()._index_key(signature, codegen), _digest(self._py_func.__module__))

    def load_overload(self, signature: Any, context: Any) -> Any:
        # numba would first import every implementation that it has, which only compiling needs.
        rtsys.initialize(context)
        with self._guard_against_spurious_io_errors():
            return self._load_overload(signature, context)

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with contextlib.suppress(OSError):  # A full disk costs the cache, not the run.
            super().save_overload(signature, compiled)


@functools.cache
def _digest(module_name: str) -> str:
    """Fingerprint a module's source, and that of whatever it takes kernels or constants from."""
    module = sys.modules[module_name]
    source = Path(str(module.__file__)).read_bytes()
    used = {name.decode() for name in _OWN_IMPORT.findall(source)} | {
        value.py_func.__module__ for value in vars(module).values() if isinstance(value, Dispatcher)
    }
    digest = hashlib.sha256(source)
    for name in sorted(used - {module_name}):
        digest.update(_digest(name).encode())
    return digest.hexdigest()
