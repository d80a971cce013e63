"""The public strategic game."""

import math
from collections.abc import Hashable, Iterable, Iterator, Sequence
from contextlib import suppress
from numbers import Rational
from typing import Never

import numpy as np
from gmpy2 import mpq

from sim.game.concepts.answers import UNDECIDED, LimitError, Prices
from sim.game.concepts.dynamics import DEFAULT_STEPS, Dynamics, run_dynamics
from sim.game.strategy.losses import MAX_LOSSES, ExactLosses
from sim.game.strategy.solver import Actions, StrategySolver, Switch
from sim.game.strategy.space import ChoiceSpace, check_actions
from sim.support import plugins
from sim.support.checks import InputError, UsersFunction, flag, listed, raise_if_interrupted, shown
from sim.support.exact_calls import NumbersFunction, Returned
from sim.support.exactness import ROUNDING, Rounding
from sim.support.numeric import Floats, Ints, Objects

_MOST_LISTED = 1_000_000
_WITHIN_REACH = (
    "Still within reach: deviation, dynamics, losses and cost. Fewer actions shrink the game, as does alike=True if "
    "the players are interchangeable"
)


class StrategicGame:
    """A game in which each player picks an action, and wants its own loss to be low.

    A choice for everyone is an *equilibrium* if nobody gains strictly by changing its own. Its *cost* is the mean of
    the losses. Among choices that tie, the first in the order of the actions' lists is given.

    Parameters
    ----------
    actions : list of lists
        Each player's actions, which may be numbers, texts or tuples.
    loss : function
        It takes a tuple with each player's action, and returns each player's loss, which may be negative or infinite.
        Integers and fractions are compared exactly. Floats tie if they differ only by rounding, past their 13th digit.
    alike : bool
        Declares the players interchangeable, so that each mix of actions is tried once. That is spot-checked.

    Examples
    --------
    >>> def loss(n):
    ...     return [1 / sum(n) + own / 100 if sum(n) else math.inf for own in n]
    >>> game = StrategicGame([range(13)] * 4, loss, alike=True)
    >>> len(game.equilibria()), game.prices().anarchy
    (286, Fraction(5, 4))
    """

    def __init__(self, actions: Iterable[Iterable[Hashable]], loss: UsersFunction, alike: bool = False) -> None:
        self.actions = tuple(check_actions(f"actions[{i}]", own) for i, own in enumerate(listed("actions", actions)))
        if not callable(loss):
            raise InputError(f"loss must be a function of the players' actions, not {shown(loss)}")
        if flag("alike", alike) and len(set(self.actions)) > 1:
            raise InputError("alike=True needs the same list of actions for every player")
        players = len(self.actions)
        space = ChoiceSpace(list(map(len, self.actions)), [0] * players if alike else range(players))
        self._solver = StrategySolver(self.actions, space, FunctionLosses(self.actions, loss))
        self._solver.check_alike()

    def __repr__(self) -> str:
        return f"<StrategicGame of {len(self.actions)} players>"

    def losses(self, choices: Iterable[Hashable]) -> Floats:
        """Each player's loss."""
        return np.asarray(self._solver.losses.numbers(np.array([self._solver.places("choices", choices)]))[0])

    def cost(self, choices: Iterable[Hashable]) -> float:
        """The mean of the losses."""
        return self._solver.cost(self._solver.places("choices", choices))

    def deviation(self, choices: Iterable[Hashable]) -> Switch | None:
        """None for an equilibrium. Otherwise the first `player` who would change, and its best `action`."""
        switch = self._solver.deviation(tuple(listed("choices", choices)))
        assert switch is not UNDECIDED
        return switch

    def dynamics(self, start: Iterable[Hashable], steps: int = DEFAULT_STEPS) -> Dynamics[Actions, Switch]:
        """Follow `deviation` from `start`. The result has a `path`, its `moves` and an `outcome`.

        That is "settled", "cycle" if a choice comes round again, or "unfinished" after so many steps.
        """
        return run_dynamics(self._solver.actions_at(self._solver.places("start", start)), self.deviation, steps)

    def equilibria(self, distinct: bool = False) -> list[Actions]:
        """The pure equilibria, of which there may be none.

        With `distinct`, one stands for all that differ only in the order of interchangeable players.
        """
        solver = self._searched()
        found = solver.choices[solver.equilibria.shown]
        choices = list(map(tuple, found.tolist()))
        if not distinct and len(solver.space.groups) < len(self.actions):
            if (count := solver.space.count_orderings(found)) > _MOST_LISTED:
                raise LimitError(
                    f"there are {count:,} equilibria, and at most {_MOST_LISTED:,} are listed. Ask for distinct=True"
                )
            choices = sorted(ordering for choice in choices for ordering in solver.space.orderings(choice))
        return list(map(solver.actions_at, choices))

    def optimal(self) -> Actions:
        """The choice of least cost."""
        solver = self._searched()
        return solver.actions_at(solver.cheapest[0])

    def prices(self) -> Prices[Actions, Never]:
        """The costs of the worst and of the best equilibrium over the optimal cost, as `anarchy` and `stability`."""
        solver = self._searched()
        count = solver.space.count_orderings(solver.choices[solver.equilibria.shown])
        worst, best = solver.extreme(-1), solver.extreme(1)
        if not (isinstance(worst, tuple) and isinstance(best, tuple)):
            return Prices(self.optimal(), count)
        anarchy, stability = (price.value if price else None for price in map(solver.price, (worst, best)))
        return Prices(self.optimal(), count, solver.actions_at(worst), solver.actions_at(best), anarchy, stability)

    def to_arrays(self) -> list[Floats]:
        """Each player's payoffs, which are its losses negated, with an axis for each player's actions.

        In pygambit 16, `Game.from_arrays(*arrays)` takes them, and in 17 `StrategicGame.from_arrays(*arrays)`.
        So does `nashpy.Game(*arrays)`, for two players.
        """
        counts = self._solver.space.counts
        if math.prod(counts) * len(counts) > MAX_LOSSES:
            raise LimitError(f"the arrays would hold over {MAX_LOSSES:,} payoffs, which is the limit")
        apart = StrategySolver(self.actions, ChoiceSpace(counts, range(len(counts))), self._solver.losses)
        return [0.0 - losses.reshape(counts) for losses in apart.table.T]

    def _searched(self) -> StrategySolver:
        self._solver.check_search(_WITHIN_REACH)
        return self._solver


_SAMPLED_CHOICES = 32
# Past this, floats cannot be trusted to tell apart the means of different integers.
_LARGEST_PLAIN = 1e-3 / ROUNDING


class FunctionLosses(ExactLosses):
    """If the function gives fractions, they are compared exactly. Floats tie if they differ only by rounding."""

    def __init__(self, actions: Sequence[Sequence[Hashable]], loss: UsersFunction) -> None:
        self._actions = [np.fromiter(own, dtype=object) for own in actions]
        self._loss = loss
        self._checked = NumbersFunction(f"loss {plugins.name_of(loss)}", loss, {}, may_be_infinite=True)
        self._checked.takes_fractions = False
        self.floats_decide = True
        self.margin = ROUNDING / 2
        self._rounding = Rounding(self._sample)
        # A function that cannot be used at all is refused at once.
        self.exactly(np.zeros((1, len(actions)), dtype=int))

    def numbers(self, choices: Ints) -> Floats:
        arguments = self._arguments(choices)
        returned = self._unchecked(arguments)
        if returned is None:
            returned = np.array([self._checked(each, len(each)) for each in arguments], dtype=object)
        losses = returned.astype(float)
        if returned.dtype.kind in "fO":
            self.magnitude = self._rounding.usual
        if returned.dtype == object or abs(losses).max(initial=0, where=np.isfinite(losses)) > _LARGEST_PLAIN:
            self.floats_decide = False
            self.margin = ExactLosses.margin
        return losses

    def exactly(self, choices: Ints) -> Objects:
        rows = [self._checked(each, len(each)) for each in self._arguments(choices)]
        return np.array([[self._read(loss) for loss in row] for row in rows], dtype=object)

    def _read(self, loss: Returned) -> mpq | float:
        return math.inf if loss == math.inf else self._rounding.read(loss)

    def _sample(self) -> Iterator[Returned]:
        counts = list(map(len, self._actions))
        choices = np.random.default_rng(0).integers(counts, size=(_SAMPLED_CHOICES, len(counts)))
        for each in self._arguments(np.unique(choices, axis=0)):
            # It need not be defined for a choice that nobody asks about.
            with suppress(InputError):
                yield from self._checked(each, len(each))

    def _arguments(self, choices: Ints) -> list[tuple[Hashable, ...]]:
        columns = [own[places] for own, places in zip(self._actions, choices.T, strict=True)]
        return list(zip(*columns, strict=True))

    def _unchecked(self, arguments: list[tuple[Hashable, ...]]) -> Objects | None:
        """The quick way, for a function that plainly gives numbers. With None, each call must be checked by itself."""
        try:
            returned = np.array([_copied(self._loss(each)) for each in arguments])
        except plugins.FAULTS as error:
            raise_if_interrupted(error)
            return None
        if returned.shape != (len(arguments), len(self._actions)):
            return None
        if returned.dtype == object:
            is_plain = all(issubclass(kind, Rational) for kind in set(map(type, returned.flat)))
        else:
            is_plain = returned.dtype.kind in "iuf" and bool((returned > -math.inf).all())
        return returned if is_plain else None


def _copied(losses: Sequence[float]) -> Sequence[float]:
    """The function may fill the same list or array again."""
    return losses.tolist() if isinstance(losses, np.ndarray) else losses[:]
