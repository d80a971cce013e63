"""An array over a coalition of any size, on which a user's theorem can be run.

It has an entry for each named member, and one that stands for every other: a sum of powers of that member's size. So
its sum over the others is made of their power sums S_k = Σ nᵏ. Whatever would need more raises `NotArithmetic`.
"""

from __future__ import annotations

import operator
from collections.abc import Callable
from typing import NoReturn

from sim.claims.proving.terms import ZERO, NotArithmetic, Term, relation, term_of, variable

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
