"""Losses from a user's function of the players' actions."""

import math
from collections.abc import Hashable, Iterator, Sequence
from contextlib import suppress
from numbers import Rational

import numpy as np
from gmpy2 import mpq

from sim.game.strategy.losses import ExactLosses
from sim.support import plugins
from sim.support.checks import InputError, UsersFunction, raise_if_interrupted
from sim.support.exact_calls import NumbersFunction, Returned
from sim.support.exactness import ROUNDING, Rounding
from sim.support.numeric import Floats, Ints, Objects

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
