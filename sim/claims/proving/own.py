"""A coalition in terms under a user's own method or loss, whose code is run on those terms. σ² is 1."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from sim.claims.proving.columns import MemberColumn, PowerSum
from sim.claims.proving.following import follow
from sim.claims.proving.terms import ONE, ZERO, NotArithmetic, Term, noting_what_may_not_exist, relation, term_of
from sim.game.errors.function import Loss
from sim.learning.methods.own import OwnMethod
from sim.support import plugins
from sim.support.exact_calls import exact_settings
from sim.support.numeric import Objects


@dataclass(frozen=True)
class OwnCoalition:
    """It has the attributes of a `SymbolicCoalition`.

    `sizes` are those of all the players of a game, of whom `named` and `unnamed` are members. With `rest`, there are
    also one or more others, which a method's theorem may allow and a loss never does.
    """

    subject: OwnMethod | Loss
    r: Term
    sizes: Sequence[Term]
    named: tuple[int, ...]
    unnamed: tuple[int, ...] = ()
    rest: PowerSum | None = None

    @property
    def n(self) -> list[Term]:
        return [self.sizes[i] for i in self.named]

    @property
    def total(self) -> Term:
        return term_of(self._n.sum())

    @property
    def squares(self) -> Term:
        return term_of((self._n * self._n).sum())

    @property
    def cost(self) -> Term:
        """Σ n·error over all members."""
        if not self._members and self.rest is None:
            return ZERO
        cost = self._of_errors(lambda errors: (self._n * errors).sum())
        if self._members or self.rest is None or self._acts_alone:
            return cost
        # The rest may be a lone player, who keeps its own estimate at a cost of n·r/n.
        return Term("if", relation(self.rest(0), "==", 1), self.r, cost)

    def error(self, member: int) -> Term:
        place = self._members.index(self.named[member])
        return self._of_errors(lambda errors: (errors if self.rest is None else errors.named)[place])

    def alone(self, member: int) -> Term:
        return replace(self, named=(self.named[member],), unnamed=(), rest=None).error(0)

    def without(self, member: int) -> OwnCoalition:
        named = list(self.named)
        del named[member]
        return replace(self, named=tuple(named))

    @property
    def _members(self) -> tuple[int, ...]:
        return tuple(sorted(self.named + self.unnamed))

    @property
    def _acts_alone(self) -> bool:
        return isinstance(self.subject, Loss) or self.subject.acts_alone

    @property
    def _n(self) -> Any:
        sizes = [self.sizes[i] for i in self._members]
        return _array(sizes) if self.rest is None else MemberColumn(sizes, {1: ONE}, self.rest)

    def _of_errors(self, taken: Callable[[Any], object]) -> Term:
        """It exists only where all that the user's code computes on the way does, for any member."""
        who = self.subject.who if isinstance(self.subject, Loss) else f"the theorem of method {self.subject.name}"
        with noting_what_may_not_exist() as risky:
            try:
                errors = plugins.invoke(who, follow, self._errors, self.rest is None)
            except plugins.PluginError as error:
                raise plugins.PluginError(f"{error}. A proof follows only +, -, *, /, powers and sums") from error
        value = term_of(taken(errors))
        return Term("after", value, *risky) if risky else value

    def _errors(self) -> Any:
        subject = self.subject
        if isinstance(subject, Loss):
            settings = exact_settings(plugins.settings_of(subject.code))
            arguments = settings | subject.arguments(_array(self.sizes), self.r)
            return self._checked(subject.code(self._members, **arguments))
        n = self._n
        local_errors = self.r / n
        if self.rest is None and len(n) == 1 and not subject.acts_alone:
            return local_errors
        errors = subject.symbolic_errors(n, local_errors, ONE)
        if self.rest is None:
            return self._checked(errors)
        if not isinstance(errors, MemberColumn):
            raise NotArithmetic("it returns no array of the members")
        return errors

    def _checked(self, returned: Any) -> Objects:
        errors = _array([term_of(error) for error in returned])
        if len(errors) != len(self._members):
            raise ValueError(f"it returned {len(errors)} numbers for {len(self._members)} members")
        return errors


def _array(terms: Sequence[Term]) -> Objects:
    return np.fromiter(terms, dtype=object)
