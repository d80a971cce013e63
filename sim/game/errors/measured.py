"""Measured errors, whose comparisons may be too close to call.

A value is a row of repeats, and every coalition has the same repeats. Two values are compared by the paired test.
Bonferroni's correction runs over every comparison that the game could make, so `alpha` bounds the chance that any
decided one is wrong. Errors and costs take half of it each.
"""

import math
from collections import Counter
from collections.abc import Callable, Collection, Sequence
from functools import cached_property

import numpy as np
from gmpy2 import mpq
from numpy.typing import ArrayLike

from sim.game.concepts.answers import Price
from sim.game.concepts.costs import ratio_of
from sim.game.errors.interface import Errors, Repeats
from sim.model.partition import Coalition
from sim.model.sizes import Sizes
from sim.support.numeric import Floats, Ints
from sim.theory.paired import Difference, bonferroni_bar, standard_error


class MeasuredErrors(Errors):
    repeats: Repeats

    def __init__(
        self,
        sizes: Sizes,
        measured: dict[Coalition, Floats],
        alpha: float,
        *,
        doubtful: Collection[int] = (),
        overlap: float = 0.0,
        margin: float = 0.0,
        names: tuple[str, ...] | None = None,
        repeats: Repeats | None = None,
    ) -> None:
        """`measured` is [member, repeat] for each coalition. A `doubtful` player's coalitions decide nothing.

        Repeats that reuse the same records have an `overlap`, which is added to 1/count in a mean's variance. Give
        `repeats` where each column is itself the mean of a batch. Failed fits leave a mean uncertain by the `margin`.
        """
        self.sizes = sizes
        self.names = names
        self.measured = measured
        self.doubtful = set(doubtful)
        self.overlap = overlap
        self.margin = margin
        self._alpha = alpha
        self._count = next(iter(measured.values())).shape[1]
        self.repeats = repeats or Repeats(self._count)

    def of(self, coalition: Coalition) -> Sequence[Floats]:
        return list(self.measured[coalition])

    def can_form(self, coalition: Coalition) -> bool:
        return coalition in self.measured

    def derived(self, coalition: Coalition, function: Callable[[Sequence[mpq]], Sequence[mpq]]) -> Sequence[Floats]:
        return list(jackknife(self.measured[coalition], lambda means: np.array(function(means.tolist()), dtype=float)))

    def signs(self, new: Sequence[Floats], old: Floats) -> Ints:
        return self.difference(np.array(new), old).signs(self._bar_for_errors)

    def difference(self, new: Floats, old: Floats) -> Difference:
        """Of errors, or of costs or preferences made of them. One beyond every error has as much wider a margin."""
        margin = 2 * self.margin
        if margin:
            margin *= max(1.0, abs(old.mean()) / self._largest_error)
        return Difference.between(new, old, self.overlap, margin)

    def doubts(self, coalition: Coalition) -> bool:
        return not self.doubtful.isdisjoint(coalition)

    def number(self, value: Floats) -> float:
        return float(value.mean())

    def exactly(self, coalition: Coalition) -> Sequence[mpq]:
        return [mpq(mean) for mean in self.numbers(coalition)]

    def bar(self, comparisons: int) -> float:
        return deciding_bar(self._alpha, comparisons, self._count)

    @cached_property
    def _largest_error(self) -> float:
        return max(float(abs(repeats.mean(axis=1)).max()) for repeats in self.measured.values())

    @cached_property
    def _bar_for_errors(self) -> float:
        """Each player may compare any two of its coalitions, and fairness any two members of one."""
        coalitions_of = Counter(i for coalition in self.measured for i in coalition)
        by_players = sum(math.comb(count, 2) for count in coalitions_of.values())
        by_fairness = sum(math.comb(len(coalition), 2) for coalition in self.measured)
        return self.bar(by_players + by_fairness)


def deciding_bar(alpha: float, comparisons: int, repeats: int) -> float:
    """The t beyond which one of so many comparisons is decided, at half of alpha."""
    return float(bonferroni_bar(alpha / 2, comparisons, repeats - 1))


def measured_price(cost: float, optimal_cost: float, repeats: Floats, overlap: float = 0.0) -> Price:
    """The ratio of two measured costs, whose `repeats` are [cost, repeat]. Its standard error is the delta method's."""
    ratio = float(ratio_of(cost, optimal_cost))
    if not (math.isfinite(ratio) and 0 < optimal_cost < math.inf):
        return Price(ratio, 0.0)
    residuals = repeats[0] - ratio * repeats[1]
    return Price(ratio, float(standard_error(residuals, overlap) / optimal_cost))


def jackknife(repeats: Floats, function: Callable[[Floats], ArrayLike]) -> Floats:
    """Pseudo-values [..., repeat] of a function of the means, centred on its value. A linear one gives its repeats."""
    count = repeats.shape[1]
    of_all = np.asarray(function(repeats.mean(axis=1)), dtype=float)
    means_without_each = (repeats.sum(axis=1) - repeats.T) / (count - 1)
    without_each = np.array([function(means) for means in means_without_each], dtype=float)
    with np.errstate(invalid="ignore"):
        influence = np.nan_to_num(without_each.mean(axis=0) - without_each)
    return np.asarray(np.moveaxis(of_all + (count - 1) * influence, 0, -1))
