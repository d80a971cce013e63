"""Measured errors, whose comparisons may be too close to call.

A value is a row of repeats, and every coalition has the same repeats. Two values are compared by a t test on their
paired differences. Bonferroni's correction runs over every comparison that the game could make, so `alpha` bounds
the chance that any decided one is wrong. Errors and costs take half of it each.
"""

from collections import Counter
from collections.abc import Callable, Collection, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from gmpy2 import mpq

from sim.game.concepts.answers import UNKNOWN
from sim.game.errors.interface import Errors
from sim.model.partition import Coalition
from sim.model.sizes import Sizes
from sim.support.numeric import Floats

# Two ways of computing one model differ by rounding, steadily enough to pass a t test.
_ROUNDING = 1e-10


class MeasuredErrors(Errors):
    def __init__(
        self,
        sizes: Sizes,
        repeats: dict[Coalition, Floats],
        alpha: float,
        doubtful: Collection[int] = (),
        overlap: float = 0.0,
        names: tuple[str, ...] | None = None,
    ) -> None:
        """`repeats` is [member, repeat] for each coalition. A `doubtful` player's coalitions decide nothing.

        Repeats that reuse the same records have an `overlap`, which is added to 1/count in a mean's variance.
        """
        self.sizes, self.names, self.doubtful = sizes, names, set(doubtful)
        self._repeats, self._alpha, self._overlap = repeats, alpha, overlap
        self.count = next(iter(repeats.values())).shape[1]

    def of(self, coalition: Coalition) -> Any:
        return self._repeats[coalition]

    def can_form(self, coalition: Coalition) -> bool:
        return coalition in self._repeats

    def derived(self, coalition: Coalition, function: Callable[[Sequence[Any]], Sequence[Any]]) -> Any:
        return jackknife(self.of(coalition), lambda errors: np.array(function(errors.tolist()), dtype=float))

    def signs(self, new: Sequence[Any], old: Any) -> Any:
        return self.compare(np.array(new), old, self._bar)

    def doubts(self, coalition: Coalition) -> bool:
        return not self.doubtful.isdisjoint(coalition)

    def number(self, value: Any) -> float:
        return float(value.mean())

    def exactly(self, coalition: Coalition) -> Sequence[Any]:
        return list(map(mpq, self.numbers(coalition)))

    def bar(self, comparisons: int) -> float:
        """The t beyond which one of so many comparisons is decided."""
        from scipy.special import stdtrit

        return float(-stdtrit(self.count - 1, self._alpha / 4 / max(comparisons, 1)))

    def standard_error(self, values: Floats) -> Any:
        return values.std(axis=-1, ddof=1) / np.sqrt(self.count) * np.sqrt(1 + self.count * self._overlap)

    def compare(self, new: Floats, old: Floats, bar: float) -> Any:
        gaps = new - old
        mean, blur = gaps.mean(axis=-1), bar * self.standard_error(gaps) + _ROUNDING * abs(old.mean(axis=-1))
        return np.where(abs(mean) > blur, np.sign(mean), UNKNOWN).astype(int)

    @cached_property
    def _bar(self) -> float:
        """Each player may compare any two of its coalitions, and fairness any two members of one."""
        choices = Counter(i for coalition in self._repeats for i in coalition).values()
        return self.bar(sum(k * (k - 1) // 2 for k in (*choices, *map(len, self._repeats))))


def jackknife(repeats: Floats, function: Callable[[Floats], Any]) -> Floats:
    """Pseudo-values [..., repeat] of a function of the means, centred on its value. A linear one gives its repeats."""
    count, whole = repeats.shape[1], np.asarray(function(repeats.mean(axis=1)), dtype=float)
    partial = np.array([function(means) for means in (repeats.sum(axis=1) - repeats.T) / (count - 1)], dtype=float)
    with np.errstate(invalid="ignore"):
        return np.asarray(np.moveaxis(whole + (count - 1) * np.nan_to_num(partial.mean(axis=0) - partial), 0, -1))
