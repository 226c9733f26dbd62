"""Sixteen float32 values that a kernel keeps in registers.

LLVM vectorises long loops by itself, but not a short row reached through an index, nor a sum that
should stay in a register across a loop. It splits these vectors to fit whatever the CPU has.
Indices count floats from the start of a C-contiguous array, and are not checked.
"""

import math
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, register_model

from multiseg_cli.arrays import Floats

LANES = 16
_VECTOR = ir.VectorType(ir.FloatType(), LANES)


class _LanesType(types.Type):
    def __init__(self) -> None:
        super().__init__(name="Lanes")


@register_model(_LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes_type: Any) -> None:
        super().__init__(manager, lanes_type, _VECTOR)


_lanes = _LanesType()


def aligned_zeros(*shape: int) -> Floats:
    """Zeros that start on a cache line, so that no row of ``LANES`` straddles two."""
    size = math.prod(shape)
    buffer = np.zeros(size + LANES, np.float32)
    start = -buffer.ctypes.data // buffer.itemsize % LANES
    return buffer[start : start + size].reshape(shape)


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
    return builder.bitcast(builder.gep(data, [arguments[1]]), _VECTOR.as_pointer())


def _is_flat_floats(array: Any) -> bool:
    return isinstance(array, types.Array) and array.dtype == types.float32 and array.layout == "C"


@intrinsic
def load(typing_context: Any, array: Any, index: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, signature, arguments), align=4)

    return (_lanes(array, types.intp), generate) if _is_flat_floats(array) else None


@intrinsic
def store(typing_context: Any, array: Any, index: Any, values: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        builder.store(arguments[2], _address(context, builder, signature, arguments), align=4)
        return context.get_dummy_value()

    return (types.none(array, types.intp, _lanes), generate) if _is_flat_floats(array) else None


@intrinsic
def splat(typing_context: Any, value: Any) -> Any:
    """One value in every lane."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        first = builder.insert_element(_VECTOR(None), arguments[0], ir.IntType(32)(0))
        return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), LANES)(None))

    return _lanes(types.float32), generate


@intrinsic
def add(typing_context: Any, left: Any, right: Any) -> Any:
    return _lanes(_lanes, _lanes), lambda context, builder, signature, pair: builder.fadd(*pair)


@intrinsic
def subtract(typing_context: Any, left: Any, right: Any) -> Any:
    return _lanes(_lanes, _lanes), lambda context, builder, signature, pair: builder.fsub(*pair)


@intrinsic
def multiply_add(typing_context: Any, left: Any, right: Any, addend: Any) -> Any:
    """``left * right + addend``, fused where the CPU can."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        prototype = ir.FunctionType(_VECTOR, [_VECTOR] * 3)
        name = f"llvm.fmuladd.v{LANES}f32"
        function = cgutils.get_or_insert_function(builder.module, prototype, name)
        return builder.call(function, arguments)

    return _lanes(_lanes, _lanes, _lanes), generate
