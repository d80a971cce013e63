"""The fast path: draw and fit normal records in one compiled loop, a cache-sized slab at a time.

It calls the same kernels in the same order as the general path in `local_fits`, and gives the same bits.
"""

import hashlib
import inspect
from collections.abc import Callable
from typing import Any

import numpy as np

from sim.learning.draw import kernels as drawing
from sim.learning.draw import normal
from sim.learning.draw.kernels import correlate, respond
from sim.learning.draw.normal import draw_normal
from sim.learning.fit import kernels as fitting
from sim.learning.fit.kernels import accumulate, solve
from sim.support.checks import Floats, Ints
from sim.support.compiled import compiled

_SLAB_VALUES = 2048


def _build(helpers: str) -> Callable[..., None]:
    """numba's cache misses changes to other files, but not to a closure: `helpers` is their hash."""

    def draw_and_fit(
        words: Any,
        sizes: Ints,
        theta: Floats,
        sd: Floats,
        factor: Floats,
        columns: int,
        lanes: int,
        estimates: Floats,
        kept: Floats,
    ) -> None:
        """Fill `estimates`, and `kept` with the sums if it has room. An empty `factor` is the identity."""
        assert helpers
        players, dim, width = estimates.shape
        step = 4 * max(1, _SLAB_VALUES // (4 * columns * lanes))
        buffer, sums = np.empty(step * columns * lanes), np.empty((dim + 1, dim + 1, lanes))
        true, noise, fitted = np.empty((dim, lanes)), np.empty(lanes), np.empty((dim, lanes))
        flat_sums = sums.reshape(-1)
        for block in range(width // lanes):
            at = np.uint64(block * lanes)
            for i in range(players):
                for lane in range(lanes):
                    noise[lane] = sd[i, at + np.uint64(lane)]
                for d in range(dim):
                    for lane in range(lanes):
                        true[d, lane] = theta[i, d, at + np.uint64(lane)]
                for k in range(len(flat_sums)):
                    flat_sums[k] = 0.0
                for start in range(0, sizes[i], step):
                    rows = min(step, sizes[i] - start)
                    values = buffer[: rows * columns * lanes]
                    draw_normal(words, values)
                    z = values.reshape(rows, columns, lanes)
                    if len(factor):
                        correlate(z, factor)
                    respond(z, true, noise)
                    accumulate(z, sums)
                if len(kept):
                    kept[i, :, :, block * lanes : (block + 1) * lanes] = sums
                solve(sums, fitted)
                for d in range(dim):
                    for lane in range(lanes):
                        estimates[i, d, at + np.uint64(lane)] = fitted[d, lane]

    return compiled(draw_and_fit)


draw_and_fit = _build(hashlib.sha256("".join(map(inspect.getsource, (normal, drawing, fitting))).encode()).hexdigest())
