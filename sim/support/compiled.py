"""The one way in which kernels are compiled."""

import contextlib
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

Kernel = TypeVar("Kernel", bound=Callable[..., Any])


def compiled(function: Kernel) -> Kernel:
    """Compile without the interpreter lock and without fast-math, whose bits depend on the processor."""
    kernel = numba.njit(nogil=True, error_model="numpy")(function)
    # numba raises this where no folder is writable; the kernel is then compiled in each process.
    with contextlib.suppress(RuntimeError):
        kernel.enable_caching()
    return cast(Kernel, kernel)
