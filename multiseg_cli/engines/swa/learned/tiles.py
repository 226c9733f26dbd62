"""The inner loop of both fitted networks: 16 filters on a tile of windows, summed in registers."""

from typing import Any

from llvmlite import binding, ir
from numba import types
from numba.core import cgutils, config
from numba.extending import intrinsic

from multiseg_cli.kernels.lanes import LANES, emit_address, emit_multiply_add, emit_splat

# AVX-512 has registers for twice as many sums as AVX2 or NEON.
TILE = 12 if binding.get_host_cpu_features().get("avx512f") and config.CPU_NAME is None else 6
_INDEX = ir.IntType(64)


@intrinsic
def filter_tile(
    _: Any, target: Any, added: Any, source: Any, weights: Any, layout: Any, count: Any, floor: Any
) -> Any:
    """Apply 16 filters to ``count`` ≤ TILE windows of ``source``. No bounds are checked.

    ``layout`` is (at, target_step, start, source_step, row_step, rows, run), in flat indices.
    Window p has ``rows`` rows of ``run`` values, from start + p·source_step. ``weights`` is
    (rows·run + 1, 16), with the bias last. max(floor, result) goes to at + p·target_step, after
    adding what ``added`` holds there. Both ``added`` and ``floor`` may be None.
    """
    has_added, has_floor = isinstance(added, types.Array), floor != types.none

    def generate(context: Any, build: Any, signature: Any, arguments: Any) -> None:
        target, added, source, weights, layout, count, floor = emit_arguments(
            context, build, signature, arguments
        )
        at, target_step, start, source_step, *window = cgutils.unpack_tuple(build, layout)
        last = build.sub(count, _INDEX(1))  # A short tile repeats its last window.
        numbers = [
            build.select(build.icmp_signed("<", last, p), last, p) for p in map(_INDEX, range(TILE))
        ]
        corners = [
            build.gep(source.data, [build.add(start, build.mul(p, source_step))]) for p in numbers
        ]
        skip = added.data if has_added else None
        least = emit_splat(build, floor) if has_floor else None
        sums = _emit_sums(build, corners, weights.data, *window)
        for p, value in zip(numbers, sums, strict=True):
            place = build.add(at, build.mul(p, target_step))
            emit_output(build, value, skip, least, target.data, place)

    arguments = target, added, source, weights, types.UniTuple(types.intp, 7), types.intp
    return types.void(*arguments, types.float32 if has_floor else floor), generate


def emit_arguments(context: Any, build: Any, signature: Any, arguments: Any) -> list[Any]:
    """An intrinsic's arguments, with the arrays among them unpacked."""
    return [
        context.make_array(kind)(context, build, value) if isinstance(kind, types.Array) else value
        for kind, value in zip(signature.args, arguments, strict=True)
    ]


def emit_load(build: Any, data: Any, index: Any) -> Any:
    return build.load(emit_address(build, data, index), align=4)


def emit_output(build: Any, value: Any, added: Any, least: Any, target: Any, place: Any) -> None:
    """Store max(least, value + added); either may be None."""
    if added is not None:
        value = build.fadd(value, emit_load(build, added, place))
    if least is not None:
        value = build.select(build.fcmp_ordered(">", value, least), value, least)
    build.store(value, emit_address(build, target, place), align=4)


def _emit_sums(
    build: Any, corners: list[Any], weights: Any, row_step: Any, rows: Any, run: Any
) -> list[Any]:
    bias = emit_load(build, weights, build.mul(build.mul(rows, run), _INDEX(LANES)))
    sums = [cgutils.alloca_once_value(build, bias) for _ in corners]
    with cgutils.for_range(build, rows) as row:
        lines = [build.gep(corner, [build.mul(row.index, row_step)]) for corner in corners]
        with cgutils.for_range(build, run) as column:
            tap = build.add(build.mul(row.index, run), column.index)
            weight = emit_load(build, weights, build.mul(tap, _INDEX(LANES)))
            for line, total in zip(lines, sums, strict=True):
                value = emit_splat(build, build.load(build.gep(line, [column.index])))
                build.store(emit_multiply_add(build, value, weight, build.load(total)), total)
    return [build.load(total) for total in sums]
