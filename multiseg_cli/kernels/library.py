"""Optimising a kernel once, as a whole.

numba treats each function that a kernel calls, down to ``max`` and ``np.empty``, as a program of
its own: optimised and turned into machine code, only to be pasted into its caller and optimised
again. Here such parts are only tidied. A kernel's machine code then holds all that it calls.
"""

import contextlib
from collections.abc import Iterator
from typing import Any

import llvmlite.binding as llvm
from numba.core.codegen import JITCodeLibrary
from numba.core.runtime import rtsys

# numba's names for the code that takes a call from Python
WRAPPER_MODULE, WRAPPER_PREFIX = "wrapper", "_ZN7cpython"
ENVIRONMENT_PREFIX = "_ZN08NumbaEnv"  # Of the pointers to each function's Python constants


class _NoCodegen:
    def set_env(self, name: str, environment: Any) -> None:
        """A part is not in memory, and reads no environment."""


class KernelLibrary(JITCodeLibrary):
    """Code that never meets Python is a part, which exists only to be linked into its callers."""

    _is_part = True

    @property
    def codegen(self) -> Any:
        return _NoCodegen() if self._is_part else self._codegen

    def add_llvm_module(self, module: Any) -> None:
        self._is_part &= not _meets_python(module)
        module.data_layout = self._codegen._data_layout
        self._tidy(module, llvm.create_new_module_pass_manager())
        self._final_module.link_in(module)

    def get_pointer_to_function(self, name: str) -> int:
        self._ensure_finalized()
        return 0 if self._is_part else super().get_pointer_to_function(name)

    def _optimize_final_module(self) -> None:
        if self._is_part:
            return
        module = self._final_module
        for function in module.functions:
            if function.name.startswith(WRAPPER_PREFIX):
                function.add_function_attribute("noinline")
                function.add_function_attribute("optnone")
            elif not function.is_declaration and function.linkage != llvm.Linkage.external:
                function.linkage = "internal"
        inliner = llvm.create_new_module_pass_manager()
        inliner.add_always_inliner_pass()
        self._tidy(module, inliner)
        # Without this round, tests for negative indices keep some loops from being vectorised.
        for function in module.functions:
            if not function.is_declaration:
                passes, builder = self._codegen._function_pass_manager()
                passes.run(function, builder)
        passes, builder = self._codegen._module_pass_manager()
        passes.run(module, builder)

    def _finalize_final_module(self) -> None:
        if not self._is_part:
            super()._finalize_final_module()
            return
        for variable in self._final_module.global_variables:
            if variable.name.startswith(ENVIRONMENT_PREFIX):
                variable.linkage = "linkonce_odr"  # So that callers drop those that nothing reads
        for function in self._final_module.functions:
            if not function.is_declaration and function.linkage == llvm.Linkage.external:
                function.linkage = "linkonce_odr"  # Or numba copies the module to mark it so.
        self._finalized = True

    def _tidy(self, module: Any, passes: Any) -> None:
        """Combining instructions this early would sink loads into branches, which stops vectors."""
        passes.add_sroa_pass()
        passes.add_simplify_cfg_pass()
        passes.run(module, self._codegen._pass_builder())


def _meets_python(module: Any) -> bool:
    return module.name == WRAPPER_MODULE or any(
        function.name == "numba_gil_ensure" for function in module.functions
    )


@contextlib.contextmanager
def in_one_piece(context: Any) -> Iterator[None]:
    """The caller holds numba's compiler lock, so nobody else's code is compiled meanwhile."""
    rtsys.initialize(context)  # Other users of numba need its runtime as machine code.
    codegen = context.codegen()
    before = codegen._library_class, context.create_cfunc_wrapper
    # Nothing here is called from C, though some of numba's own parts ask for a way in.
    codegen._library_class, context.create_cfunc_wrapper = KernelLibrary, lambda *_: None
    try:
        yield
    finally:
        codegen._library_class, context.create_cfunc_wrapper = before
