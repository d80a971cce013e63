"""A coalition in symbols under a user's own method or loss, whose code is run on those symbols. σ² is 1."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from sim.claims.proving.columns import MemberColumn, NotGeneral, PowerSums
from sim.claims.proving.prover import z3
from sim.game.errors.function import Loss
from sim.learning.methods.own import OwnMethod
from sim.support import plugins
from sim.support.checks import exact_setting
from sim.support.numeric import Objects

if TYPE_CHECKING:
    from z3 import ArithRef


@dataclass(frozen=True)
class OwnCoalition:
    """It has the attributes of a `SymbolicCoalition`.

    `sizes` are those of all the players of a game, of whom `named` and `unnamed` are members. With `rest`, there are
    also any number of others, which a method's theorem may allow and a loss never does.
    """

    subject: OwnMethod | Loss
    r: ArithRef
    sizes: Sequence[ArithRef]
    named: tuple[int, ...]
    unnamed: tuple[int, ...] = ()
    rest: PowerSums | None = None

    @property
    def method(self) -> str:
        return self.subject.name

    @property
    def n(self) -> list[ArithRef]:
        return [self.sizes[i] for i in self.named]

    @property
    def total(self) -> ArithRef:
        return self._n.sum()

    @property
    def squares(self) -> ArithRef:
        return (self._n * self._n).sum()

    @property
    def cost(self) -> ArithRef:
        """Σ n·error over all members."""
        return (self._n * self._errors()).sum() if self._members or self.rest else 0

    def error(self, member: int) -> ArithRef:
        errors = self._errors()
        entries = errors.named if isinstance(errors, MemberColumn) else errors
        return z3().RealVal(0) + entries[self._members.index(self.named[member])]

    def alone(self, member: int) -> ArithRef:
        return replace(self, named=(self.named[member],), unnamed=(), rest=None).error(0)

    def without(self, member: int) -> OwnCoalition:
        named = list(self.named)
        del named[member]
        return replace(self, named=tuple(named))

    @property
    def _members(self) -> tuple[int, ...]:
        return tuple(sorted(self.named + self.unnamed))

    @property
    def _n(self) -> Any:
        sizes = [self.sizes[i] for i in self._members]
        return _array(sizes) if self.rest is None else MemberColumn(sizes, {1: z3().RealVal(1)}, self.rest)

    def _errors(self) -> Any:
        subject = self.subject
        if isinstance(subject, Loss):
            settings = {name: exact_setting(name, value) for name, value in plugins.settings_of(subject.code).items()}
            return self._checked(
                subject.code(self._members, **settings | subject.arguments(_array(self.sizes), self.r))
            )
        n = self._n
        local_errors = 1 / n * self.r
        if self.rest is None and len(n) == 1 and not subject.acts_alone:
            return local_errors
        errors = subject.symbolic_errors(n, local_errors, 1)
        if self.rest is not None and not isinstance(errors, MemberColumn):
            raise NotGeneral
        return errors if self.rest else self._checked(errors)

    def _checked(self, returned: Any) -> Objects:
        errors = _array(list(returned))
        if len(errors) != len(self._members):
            raise ValueError(f"{self.subject.name} returned {len(errors)} numbers for {len(self._members)} members")
        return errors


def _array(symbols: Sequence[object]) -> Objects:
    return np.fromiter(symbols, dtype=object)
