"""Sixteen float32 values that a kernel keeps in registers.

LLVM vectorises long loops by itself, but not a short row reached through an index, nor a sum that
should stay in a register across a loop. It splits these vectors to fit whatever the CPU has.
Indices count floats from the start of a C-contiguous array, and are not checked.
"""

import ctypes
import math
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, register_model

from multiseg_cli.arrays import Floats
from multiseg_cli.kernels import kernel

LANES = 16
VECTOR = ir.VectorType(ir.FloatType(), LANES)


class _LanesType(types.Type):
    def __init__(self) -> None:
        super().__init__(name="Lanes")


@register_model(_LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes_type: Any) -> None:
        super().__init__(manager, lanes_type, VECTOR)


_lanes = _LanesType()


def aligned_empty(*shape: int) -> Floats:
    """An array that starts on a cache line, so that no row of ``LANES`` straddles two."""
    size = math.prod(shape)
    buffer = np.empty(size + LANES, np.float32)
    start = -ctypes.addressof(ctypes.c_char.from_buffer(buffer.data)) // buffer.itemsize % LANES
    return buffer[start : start + size].reshape(shape)


def aligned_zeros(*shape: int) -> Floats:
    array = aligned_empty(*shape)
    array.fill(0)
    return array


def emit_address(builder: Any, data: Any, index: Any) -> Any:
    return builder.bitcast(builder.gep(data, [index]), VECTOR.as_pointer())


def emit_splat(builder: Any, value: Any) -> Any:
    first = builder.insert_element(VECTOR(None), value, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), LANES)(None))


def emit_multiply_add(builder: Any, *operands: Any) -> Any:
    prototype, name = ir.FunctionType(VECTOR, [VECTOR] * 3), f"llvm.fmuladd.v{LANES}f32"
    return builder.call(cgutils.get_or_insert_function(builder.module, prototype, name), operands)


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
    return emit_address(builder, data, arguments[1])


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
def prefetch(typing_context: Any, array: Any, index: Any) -> Any:
    """Start loading these lanes into the cache."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address = builder.bitcast(
            _address(context, builder, signature, arguments), cgutils.voidptr_t
        )
        for_reading, second_level, as_data = map(cgutils.int32_t, (0, 2, 1))
        prototype = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, *[cgutils.int32_t] * 3])
        function = cgutils.get_or_insert_function(builder.module, prototype, "llvm.prefetch.p0")
        builder.call(function, [address, for_reading, second_level, as_data])
        return context.get_dummy_value()

    return (types.none(array, types.intp), generate) if _is_flat_floats(array) else None


@intrinsic
def splat(typing_context: Any, value: Any) -> Any:
    """One value in every lane."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return emit_splat(builder, arguments[0])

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
        return emit_multiply_add(builder, *arguments)

    return _lanes(_lanes, _lanes, _lanes), generate


@kernel(inline=True, borrows=True)
def add_scaled(target: Floats, at: int, source: Floats, start: int, factor: float) -> None:
    """``target[at : at + 16] += factor * source[start : start + 16]``, by flat indices."""
    store(target, at, multiply_add(splat(factor), load(source, start), load(target, at)))
