"""Two operations on 16 floats at a time, for loops that the compiler does not vectorise well.

They are written in LLVM's portable vectors, so they run on any processor. Arrays are contiguous
float32, offsets count elements from their start, and nothing checks bounds.
"""

from typing import Any

from llvmlite import binding, ir
from numba import types
from numba.core import cgutils, config
from numba.extending import intrinsic

LANES = 16
# Sums kept in registers at once: AVX-512 has room for twice as many as AVX2 or NEON.
TILE = 12 if binding.get_host_cpu_features().get("avx512f") and config.CPU_NAME is None else 6

_VECTOR = ir.VectorType(ir.FloatType(), LANES)


class _Emitter:
    def __init__(self, context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        self.builder = builder
        self.arguments = [
            context.make_array(kind)(context, builder, value).data
            if isinstance(kind, types.Array)
            else value
            for kind, value in zip(signature.args, arguments, strict=True)
        ]

    def _address(self, data: Any, offset: Any) -> Any:
        return self.builder.bitcast(self.builder.gep(data, [offset]), _VECTOR.as_pointer())

    def load(self, data: Any, offset: Any) -> Any:
        return self.builder.load(self._address(data, offset), align=4, typ=_VECTOR)

    def store(self, value: Any, data: Any, offset: Any) -> None:
        self.builder.store(value, self._address(data, offset), align=4)

    def repeat(self, scalar: Any) -> Any:
        first = self.builder.insert_element(_VECTOR(ir.Undefined), scalar, ir.IntType(32)(0))
        return self.builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), LANES)(None))

    def multiply_add(self, one: Any, other: Any, total: Any) -> Any:
        product = self.builder.fmul(one, other, flags=["contract"])
        return self.builder.fadd(product, total, flags=["contract"])


@intrinsic
def add_scaled(_: Any, target: Any, at: Any, source: Any, start: Any, factor: Any) -> Any:
    """``target[at : at + 16] += factor * source[start : start + 16]``"""

    def generate(*call: Any) -> None:
        emit = _Emitter(*call)
        target, at, source, start, factor = emit.arguments
        added, before = emit.load(source, start), emit.load(target, at)
        emit.store(emit.multiply_add(emit.repeat(factor), added, before), target, at)

    return types.void(target, types.intp, source, types.intp, types.float32), generate


@intrinsic
def filter_tile(
    _: Any,
    target: Any,
    added: Any,
    source: Any,
    weights: Any,
    layout: Any,
    count: Any,
    floor: Any,
) -> Any:
    """Apply 16 filters to ``count`` ≤ TILE windows of ``source``.

    ``layout`` is (at, target_step, start, source_step, row_step, rows, run). Window p has ``rows``
    rows of ``run`` values, from start + p·source_step. ``weights`` is (rows·run + 1, 16), with the
    bias last. max(floor, result) goes to at + p·target_step, after adding what ``added`` holds
    there, unless that is None.
    """
    has_added = isinstance(added, types.Array)

    def generate(*call: Any) -> None:
        emit = _Emitter(*call)
        build, number = emit.builder, ir.IntType(64)
        target, added, source, weights, layout, count, floor = emit.arguments
        at, target_step, start, source_step, row_step, rows, run = cgutils.unpack_tuple(
            build, layout
        )
        last = build.sub(count, number(1))  # A short tile repeats its last window.
        windows = [
            build.select(build.icmp_signed("<", last, number(p)), last, number(p))
            for p in range(TILE)
        ]
        bias = emit.load(weights, build.mul(build.mul(rows, run), number(LANES)))
        sums = [cgutils.alloca_once_value(build, bias) for _ in windows]
        with cgutils.for_range(build, rows) as row:
            corner = build.add(start, build.mul(row.index, row_step))
            lines = [
                build.gep(source, [build.add(corner, build.mul(p, source_step))]) for p in windows
            ]
            with cgutils.for_range(build, run) as column:
                tap = build.add(build.mul(row.index, run), column.index)
                weight = emit.load(weights, build.mul(tap, number(LANES)))
                for line, total in zip(lines, sums, strict=True):
                    value = emit.repeat(build.load(build.gep(line, [column.index])))
                    build.store(emit.multiply_add(value, weight, build.load(total)), total)
        least = emit.repeat(floor)
        for p, total in zip(windows, sums, strict=True):
            place, value = build.add(at, build.mul(p, target_step)), build.load(total)
            if has_added:
                value = build.fadd(value, emit.load(added, place))
            value = build.select(build.fcmp_ordered(">", value, least), value, least)
            emit.store(value, target, place)

    arguments = target, added, source, weights, types.UniTuple(types.intp, 7), types.intp
    return types.void(*arguments, types.float32), generate
