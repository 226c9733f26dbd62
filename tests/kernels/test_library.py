"""Kernels that are optimised as a whole behave as numba's own functions do."""

import os
import subprocess
import sys

import numba
import numpy as np
import pytest

from multiseg_cli.kernels import kernel

KERNELS = """
import numba, numpy as np
from multiseg_cli.kernels import kernel

@kernel
def filled(count):
    if count < 0:
        raise ValueError("negative")
    print("filling", count)
    return np.full(max(count, 1), 2.0)

@numba.njit
def theirs(count):
    return np.zeros(max(count, 1)).sum() + count

@kernel
def ours(count):
    for _ in range(2):
        values = filled(count)
    return values * theirs(count)
"""
MAIN = """
import numba, numpy as np
from numba.core.runtime import _nrt_python, rtsys
_nrt_python.memsys_enable_stats()
from mixed import filled, ours, theirs
print(ours(2), filled(1), theirs(3), numba.njit(lambda n: filled(n)[0] + max(n, 1))(4))
try:
    ours(-1)
except ValueError as error:
    print(error)
counts = rtsys.get_allocation_stats()
print(counts.alloc - counts.free, "of", counts.alloc > 0)
"""


@kernel
def extremes(one, other):
    return min(one, other), max(one, other), max(one, other, one)


@pytest.mark.parametrize("pair", [(2, -3), (np.float32(0.5), 2.0), (np.nan, 1.0), (True, False)])
def test_min_and_max_give_the_values_and_types_of_numbas_own(pair):
    plain = numba.njit(extremes.py_func)
    for values in pair, pair[::-1]:
        assert repr(extremes(*values)) == repr(plain(*values))


def test_parts_print_raise_and_free_and_mix_with_plain_numba(tmp_path):
    (tmp_path / "mixed.py").write_text(KERNELS)
    environment = os.environ | {"NUMBA_CACHE_DIR": ""}
    command = [sys.executable, "-B", "-c", MAIN]
    expected = (
        "filling 2\nfilling 2\nfilling 1\nfilling 4\n[4. 4.] [2.] 3.0 6.0\nnegative\n0 of True\n"
    )
    for _ in ("compiled", "loaded"):
        assert (
            subprocess.check_output(command, cwd=tmp_path, env=environment, text=True) == expected
        )
