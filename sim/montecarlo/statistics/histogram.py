"""Quantiles from counts on a fixed grid, which merge exactly.

A value's bucket is the first 18 bits of its double: the sign, the exponent and six binary digits. So there are 2¹⁸
buckets whatever the number of replicates, and a bucket's middle is within 1/128 of any value in it.

A *tally* lists, row by row, the buckets that hold anything, in about a byte each. The byte's halves are the step from
the last bucket and the count. A half of 15 means that the true number follows, seven bits to a byte, and a byte of 0
ends the row. A summary is a list of tallies, which are added up only now and then, so a short step costs little.
"""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from sim.montecarlo.statistics.moments import OVERFLOW
from sim.support.compiled import compiled
from sim.support.numeric import Floats, Ints, Objects, Vector

Bytes = NDArray[np.uint8]

_BUCKETS = 2**18
_ZERO = 2**17
_DROPPED = 46
_LONG = 15
# The most bytes that one bucket can take.
_WIDEST = 14
# With fewer values in a row than this, they are listed as they come, which is quicker than counting them.
_FEW_VALUES = 128
_MOST_WAITING = 2
# The chance that a quantile lies beyond one end of its interval.
_TAIL = 0.025
# A stored summary is rows of two floats, of which the first is [NaN, the length of the tally].
_STORED_ROW = 16


def summarise(values: Floats) -> Objects:
    """Count values[row, replicate], leaving out those of failed fits."""
    return _as_summary([_tally(values)])


def of_counts(rows: Ints, buckets: Ints, counts: Ints) -> Objects:
    """The summary in which these buckets of these rows, in ascending order, hold so many values."""
    return _as_summary([_tally_of_counts(rows, buckets, counts)])


def merge(first: Vector, second: Objects) -> Objects:
    """The counts of two summaries together. The later tallies join the first once they are much longer than it is."""
    rows = _rows_in(second)
    tallies = [*_tallies(first), *second]
    if sum(map(len, tallies[1:])) >= _MOST_WAITING * len(tallies[0]):
        tallies = [_added(tallies, rows)]
    return _as_summary(tallies)


def stored(summary: Objects) -> Floats:
    """A summary as the store holds it."""
    tally = _added(list(summary), _rows_in(summary))
    padded = np.pad(tally, (0, -len(tally) % _STORED_ROW))
    return np.vstack([[np.nan, len(tally)], padded.view("<f8").reshape(-1, 2)])


def _rows_in(summary: Objects) -> int:
    """No byte is 0 but those that end a row."""
    return int(len(summary[-1]) - np.count_nonzero(summary[-1]))


def quantiles(summary: Vector, rows: int, levels: Sequence[float]) -> Floats:
    """[row, level, (quantile, low, high)]. All three are NaN where the row has too few values for the interval.

    A quantile lies between neighbouring order statistics, as NumPy takes it. Its 95% interval is that of the order
    statistics between which it lies with that chance, whatever the distribution, taken to their buckets' far ends.
    """
    tally = _added(_tallies(summary), rows)
    counts = _counts(tally, rows)[:, None]
    shares = np.array(levels, dtype=float)
    places = shares * (counts - 1)
    lowest = _lowest_rank(counts, shares)
    highest = counts - 1 - _lowest_rank(counts, 1 - shares)
    ranks = [np.floor(places), np.ceil(places), lowest, highest]
    buckets = _buckets_at(tally, np.hstack(ranks)).reshape(rows, 4, -1) - _ZERO
    below, above, low, high = buckets.transpose(1, 0, 2)
    middle = 1 << (_DROPPED - 1)
    estimate = _value(below, middle) + (_value(above, middle) - _value(below, middle)) * (places % 1)
    whole = 1 << _DROPPED
    ends = [_value(low, np.where(low < 0, whole, 0)), _value(high, np.where(high > 0, whole, 0))]
    values = np.stack([estimate, *ends], axis=-1)
    values[counts < np.array([fewest_values(level) for level in levels])] = np.nan
    return values


def fewest_values(level: float) -> int:
    """With fewer, the chance that all of them lie on one side of the quantile is over that of a tail."""
    return math.ceil(math.log(_TAIL) / math.log1p(-min(level, 1 - level)))


def _lowest_rank(counts: Ints, shares: Floats) -> Floats:
    """The highest place, from 0, whose value lies above the quantile with no more than the chance of a tail."""
    from scipy.special import bdtrik

    distinct, places = np.unique(counts.ravel(), return_inverse=True)
    return np.asarray(np.nan_to_num(np.floor(bdtrik(_TAIL, distinct[:, None].clip(1), shares)))[places])


def _value(signed_buckets: Ints, last_bits: Ints | int) -> Floats:
    """A value is its bucket's 18 bits, followed by these."""
    return np.asarray(np.sign(signed_buckets) * ((abs(signed_buckets) << _DROPPED) + last_bits).view(np.float64))


def _as_summary(tallies: list[Bytes]) -> Objects:
    return np.fromiter(tallies, dtype=object)


def _tallies(summary: Vector) -> list[Bytes]:
    """Those of a summary in memory, or from the store."""
    if summary.dtype == object:
        return list(summary)
    return [summary[1:].reshape(-1).view(np.uint8)[: int(summary[0, 1])]]


def _added(tallies: list[Bytes], rows: int) -> Bytes:
    starts = np.cumsum([0, *map(len, tallies[:-1])])
    return _add(np.concatenate(tallies), starts, rows)


@compiled
def _write_number(out: Bytes, at: int, number: int) -> int:
    """A number above 0, so that its last byte is not 0."""
    while number >= 128:
        out[at] = 128 | (number & 127)
        number >>= 7
        at += 1
    out[at] = number
    return at + 1


@compiled
def _read_number(data: Bytes, at: int) -> tuple[int, int]:
    number = shift = 0
    while True:
        byte = int(np.int64(data[at]))
        number |= (byte & 127) << shift
        shift += 7
        at += 1
        if byte < 128:
            return number, at


@compiled
def _write(out: Bytes, at: int, step: int, count: int) -> int:
    short_step = step if 0 <= step < _LONG else _LONG
    out[at] = 16 * short_step + min(count, _LONG)
    at += 1
    if short_step == _LONG:
        at = _write_number(out, at, 2 * step if step > 0 else -2 * step - 1)
    return _write_number(out, at, count) if count >= _LONG else at


@compiled
def _read(data: Bytes, at: int) -> tuple[int, int, int]:
    """The step, the count, and where the next begins."""
    byte = int(np.int64(data[at]))
    step, count = byte >> 4, byte & 15
    at += 1
    if step == _LONG:
        folded, at = _read_number(data, at)
        step = (folded >> 1) ^ -(folded & 1)
    if count == _LONG:
        count, at = _read_number(data, at)
    return step, count, at


@compiled
def _flush(counts: Ints, low: int, high: int, out: Bytes, at: int) -> int:
    """Write the row whose buckets lie from `low` to `high`, and clear its counts."""
    last = 0
    for bucket in range(low, high + 1):
        if counts[bucket]:
            at = _write(out, at, bucket - last, counts[bucket])
            counts[bucket] = 0
            last = bucket
    out[at] = 0
    return at + 1


@compiled
def _tally(values: Floats) -> Bytes:
    rows, count = values.shape
    bits = values.view(np.int64)
    is_few = count < _FEW_VALUES
    counts = np.zeros(0 if is_few else _BUCKETS, dtype=np.int64)
    out = np.empty(rows * (min(count, _BUCKETS) * _WIDEST + 1), dtype=np.uint8)
    at = 0
    for row in range(rows):
        low, high, last = _BUCKETS, 0, 0
        for k in range(count):
            if not abs(values[row, k]) < OVERFLOW:
                continue
            size = (bits[row, k] >> _DROPPED) & (_ZERO - 1)
            bucket = _ZERO - size if bits[row, k] < 0 else _ZERO + size
            if is_few:
                at = _write(out, at, bucket - last, 1)
                last = bucket
            else:
                counts[bucket] += 1
                low = min(low, bucket)
                high = max(high, bucket)
        at = _flush(counts, low, high, out, at)
    return out[:at].copy()


@compiled
def _add(data: Bytes, starts: Ints, rows: int) -> Bytes:
    """One tally in ascending order, from those that begin at these places."""
    cursors = starts.copy()
    counts = np.zeros(_BUCKETS, dtype=np.int64)
    out = np.empty(len(data) * _WIDEST, dtype=np.uint8)
    at = 0
    for _ in range(rows):
        low, high = _BUCKETS, 0
        for k in range(len(cursors)):
            cursor, bucket = cursors[k], 0
            while data[cursor]:
                step, count, cursor = _read(data, cursor)
                bucket += step
                counts[bucket] += count
                low = min(low, bucket)
                high = max(high, bucket)
            cursors[k] = cursor + 1
        at = _flush(counts, low, high, out, at)
    return out[:at].copy()


@compiled
def _tally_of_counts(rows: Ints, buckets: Ints, counts: Ints) -> Bytes:
    out = np.empty(len(rows) * _WIDEST + rows[-1] + 1, dtype=np.uint8)
    at = k = 0
    for row in range(rows[-1] + 1):
        last = 0
        while k < len(rows) and rows[k] == row:
            at = _write(out, at, buckets[k] - last, counts[k])
            last = buckets[k]
            k += 1
        out[at] = 0
        at += 1
    return out[:at].copy()


@compiled
def _counts(tally: Bytes, rows: int) -> Ints:
    counts = np.zeros(rows, dtype=np.int64)
    at = 0
    for row in range(rows):
        while tally[at]:
            _, count, at = _read(tally, at)
            counts[row] += count
        at += 1
    return counts


@compiled
def _buckets_at(tally: Bytes, ranks: Floats) -> Ints:
    """The buckets of the values at these places [row, place], from 0, in each row's ascending order."""
    found = np.full(ranks.shape, _ZERO, dtype=np.int64)
    buckets = np.empty(_BUCKETS, dtype=np.int64)
    running = np.empty(_BUCKETS)
    at = 0
    for row in range(len(ranks)):
        filled = bucket = total = 0
        while tally[at]:
            step, count, at = _read(tally, at)
            bucket += step
            total += count
            buckets[filled], running[filled] = bucket, total
            filled += 1
        at += 1
        if filled:
            found[row] = buckets[np.searchsorted(running[: filled - 1], ranks[row], side="right")]
    return found
