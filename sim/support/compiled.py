"""The one way in which kernels are compiled and cached."""

import contextlib
import inspect
from collections.abc import Callable, Iterator
from pathlib import Path
from types import FunctionType
from typing import TypeVar, cast

import numba
from numba.core.caching import FunctionCache

from sim.support.fingerprint import file_hash

Kernel = TypeVar("Kernel", bound=Callable[..., object])


def compiled(function: Kernel) -> Kernel:
    """Compile without the interpreter lock and without fast-math, whose bits depend on the processor."""
    kernel = numba.njit(nogil=True, error_model="numpy")(function)
    kernel.source_hash = file_hash(Path(inspect.getfile(function)))
    # numba raises this where no folder is writable; the kernel is then compiled in each process.
    with contextlib.suppress(RuntimeError):
        kernel._cache = _KernelCache(function)
    return cast(Kernel, kernel)


class _KernelCache(FunctionCache):  # type: ignore[misc]
    """numba's own cache watches only the kernel's file. This one also watches what the kernel takes from others."""

    def _index_key(self, signature: object, codegen: object) -> tuple[object, ...]:
        return *super()._index_key(signature, codegen), *sorted(set(_borrowed(self._py_func)))


def _borrowed(function: FunctionType) -> Iterator[str]:
    """The source of each kernel that a function calls, at any depth, and the value of each constant that they use."""
    for name in function.__code__.co_names:
        value = function.__globals__.get(name)
        if isinstance(value, int | float):
            yield f"{name} = {value}"
        elif value is not None and hasattr(value, "source_hash"):
            yield value.source_hash
            yield from _borrowed(value.py_func)
