"""The interface of a strategic game's losses, and how exact ones are compared. A cost is the mean of the losses."""

import math
from abc import ABC, abstractmethod
from fractions import Fraction

import numpy as np

from sim.game.concepts.answers import Price
from sim.game.concepts.costs import ratio_of
from sim.game.errors.interface import Repeats
from sim.support.numeric import Flags, Floats, Ints, Objects, fraction

# In place of a best reply, where a comparison is too close to call.
OPEN = -1
MAX_LOSSES = 20_000_000
_AT_ONCE = 2**14


class ChoiceLosses(ABC):
    """Each player's loss under each choice. An array of `choices` has the players along its last axis."""

    # A search over all choices takes no more than these, and the words that say of what kind of game.
    most_choices = 4_000_000
    kind = "an exact game"

    @property
    def repeats(self) -> Repeats | None:
        """How often the losses were measured, if they were."""
        return None

    @abstractmethod
    def numbers(self, choices: Ints) -> Floats:
        """The losses [choice, player] as floats, which may be infinite."""

    @abstractmethod
    def may_be_least(self, numbers: Floats) -> Flags:
        """False where the floats alone show that one along the last axis is not the least."""

    @abstractmethod
    def best_replies(self, choices: Ints, players: Ints, numbers: Floats) -> Ints:
        """For each [line, action]: that action if none is better, or else the best one, or `OPEN`."""

    @abstractmethod
    def cheapest(self, choices: Ints, numbers: Floats, sign: int = 1) -> list[int]:
        """The place of the first choice of least sign × cost, and then those that are too close to call against it."""

    @abstractmethod
    def cost(self, choice: Ints) -> Fraction | float: ...

    def price(self, choice: Ints, optimal: Ints) -> Price:
        """The ratio of their costs, where the optimal one is not below 0."""
        return Price(ratio_of(self.cost(choice), self.cost(optimal)))

    def standard_errors(self, choices: Ints) -> Floats:
        """Those of `numbers`."""
        return np.zeros(choices.shape)

    def prefetch(self, choices: Ints) -> None:  # noqa: B027
        """These will be asked for, so it may work them out together."""


class ExactLosses(ChoiceLosses):
    """Floats decide what is safely clear of a tie, and fractions decide the rest."""

    # A float may be off by this share of its own size, and of the `magnitude` of the terms that were added to give it.
    margin = 1e-9
    magnitude = 0.0
    # Whether there is nothing finer than the floats, so that those within the margin tie.
    floats_decide = False

    @abstractmethod
    def exactly(self, choices: Ints) -> Objects:
        """The losses [choice, player] as fractions, or infinity."""

    def may_be_least(self, numbers: Floats) -> Flags:
        return self._near_least(numbers, abs(numbers))

    def _near_least(self, numbers: Floats, sizes: Floats) -> Flags:
        slack = self.margin * (np.where(np.isfinite(sizes), sizes, 0) + self.magnitude)
        return np.asarray(numbers - slack <= (numbers + slack).min(axis=-1, keepdims=True))

    def best_replies(self, choices: Ints, players: Ints, numbers: Floats) -> Ints:
        is_best = self.may_be_least(numbers)
        if not self.floats_decide:
            are_tied = is_best.sum(axis=1) > 1
            line, action = np.nonzero(is_best & are_tied[:, None])
            losses = np.full(numbers.shape, math.inf, dtype=object)
            for start in range(0, len(line), _AT_ONCE):
                at = line[start : start + _AT_ONCE], action[start : start + _AT_ONCE]
                exact = self.exactly(choices[at])
                losses[at] = exact[np.arange(len(exact)), players[at]]
            is_best[are_tied] &= losses[are_tied] == losses[are_tied].min(axis=1, keepdims=True)
        return np.where(is_best, np.arange(numbers.shape[1]), is_best.argmax(axis=1)[:, None])

    def cheapest(self, choices: Ints, numbers: Floats, sign: int = 1) -> list[int]:
        close = np.flatnonzero(self._near_least(sign * numbers.mean(axis=1), abs(numbers).mean(axis=1)))
        close = close[self.tie_order(choices[close])]
        if self.floats_decide:
            return [close[0]]
        parts = np.array_split(close, math.ceil(len(close) / _AT_ONCE))
        totals = np.concatenate([self.exactly(choices[part]).sum(axis=1) for part in parts])
        return [close[np.argmin(sign * totals)]]

    def tie_order(self, choices: Ints) -> Ints:
        """The places of choices that tie, in the order of the actions' lists."""
        return np.asarray(np.lexsort(choices.T[::-1]))

    def cost(self, choice: Ints) -> Fraction | float:
        total = self.exactly(choice[None]).sum()
        return math.inf if total == math.inf else fraction(total) / len(choice)
