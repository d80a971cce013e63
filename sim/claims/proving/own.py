"""A coalition in terms under a user's own method or loss, whose code is run on those terms. σ² is 1.

A theorem can be run on an array over a coalition of any size. That has an entry for each named member, and one that
stands for every other: a sum of powers of that member's size. So its sum over the others is made of their power sums
S_k = Σ nᵏ. Whatever would need more raises `NotArithmetic`.
"""

from __future__ import annotations

import operator
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, NoReturn

import numpy as np

from sim.claims.proving.terms import (
    ONE,
    ZERO,
    NotArithmetic,
    Term,
    follow,
    noting_what_may_not_exist,
    relation,
    term_of,
    variable,
)
from sim.game.errors.function import Loss
from sim.learning.methods.own import OwnMethod
from sim.support import plugins
from sim.support.exact_calls import exact_settings
from sim.support.numeric import Objects

# Each power of the size, with its coefficient.
Powers = dict[int, Term]
# S_k for each k.
PowerSum = Callable[[int], Term]


class PowerSums:
    """Those of any one or more players of positive sizes. It notes which of them were asked for."""

    def __init__(self) -> None:
        self._used: dict[int, Term] = {}

    def __call__(self, power: int) -> Term:
        return self._used.setdefault(power, variable(f"S{power}"))

    def facts(self) -> list[Term]:
        """S_0 counts the players, Cauchy and Schwarz's inequality holds, and S_j·S_k has every term of S_(j+k)."""
        sums = self._used
        facts = [Term("or", relation(sums[0], "==", 1), relation(sums[0], ">=", 2))] if 0 in sums else []
        for k in sums:
            if k - 1 in sums and k + 1 in sums:
                facts.append(relation(sums[k] * sums[k], "<=", sums[k - 1] * sums[k + 1]))
            facts += [
                relation(sums[j + k], "<=", sums[j] * sums[k]) for j in sums if j * k and j <= k and j + k in sums
            ]
        return facts


def _in_place(
    combine: Callable[[MemberColumn, object], MemberColumn],
) -> Callable[[MemberColumn, object], MemberColumn]:
    """As with an array, `x /= y` changes x under all of its names."""

    def method(self: MemberColumn, value: object) -> MemberColumn:
        result = combine(self, value)
        self.named, self._others = result.named, result._others
        return self

    return method


class MemberColumn:
    # NumPy's scalars then leave their arithmetic with it to this class.
    __array_ufunc__ = None

    def __init__(self, named: list[Term], others: Powers, sums: PowerSum) -> None:
        self.named = named
        self._others = others
        self._sums = sums

    def sum(self, axis: None = None, out: None = None) -> Term:
        of_the_others = [factor * self._sums(power) for power, factor in self._others.items()]
        return term_of(sum(self.named + of_the_others))

    def mean(self, axis: None = None, dtype: None = None, out: None = None) -> Term:
        return term_of(self.sum() / self._lifted(1).sum())

    def copy(self) -> MemberColumn:
        return MemberColumn(self.named, self._others, self._sums)

    def _lifted(self, value: object) -> MemberColumn:
        if isinstance(value, MemberColumn):
            return value
        return MemberColumn([term_of(value)] * len(self.named), {0: term_of(value)}, self._sums)

    def _with(self, other: MemberColumn, combine: Callable[[Term, Term], Term], others: Powers) -> MemberColumn:
        return MemberColumn(list(map(combine, self.named, other.named)), others, self._sums)

    def __add__(self, value: object) -> MemberColumn:
        other = self._lifted(value)
        total = dict(self._others)
        for power, factor in other._others.items():
            total[power] = total.get(power, ZERO) + factor
        return self._with(other, operator.add, total)

    def __mul__(self, value: object) -> MemberColumn:
        other = self._lifted(value)
        product: Powers = {}
        for j, left in self._others.items():
            for k, right in other._others.items():
                product[j + k] = product.get(j + k, ZERO) + left * right
        return self._with(other, operator.mul, product)

    def __truediv__(self, value: object) -> MemberColumn:
        other = self._lifted(value)
        if len(other._others) != 1:
            self._refuse()
        ((power, factor),) = other._others.items()
        return self._with(other, operator.truediv, {k - power: top / factor for k, top in self._others.items()})

    def __pow__(self, value: object) -> MemberColumn:
        power = term_of(value).number
        if power.denominator != 1 or power < 1:
            self._refuse()
        return self.copy() if power == 1 else self * self ** (power - 1)

    def __neg__(self) -> MemberColumn:
        return self * -1

    def __sub__(self, value: object) -> MemberColumn:
        return self + -self._lifted(value)

    def __rsub__(self, value: object) -> MemberColumn:
        return -self + value

    def __rtruediv__(self, value: object) -> MemberColumn:
        return self._lifted(value) / self

    def __matmul__(self, value: object) -> Term:
        return (self * value).sum()

    __radd__ = __add__
    __rmul__ = __mul__
    __iadd__ = _in_place(operator.add)
    __isub__ = _in_place(operator.sub)
    __imul__ = _in_place(operator.mul)
    __itruediv__ = _in_place(operator.truediv)
    __ipow__ = _in_place(operator.pow)

    def _refuse(self, *_: object, **__: object) -> NoReturn:
        raise NotArithmetic("this cannot be followed for any number of players")

    __bool__ = __len__ = __iter__ = __getitem__ = __array__ = __eq__ = __ne__ = __str__ = _refuse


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
