"""The routines of SciPy's BLAS and LAPACK that NumPy lacks, for compiled kernels to call without the interpreter lock.

Every matrix is in C's order, and of a symmetric one only the upper triangle counts. To Fortran, that is the lower
triangle of its transpose, which OpenBLAS factors a third sooner than the other.
"""

from typing import Any

import numpy as np
from llvmlite import binding
from numba import types
from numba.extending import get_cython_function_address

from sim.support.compiled import compiled
from sim.support.numeric import Floats

_LOWER, _PLAIN, _TRANSPOSED = map(ord, "LNT")


def _routine(library: str, name: str, arguments: int) -> Any:
    """A kernel that calls a routine by a symbol's name can be cached, unlike one that holds its address."""
    symbol = f"sharesim_{name}"
    binding.add_symbol(symbol, get_cython_function_address(f"scipy.linalg.cython_{library}", name))
    return types.ExternalFunction(symbol, types.void(*[types.voidptr] * arguments))


_dsyrk = _routine("blas", "dsyrk", 10)
_dsymv = _routine("blas", "dsymv", 10)
_dtrsv = _routine("blas", "dtrsv", 8)
_dpotrf = _routine("lapack", "dpotrf", 5)


@compiled
def add_column_products(z: Floats, out: Floats) -> None:
    """out += ZᵀZ."""
    rows, columns = z.shape
    size, one = _whole(columns), _real(1.0)
    _dsyrk(_letter(_LOWER), _letter(_PLAIN), size, _whole(rows), one, z.ctypes, size, one, out.ctypes, size)


@compiled
def row_products(z: Floats, columns: int, out: Floats) -> None:
    """out = X·Xᵀ, where X is so many of the first columns of Z."""
    size, stride = _whole(len(z)), _whole(z.shape[1])
    lower, transposed = _letter(_LOWER), _letter(_TRANSPOSED)
    _dsyrk(lower, transposed, size, _whole(columns), _real(1.0), z.ctypes, stride, _real(0.0), out.ctypes, size)


@compiled
def symmetric_times(matrix: Floats, vector: Floats, out: Floats) -> None:
    size, step = _whole(len(matrix)), _whole(1)
    _dsymv(_letter(_LOWER), size, _real(1.0), matrix.ctypes, size, vector.ctypes, step, _real(0.0), out.ctypes, step)


@compiled
def solve_positive(matrix: Floats, vector: Floats) -> bool:
    """Replace `matrix` by its Cholesky factor, and `vector` by the solution. False if it is not positive definite."""
    size, step = _whole(len(matrix)), _whole(1)
    lower, plain = _letter(_LOWER), _letter(_PLAIN)
    status = np.zeros(1, np.int32)
    _dpotrf(lower, size, matrix.ctypes, size, status.ctypes)
    if status[0]:
        return False
    _dtrsv(lower, plain, plain, size, matrix.ctypes, size, vector.ctypes, step)
    _dtrsv(lower, _letter(_TRANSPOSED), plain, size, matrix.ctypes, size, vector.ctypes, step)
    return True


# Fortran takes every argument by its address.


@compiled
def _letter(code: int) -> Any:
    return np.full(1, code, np.uint8).ctypes


@compiled
def _whole(value: int) -> Any:
    return np.full(1, value, np.int32).ctypes


@compiled
def _real(value: float) -> Any:
    return np.full(1, value, np.float64).ctypes
