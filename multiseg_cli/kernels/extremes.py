"""``min`` and ``max`` of two numbers as instructions.

numba compiles a function for them with every pair of types that they meet, a few dozen for
one photo. The results are the same, NaN included.
"""

import operator
from collections.abc import Callable
from typing import Any

from numba import types
from numba.core import ir
from numba.core.compiler import Compiler
from numba.core.compiler_machinery import FunctionPass, register_pass
from numba.core.untyped_passes import IRProcessing
from numba.cpython.builtins import do_minmax
from numba.extending import intrinsic


def _extreme(beats: Callable[[Any, Any], bool]) -> Any:
    @intrinsic
    def extreme(typing_context: Any, one: Any, other: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            return do_minmax(context, builder, signature.args, arguments, beats)

        if not all(isinstance(each, types.Number | types.Boolean) for each in (one, other)):
            return None
        return typing_context.unify_types(one, other)(one, other), generate

    return extreme


_EXTREMES = {min: _extreme(operator.lt), max: _extreme(operator.gt)}


@register_pass(mutates_CFG=False, analysis_only=False)
class _ReplaceExtremes(FunctionPass):
    _name = "multiseg_replace_extremes"

    def __init__(self) -> None:
        super().__init__()

    def run_pass(self, state: Any) -> bool:
        for block in state.func_ir.blocks.values():
            for call in block.find_exprs("call"):
                if len(call.args) == 2 and call.func.name.startswith("$"):
                    for named in state.func_ir._definitions[call.func.name]:
                        if isinstance(named, ir.Global) and (
                            named.value is min or named.value is max
                        ):
                            named.value = _EXTREMES[named.value]
        return True


class KernelCompiler(Compiler):
    def define_pipelines(self) -> list[Any]:
        [passes] = super().define_pipelines()
        passes.add_pass_after(_ReplaceExtremes, IRProcessing)
        passes.finalize()
        return [passes]
