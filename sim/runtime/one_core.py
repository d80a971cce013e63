"""A worker is one core. Left alone, BLAS and OpenMP start a thread for each core, and those spin between calls.

The last digits of BLAS's results depend on the number of its threads, too.
"""

import sys
from contextlib import AbstractContextManager
from functools import lru_cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from threadpoolctl import ThreadpoolController


def one_core() -> AbstractContextManager[object]:
    """Hold the numerical libraries to one thread from now on, or in a `with` until its end.

    OpenMP's limit is for the calling thread alone, and BLAS's as a rule for the whole process.
    """
    limit: AbstractContextManager[object] = _libraries(len(sys.modules)).limit(limits=1)
    return limit


@lru_cache(maxsize=1)
def _libraries(modules: int) -> "ThreadpoolController":
    """Looking for them takes milliseconds, so it is done again only when the count of imported modules changes."""
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()
