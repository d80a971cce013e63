"""The search for REML's estimate of g = σ²/μ_e, in any random-effects model and for many data sets at once.

Unbalanced sizes can give the criterion more than one minimum. So its slope is taken on a wide grid, every change of
sign is followed to its root, and the best root wins.
"""

import itertools
from abc import ABC, abstractmethod

import numpy as np

from sim.support.numeric import Floats, Ints

# They narrow an interval from g to 2g down to 13 digits.
_BISECTIONS = 42


class Criterion(ABC):
    """−2 × the restricted log likelihood of several data sets, as a function of g."""

    @abstractmethod
    def value(self, g: Floats, which: Ints) -> Floats:
        """The criterion of each of the data sets `which`, at its own g."""

    @abstractmethod
    def slope(self, g: Floats, which: Ints) -> Floats:
        """Its derivative."""


def best_ratio(criterion: Criterion, grid: Floats, ends: Floats) -> Floats:
    """The g of least criterion for each data set.

    The grid rises from 0. A data set is followed up to the first point that reaches its entry in `ends`.
    """
    everyone = np.arange(len(ends))
    best = np.zeros(len(ends))
    least = criterion.value(best, everyone)
    falling = criterion.slope(best, everyone) < 0
    for low, high in itertools.pairwise(grid):
        which = np.flatnonzero(low < ends)
        still_falling = criterion.slope(np.full(len(which), high), which) < 0
        turning = which[falling[which] & ~still_falling]
        falling[which] = still_falling
        if len(turning):
            candidates = _roots(criterion, low, high, turning)
            values = criterion.value(candidates, turning)
            better = values < least[turning]
            best[turning[better]] = candidates[better]
            least[turning[better]] = values[better]
    return best


def _roots(criterion: Criterion, low: float, high: float, which: Ints) -> Floats:
    """By bisection, where the slope of each of these data sets turns from below 0 to above it."""
    left = np.full(len(which), low)
    right = np.full(len(which), high)
    for _ in range(_BISECTIONS):
        middle = (left + right) / 2
        falling = criterion.slope(middle, which) < 0
        left = np.where(falling, middle, left)
        right = np.where(falling, right, middle)
    return right
