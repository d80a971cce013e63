"""The fast path: draw and fit normal records in one compiled loop, a cache-sized slab at a time.

It calls the same kernels in the same order as the general path in `local_fits`, and gives the same bits.
"""

import numpy as np

from sim.learning.draw.normal import Words, draw_normal
from sim.learning.draw.records import correlate, respond
from sim.learning.fit.kernels import accumulate, solve
from sim.support.compiled import compiled
from sim.support.numeric import Floats, Ints

_SLAB_VALUES = 2048


@compiled
def draw_and_fit(
    words: Words,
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
    players, dim, width = estimates.shape
    slab_rows = 4 * max(1, _SLAB_VALUES // (4 * columns * lanes))
    buffer = np.empty(slab_rows * columns * lanes)
    sums = np.empty((dim + 1, dim + 1, lanes))
    flat_sums = sums.reshape(-1)
    true = np.empty((dim, lanes))
    noise = np.empty(lanes)
    fitted = np.empty((dim, lanes))
    for block in range(width // lanes):
        # An unsigned index spares the check for a negative one.
        at = np.uint64(block * lanes)
        for i in range(players):
            for lane in range(lanes):
                noise[lane] = sd[i, at + np.uint64(lane)]
            for d in range(dim):
                for lane in range(lanes):
                    true[d, lane] = theta[i, d, at + np.uint64(lane)]
            for k in range(len(flat_sums)):
                flat_sums[k] = 0.0
            for start in range(0, sizes[i], slab_rows):
                rows = min(slab_rows, sizes[i] - start)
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
