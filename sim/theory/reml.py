"""The search for REML's estimate of g = σ²/μ_e, in any random-effects model and for many data sets at once.

Unbalanced sizes can give the criterion more than one minimum. So its slope is taken on a wide grid, every change of
sign is followed to its root, and the best root wins.
"""

import itertools
from abc import ABC, abstractmethod

import numpy as np

from sim.support.numeric import Flags, Floats, Ints

# They narrow an interval from g to 2g down to 13 digits.
_BISECTIONS = 42


class Criterion(ABC):
    """−2 × the restricted log likelihood of several data sets, as a function of g."""

    @abstractmethod
    def value(self, g: Floats, which: Ints) -> Floats:
        """The criterion of each of the data sets `which`, at its own g."""

    def slope(self, g: Floats, which: Ints) -> Floats | None:
        """Its derivative. Without one, the search gives the best point of the grid."""
        return None


def best_ratio(criterion: Criterion, grid: Floats, ends: Floats) -> Floats:
    """The g of least criterion for each data set.

    The grid rises from 0. A data set is followed up to the first point that reaches its entry in `ends`.
    """
    everyone = np.arange(len(ends))
    best = np.zeros(len(ends))
    least = criterion.value(best, everyone)
    slopes = criterion.slope(best, everyone)
    falling = None if slopes is None else slopes < 0
    for low, high in itertools.pairwise(grid):
        which = np.flatnonzero(low < ends)
        candidates = np.full(len(which), high)
        if falling is not None:
            still_falling = _is_falling(criterion, candidates, which)
            turning = which[falling[which] & ~still_falling]
            falling[which] = still_falling
            which = turning
            candidates = _roots(criterion, low, high, which)
        if len(which):
            values = criterion.value(candidates, which)
            better = values < least[which]
            best[which[better]] = candidates[better]
            least[which[better]] = values[better]
    return best


def _is_falling(criterion: Criterion, g: Floats, which: Ints) -> Flags:
    slopes = criterion.slope(g, which)
    assert slopes is not None
    return slopes < 0


def _roots(criterion: Criterion, low: float, high: float, which: Ints) -> Floats:
    """By bisection, where the slope of each of these data sets turns from below 0 to above it."""
    left = np.full(len(which), low)
    right = np.full(len(which), high)
    if not len(which):
        return right
    for _ in range(_BISECTIONS):
        middle = (left + right) / 2
        falling = _is_falling(criterion, middle, which)
        left = np.where(falling, middle, left)
        right = np.where(falling, right, middle)
    return right
