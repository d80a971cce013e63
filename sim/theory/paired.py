"""The paired test, by which methods, coalitions and partitions are all compared.

Two losses are measured on the same draws or the same splits. Their mean difference is decided if it lies more than
a *bar* of standard errors from 0. The bar allows for how many comparisons are made.
"""

import math
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from sim.support.labels import Word
from sim.support.numeric import Floats, Ints, Objects

# Two ways of computing one model differ by this share in rounding, steadily enough to pass a test.
ROUNDING = 1e-10


class Sign(IntEnum):
    """How a new loss compares with an old one."""

    BETTER = -1
    SAME = 0
    WORSE = 1
    UNKNOWN = 2


class Comparison(Word):
    """A `Sign` as the column `comparison` has it."""

    BETTER = "better"
    SAME = "same"
    WORSE = "worse"
    UNKNOWN = "undecided"


def comparison_words(signs: Ints) -> Objects:
    words = np.empty(len(signs), dtype=object)
    for sign in Sign:
        words[signs == sign] = Comparison[sign.name].value
    return words


class Difference(NamedTuple):
    """Mean differences, new less old, with their standard errors. None within `blur` of 0 is decided."""

    mean: Floats
    se: Floats
    blur: Floats | float = 0.0

    @classmethod
    def between(cls, new: Floats, old: Floats, overlap: float = 0.0, margin: Floats | float = 0.0) -> "Difference":
        """From losses whose last axis runs over the same repeats. Failed fits leave it uncertain by the `margin`."""
        gaps = new - old
        return cls(gaps.mean(axis=-1), standard_error(gaps, overlap), margin + ROUNDING * abs(old.mean(axis=-1)))

    @property
    def z(self) -> Floats:
        """How many standard errors each is from 0."""
        return np.asarray(abs(self.mean) / np.maximum(self.se, 1e-300))

    def signs(self, bar: Floats | float) -> Ints:
        """A `Sign` for each: BETTER or WORSE beyond the bar, and otherwise UNKNOWN. An infinite bar decides nothing."""
        with np.errstate(invalid="ignore"):
            decided = abs(self.mean) > bar * self.se + self.blur
        return np.where(decided, np.sign(self.mean), Sign.UNKNOWN).astype(int)


def standard_error(values: Floats, overlap: float = 0.0) -> Floats:
    """That of the mean along the last axis."""
    repeats = values.shape[-1]
    return np.asarray(values.std(axis=-1, ddof=1) / np.sqrt(repeats) * widening(repeats, overlap))


def widening(repeats: int | Ints, overlap: Floats | float) -> Floats:
    """The factor on a standard error, where the repeats reuse the same records.

    Following Nadeau and Bengio, the variance of a mean over J random splits is their variance times 1/J + overlap,
    in place of 1/J. The overlap is n_test/n_train.
    """
    return np.asarray(np.sqrt(1 + repeats * overlap))


def bonferroni_bar(alpha: float, comparisons: int | Ints, df: float | Ints = math.inf) -> Floats:
    """The bar at which the chance of any wrong decision among so many two-sided comparisons is at most `alpha`."""
    from scipy.special import ndtri, stdtrit

    tail = alpha / 2 / np.maximum(comparisons, 1)
    return np.asarray(-ndtri(tail) if np.all(np.isinf(df)) else -stdtrit(df, tail))


def holm_bars(z: Floats, alpha: float) -> Floats:
    """Each comparison's bar in Holm's step-down test. From the first that falls short on, they are infinite."""
    order = np.argsort(-z, kind="stable")
    steps = bonferroni_bar(alpha, np.arange(len(z), 0, -1))
    passing = np.logical_and.accumulate(z[order] > steps)
    bars = np.empty(len(z))
    bars[order] = np.where(passing, steps, np.inf)
    return bars
