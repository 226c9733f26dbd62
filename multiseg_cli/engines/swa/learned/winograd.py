"""3×3 filters by Winograd's F(4×4, 3×3), after Lavin and Gray (2016): Y = Aᵀ[(GgGᵀ) ⊙ (BᵀdB)]A.

A patch of 4×4 outputs takes 36 products for each pair of channels, in place of 144.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from multiseg_cli.arrays import Floats
from multiseg_cli.engines.swa.learned.tiles import (
    TILE,
    emit_arguments,
    emit_load,
    emit_output,
    filter_tile,
)
from multiseg_cli.kernels import kernel
from multiseg_cli.kernels.lanes import (
    LANES,
    VECTOR,
    aligned_empty,
    emit_address,
    emit_multiply_add,
    emit_splat,
)

PATCH, WINDOW, TERMS = 4, 6, 36
_G = np.array([[6, 0, 0], [-4, -4, -4], [-4, 4, -4], [1, 2, 4], [1, -2, 4], [0, 0, 24]]) / 24
_EVEN_TERM = WINDOW + 1  # It adds alike to all of a patch, so it carries the bias.


def transform_filters(matrix: Floats) -> Floats:
    """(width, 9·depth + 1) to (36, width / 16, depth + 1, 16), as `filter_tile` reads weights."""
    blocks = matrix.reshape(-1, LANES, matrix.shape[1])
    taps = np.zeros((9, len(blocks), matrix.shape[1] // 9 + 1, LANES), np.float32)
    taps[:, :, :-1] = blocks[..., :-1].reshape(len(blocks), LANES, 9, -1).transpose(2, 0, 3, 1)
    terms = aligned_empty(TERMS, *taps.shape[1:])
    np.matmul(np.kron(_G, _G).astype(np.float32), taps.reshape(9, -1), terms.reshape(TERMS, -1))
    terms[_EVEN_TERM, :, -1] = blocks[..., -1]
    return terms


def filter_patches(
    source: Floats, terms: Floats, added: Floats, floor: np.float32, target: Floats
) -> None:
    """Framed maps of one size, at least PATCH each way. ``added`` may be empty."""
    depth, channels = source.shape[2], target.shape[2]
    # Narrow layers keep a batch in the nearest cache; wide ones must reuse their many weights.
    batch = TILE * min(max(depth * channels // (128 * TILE), 1), 96 // TILE)
    # The spare lanes keep the terms from sharing a set of the cache.
    windows, products = (aligned_empty(TERMS, batch * n + LANES) for n in (depth, channels))
    _filter_patches(source, terms, added, floor, target, batch, windows, products)


@kernel(borrows=True)
def _filter_patches(
    source: Floats,
    terms: Floats,
    added: Floats,
    floor: np.float32,
    target: Floats,
    batch: int,
    windows: Floats,
    products: Floats,
) -> None:
    height, span, depth = source.shape
    channels, across = target.shape[2], (span + 1) // PATCH
    total = across * ((height + 1) // PATCH)
    for first in range(0, total, batch):
        count = min(batch, total - first)
        for i in range(count):
            corner = _corner(first + i, across, height, span)
            for c in range(0, depth, LANES):
                _transform_window(source, corner * depth + c, windows, i * depth + c)
        for term in range(TERMS):
            for block in range(channels // LANES):
                for i in range(0, count, TILE):
                    at = term * products.shape[1] + i * channels + block * LANES
                    layout = at, channels, term * windows.shape[1] + i * depth, depth, 0, 1, depth
                    weights = terms[term, block]
                    filter_tile(
                        products, None, windows, weights, layout, min(TILE, count - i), None
                    )
        for i in range(count):
            corner = _corner(first + i, across, height, span) + span + 1
            for c in range(0, channels, LANES):
                at = corner * channels + c
                _finish_patch(products, i * channels + c, added, floor, target, at)


@kernel(inline=True, borrows=True)
def _corner(patch: int, across: int, height: int, span: int) -> int:
    """The last patches overlap the ones before them, so that none reaches past the frame."""
    row, column = patch // across, patch % across
    return min(PATCH * row, height - WINDOW) * span + min(PATCH * column, span - WINDOW)


@intrinsic
def _transform_window(_: Any, source: Any, start: Any, windows: Any, at: Any) -> Any:
    """BᵀdB, for 16 channels of the window whose corner is at the flat index ``start``."""

    def generate(context: Any, build: Any, signature: Any, arguments: Any) -> None:
        source, start, windows, at = emit_arguments(context, build, signature, arguments)
        row, column = _strides(build, source)[:2]
        places = _grid(build, start, row, column, WINDOW)
        terms = _both_ways(_times_b, build, [emit_load(build, source.data, p) for p in places])
        for place, term in zip(_term_places(build, windows, at), terms, strict=True):
            build.store(term, emit_address(build, windows.data, place), align=4)

    return types.void(source, types.intp, windows, types.intp), generate


@intrinsic
def _finish_patch(
    _: Any, products: Any, start: Any, added: Any, floor: Any, target: Any, at: Any
) -> Any:
    """max(floor, AᵀmA + added), for 16 channels of the patch whose corner is at ``at``."""

    def generate(context: Any, build: Any, signature: Any, arguments: Any) -> None:
        products, start, added, floor, target, at = emit_arguments(
            context, build, signature, arguments
        )
        terms = [emit_load(build, products.data, p) for p in _term_places(build, products, start)]
        values, least = _both_ways(_times_a, build, terms), emit_splat(build, floor)
        row, column = _strides(build, target)[:2]
        places = _grid(build, at, row, column, PATCH)
        has_added, skips = cgutils.is_not_null(build, added.nitems), (added.data, None)
        with build.if_else(has_added) as branches:
            for branch, skip in zip(branches, skips, strict=True):
                with branch:
                    for place, value in zip(places, values, strict=True):
                        emit_output(build, value, skip, least, target.data, place)

    return types.void(products, types.intp, added, types.float32, target, types.intp), generate


def _both_ways(times: Callable[..., list[Any]], build: Any, square: list[Any]) -> list[Any]:
    """Apply a matrix down the columns of 6×6 values, then along the rows."""
    columns = [times(build, *square[x::WINDOW]) for x in range(WINDOW)]
    return [value for row in zip(*columns, strict=True) for value in times(build, *row)]


def _times_b(build: Any, *d: Any) -> list[Any]:
    """In differences, so that a flat window gives exact zeros, and so a flat patch."""
    even, odd = _plus(build, d[4], -4, d[2]), _plus(build, d[3], -4, d[1])
    even_step, odd_step = build.fsub(d[4], d[2]), build.fsub(d[3], d[1])
    return [
        _plus(build, even_step, 4, build.fsub(d[0], d[2])),
        build.fadd(even, odd),
        build.fsub(even, odd),
        _plus(build, even_step, 2, odd_step),
        _plus(build, even_step, -2, odd_step),
        _plus(build, build.fsub(d[5], d[3]), -4, odd_step),
    ]


def _times_a(build: Any, *m: Any) -> list[Any]:
    near_sum, near_gap = build.fadd(m[1], m[2]), build.fsub(m[1], m[2])
    far_sum, far_gap = build.fadd(m[3], m[4]), build.fsub(m[3], m[4])
    return [
        build.fadd(build.fadd(m[0], near_sum), far_sum),
        _plus(build, near_gap, 2, far_gap),
        _plus(build, near_sum, 4, far_sum),
        build.fadd(_plus(build, near_gap, 8, far_gap), m[5]),
    ]


def _plus(build: Any, value: Any, factor: int, other: Any) -> Any:
    return emit_multiply_add(build, VECTOR([float(factor)] * LANES), other, value)


def _strides(build: Any, array: Any) -> list[Any]:
    """In floats."""
    return [build.ashr(n, n.type(2)) for n in cgutils.unpack_tuple(build, array.strides)]


def _grid(build: Any, start: Any, row: Any, column: Any, side: int) -> list[Any]:
    rows = [build.add(start, build.mul(row, row.type(y))) for y in range(side)]
    return [build.add(at, build.mul(column, row.type(x))) for at in rows for x in range(side)]


def _term_places(build: Any, terms: Any, at: Any) -> list[Any]:
    step = _strides(build, terms)[0]
    return _grid(build, at, build.mul(step, step.type(WINDOW)), step, WINDOW)
