"""The one decorator for all numba kernels."""

import contextlib
import functools
from collections.abc import Callable
from typing import Any

import numba

from multiseg_cli.kernels.cache import KernelCache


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
        compiled._cache = KernelCache(function)
    return compiled
