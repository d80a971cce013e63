"""Mergeable moments: for each row, the count, mean, sum of squared deviations and count of marked values.

A value that is NaN or has overflowed comes from a failed fit. It is left out of that row's count.
"""

import numpy as np

from sim.support.compiled import compiled
from sim.support.numeric import Floats
from sim.theory.paired import ROUNDING

COUNT, MEAN, SQUARES, MARKED = range(4)
OVERFLOW = 1e140
_WIDTH = 64


@compiled
def summarise(values: Floats) -> Floats:
    """The moments of values[row, replicate]. Fixed partial sums give the same bits on any processor."""
    rows, count = values.shape
    out = np.zeros((rows, 4))
    partial = np.empty(_WIDTH)
    whole = count - count % _WIDTH
    for row in range(rows):
        partial[:] = 0.0
        for block in range(count // _WIDTH):
            for lane in range(_WIDTH):
                partial[lane] += values[row, block * _WIDTH + lane]
        mean = (partial.sum() + values[row, whole:].sum()) / count
        partial[:] = 0.0
        for block in range(count // _WIDTH):
            for lane in range(_WIDTH):
                partial[lane] += (values[row, block * _WIDTH + lane] - mean) ** 2
        squares = partial.sum()
        for k in range(whole, count):
            squares += (values[row, k] - mean) ** 2
        if abs(mean) < OVERFLOW / count and squares < OVERFLOW**2:
            out[row, COUNT], out[row, MEAN], out[row, SQUARES] = count, mean, squares
        else:
            out[row] = summarise_batches(values[row : row + 1], 0, 1)[0]
    return out


@compiled
def summarise_batches(values: Floats, start: int, batches: int) -> Floats:
    """The moments of each row's batches, in turn. Replicate k belongs to batch (start + k) mod `batches`."""
    out = np.zeros((len(values) * batches, 4))
    for row in range(len(values)):
        batch = start % batches
        for k in range(values.shape[1]):
            value = values[row, k]
            at = row * batches + batch
            if abs(value) < OVERFLOW:
                out[at, COUNT] += 1
                gap = value - out[at, MEAN]
                out[at, MEAN] += gap / out[at, COUNT]
                out[at, SQUARES] += gap * (value - out[at, MEAN])
            batch = batch + 1 if batch + 1 < batches else 0
    return out


@compiled
def merge(first: Floats, second: Floats) -> Floats:
    """The moments of two runs of replicates together (Chan, Golub and LeVeque)."""
    out = first + second
    for row in range(len(out)):
        if out[row, COUNT]:
            gap = second[row, MEAN] - first[row, MEAN]
            share = second[row, COUNT] / out[row, COUNT]
            out[row, MEAN] = first[row, MEAN] + gap * share
            out[row, SQUARES] += gap * gap * share * first[row, COUNT]
    return out


@compiled
def differences(new: Floats, old: Floats) -> tuple[Floats, Floats]:
    """new − old, NaN where either failed and 0 within rounding; and how many of each row's are above 0."""
    gaps = np.empty(new.shape)
    above = np.zeros(len(new))
    for row in range(len(new)):
        count = 0
        for k in range(new.shape[1]):
            gap = new[row, k] - old[row, k]
            size = abs(new[row, k]) + abs(old[row, k])
            gap = 0.0 if abs(gap) <= ROUNDING * size else gap
            gap = gap if size < OVERFLOW else np.nan
            gaps[row, k] = gap
            count += gap > 0
        above[row] = count
    return gaps, above


def mean_and_se(moments: Floats) -> tuple[Floats, Floats]:
    """NaN where there are too few values."""
    count = moments[:, COUNT]
    variance = np.divide(moments[:, SQUARES], count * (count - 1), np.full(len(count), np.nan), where=count > 1)
    return np.where(count > 0, moments[:, MEAN], np.nan), np.sqrt(variance)
