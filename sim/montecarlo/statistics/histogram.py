"""Quantiles from counts on a fixed grid, which merge exactly.

A value's bucket is the first 18 bits of its double: the sign, the exponent and six binary digits. So there are 2¹⁸
buckets whatever the number of replicates, and a bucket's middle is within 1/128 of any value in it. A summary lists
(row·2¹⁸ + bucket, count) for the buckets that hold anything, in ascending order of value: some 1,500 a row.
"""

from collections.abc import Sequence

import numpy as np

from sim.montecarlo.statistics.moments import OVERFLOW
from sim.support.compiled import compiled
from sim.support.numeric import Floats

_BUCKETS = 2**18
_ZERO = 2**17
_DROPPED = 46


@compiled
def summarise(values: Floats) -> Floats:
    """Count values[row, replicate], leaving out those of failed fits."""
    rows, count = values.shape
    bits = values.view(np.int64)
    buckets = np.empty(count, dtype=np.int32)
    out = np.empty((rows * min(count, _BUCKETS), 2))
    filled = 0
    for row in range(rows):
        low, high = _BUCKETS, 0
        for k in range(count):
            size = (bits[row, k] >> _DROPPED) & (_ZERO - 1)
            bucket = _ZERO - size if bits[row, k] < 0 else _ZERO + size
            fitted = abs(values[row, k]) < OVERFLOW
            buckets[k] = bucket if fitted else 0
            low = min(low, bucket if fitted else _BUCKETS)
            high = max(high, bucket if fitted else 0)
        tally = np.zeros(max(high - low + 1, 0), dtype=np.int32)
        for k in range(count):
            if buckets[k]:
                tally[np.uint32(buckets[k] - low)] += 1
        for at in range(len(tally)):
            if tally[at]:
                out[filled, 0], out[filled, 1] = row * _BUCKETS + low + at, tally[at]
                filled += 1
    return out[:filled].copy()


@compiled
def merge(first: Floats, second: Floats) -> Floats:
    """The counts of two summaries together, still in ascending order."""
    out = np.zeros((len(first) + len(second), 2))
    i = j = filled = 0
    while i < len(first) or j < len(second):
        left = first[i, 0] if i < len(first) else np.inf
        right = second[j, 0] if j < len(second) else np.inf
        out[filled, 0] = min(left, right)
        if left <= right:
            out[filled, 1] += first[i, 1]
            i += 1
        if right <= left:
            out[filled, 1] += second[j, 1]
            j += 1
        filled += 1
    return out[:filled].copy()


def quantiles(summary: Floats, rows: int, levels: Sequence[float]) -> Floats:
    """The quantiles [row, level], between neighbouring order statistics as NumPy takes them."""
    codes = summary[:, 0].astype(np.int64)
    row = codes // _BUCKETS
    bucket = codes % _BUCKETS
    # A bucket's middle is its 18 bits, followed by a 1 and then zeros.
    magnitudes = ((abs(bucket - _ZERO) << _DROPPED) + (1 << (_DROPPED - 1))).view(np.float64)
    middles = np.sign(bucket - _ZERO) * magnitudes
    edges = np.searchsorted(row, np.arange(rows + 1))
    out = np.full((rows, len(levels)), np.nan)
    for k in np.flatnonzero(np.diff(edges)):
        own = slice(edges[k], edges[k + 1])
        running = summary[own, 1].cumsum()
        place = np.array(levels) * (running[-1] - 1)
        below = middles[own][np.searchsorted(running, np.floor(place), "right")]
        above = middles[own][np.searchsorted(running, np.ceil(place), "right")]
        out[k] = below + (above - below) * (place % 1)
    return out
