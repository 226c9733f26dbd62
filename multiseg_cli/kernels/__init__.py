"""The one decorator for all numba kernels."""

import functools
from collections.abc import Callable
from typing import Any

import numba

from multiseg_cli.kernels.dispatch import Kernel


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
    options = {
        "nopython": True,
        "nogil": True,
        "error_model": "numpy",
        "forceinline": inline,
        "no_cfunc_wrapper": True,
        "_nrt": not borrows,
        "fastmath": {"reassoc", "contract", "nsz"} if reorder else False,
    }
    return function if numba.config.DISABLE_JIT else Kernel(function, options)
