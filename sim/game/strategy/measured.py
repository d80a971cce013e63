"""Losses that are measured, so that a comparison may be too close to call.

Every choice is measured in the same batches, and two losses are compared by the paired test. Bonferroni's correction
runs over every comparison that the questions could make. Players' losses and costs take half of `alpha` each.
"""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from sim.game.strategy.losses import OPEN, ChoiceLosses, CostRatio
from sim.game.strategy.menu import ByAction
from sim.game.strategy.space import Choice
from sim.support.numeric import Flags, Floats, Ints
from sim.theory.paired import Difference, Sign, bonferroni_bar, standard_error


class MeasuredChoice(NamedTuple):
    """Errors [player, batch]. Failed fits leave their means uncertain by the `margin`; too heavy a tail, by any."""

    errors: Floats
    margin: float = 0.0


class MeasuredLosses(ChoiceLosses):
    most_choices = 5000
    kind = "a measured game"

    def __init__(
        self,
        measure: Callable[[Sequence[Choice]], Sequence[MeasuredChoice]],
        efforts: ByAction,
        alpha: float,
        comparisons: int,
    ) -> None:
        """A choice is measured when it is first asked for. Players' losses may be compared so many times."""
        self._measure = measure
        self._efforts = efforts
        self._alpha = alpha
        self._comparisons = min(comparisons, 10**18)
        self._measured: dict[Choice, MeasuredChoice] = {}

    def prefetch(self, choices: Ints) -> None:
        missing = [choice for choice in dict.fromkeys(map(tuple, choices.tolist())) if choice not in self._measured]
        for choice, (errors, margin) in zip(missing, self._measure(missing), strict=True):
            efforts = np.array([float(own[place]) for own, place in zip(self._efforts, choice, strict=True)])
            self._measured[choice] = MeasuredChoice(errors + efforts[:, None], margin)

    def batches(self, choices: Ints) -> Floats:
        """The losses [choice, player, batch]."""
        self.prefetch(choices)
        return np.array([self._measured[tuple(choice)].errors for choice in choices.tolist()])

    def numbers(self, choices: Ints) -> Floats:
        return np.asarray(self.batches(choices).mean(axis=2))

    def standard_errors(self, choices: Ints) -> Floats:
        with np.errstate(invalid="ignore"):
            return standard_error(self.batches(choices))

    def may_be_least(self, numbers: Floats) -> Flags:
        return np.ones(numbers.shape, dtype=bool)

    def best_replies(self, choices: Ints, players: Ints, numbers: Floats) -> Ints:
        replies = np.empty(numbers.shape, dtype=int)
        for line, (own_choices, own_players) in enumerate(zip(choices, players, strict=True)):
            losses = self.batches(own_choices)[np.arange(len(own_players)), own_players]
            margins = self._margins(own_choices)
            for action in range(len(losses)):
                signs = self._signs(losses, action, margins, self._comparisons)
                better = np.flatnonzero(signs == Sign.BETTER)
                if len(better):
                    replies[line, action] = better[numbers[line, better].argmin()]
                else:
                    replies[line, action] = OPEN if (signs == Sign.UNKNOWN).any() else action
        return replies

    def cheapest(self, choices: Ints, numbers: Floats, sign: int = 1) -> list[int]:
        first = int(np.argmin(sign * numbers.mean(axis=1)))
        costs = sign * self.batches(choices).mean(axis=1)
        signs = self._signs(costs, first, self._margins(choices), math.comb(len(self._measured), 2))
        return [first, *np.flatnonzero(signs == Sign.UNKNOWN)]

    def cost(self, choice: Ints) -> float:
        return float(self.numbers(choice[None]).mean())

    def ratio(self, top: Ints, bottom: Ints) -> CostRatio:
        value = float(super().ratio(top, bottom).value)
        low = self.cost(bottom)
        if not (math.isfinite(value) and 0 < low < math.inf):
            return CostRatio(value, 0.0)
        # The delta method for a ratio of means.
        high_costs, low_costs = self.batches(np.array([top, bottom])).mean(axis=1)
        return CostRatio(value, float(standard_error(high_costs - value * low_costs) / low))

    def _margins(self, choices: Ints) -> Floats:
        return np.array([self._measured[tuple(choice)].margin for choice in choices.tolist()])

    def _signs(self, losses: Floats, old: int, margins: Floats, comparisons: int) -> Ints:
        """The `Sign` of each row of batches against the one at `old`. An infinite loss needs no test."""
        means = losses.mean(axis=1)
        bar = bonferroni_bar(self._alpha / 2, comparisons, losses.shape[1] - 1)
        with np.errstate(invalid="ignore"):
            tested = Difference.between(losses, losses[old], margin=margins + margins[old]).signs(bar)
        plain = (means > means[old]).astype(int) - (means < means[old])
        signs = np.where(np.isinf(means) | np.isinf(means[old]), plain, tested)
        signs[old] = Sign.SAME
        return signs
