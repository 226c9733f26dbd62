"""A kernel as Python calls it, from the cache if it can, and as other kernels call it."""

import functools
from collections.abc import Callable
from typing import Any, ClassVar

from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import CPUDispatcher

from multiseg_cli.kernels.cache import KernelCache, Types
from multiseg_cli.kernels.extremes import KernelCompiler
from multiseg_cli.kernels.library import in_one_piece


class _Part(CPUDispatcher):
    def __init__(self, function: Callable[..., Any], options: dict[str, Any]) -> None:
        super().__init__(function, targetoptions=options, pipeline_class=KernelCompiler)

    def compile(self, types: Types) -> Any:
        with global_compiler_lock, in_one_piece(self.targetctx):
            return super().compile(types)


class Kernel(_Part):
    """``on_miss`` is told of a kernel that has to be compiled, and may see to that itself."""

    on_miss: ClassVar[Callable[["Kernel", Types], None] | None] = None

    def __init__(self, function: Callable[..., Any], options: dict[str, Any]) -> None:
        super().__init__(function, options)
        self.cache = KernelCache(function, self.targetctx)

    def compile(self, types: Types) -> Any:
        with global_compiler_lock:
            if Kernel.on_miss and not self.load(types):
                Kernel.on_miss(self, types)
            self.build(types)
            return self.overloads[types].entry_point

    @global_compiler_lock
    def load(self, types: Types) -> bool:
        """Make the kernel ready for these types, if that takes no compiling."""
        if types not in self.overloads and (compiled := self.cache.load(types)):
            self._cache_hits[types] += 1
            self.add_overload(compiled)
        return types in self.overloads

    @global_compiler_lock
    def build(self, types: Types) -> None:
        if not self.load(types):
            super().compile(types)
            self.cache.save(types, self.overloads[types])

    @functools.cached_property
    def _part(self) -> _Part:
        """For calls from other kernels, which need no way in from Python and no machine code."""
        return _Part(self.py_func, self.targetoptions | {"no_cpython_wrapper": True})

    def get_call_template(self, types: Types, keywords: dict[str, Any]) -> Any:
        return self._part.get_call_template(types, keywords)

    def get_overload(self, signature: Any) -> Any:
        return self._part.get_overload(signature)
