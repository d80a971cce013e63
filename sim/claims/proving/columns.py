"""An array over a coalition of any size, on which a user's theorem can be run.

It has an entry for each named member, and one that stands for every other: a sum of powers of that member's size. So
its sum over the others is one of their power sums S_k = Σ nᵏ. Whatever would need more raises `NotGeneral`.
"""

from __future__ import annotations

import numbers
import operator
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NoReturn

from sim.claims.proving.prover import z3

if TYPE_CHECKING:
    from z3 import ArithRef, BoolRef

# Each power of the size, with its coefficient.
Powers = dict[int, Any]


class NotGeneral(Exception):
    """The code does something that cannot be followed for any number of players."""


class PowerSums:
    """Those of one or more players of positive sizes. It notes which of them were asked for."""

    def __init__(self) -> None:
        self._used: dict[int, ArithRef] = {}

    def __getitem__(self, power: int) -> ArithRef:
        return self._used.setdefault(power, z3().Real(f"S{power}"))

    def facts(self) -> list[BoolRef]:
        """All are positive, there is at least one player, and Cauchy and Schwarz's inequality holds."""
        sums = self._used
        facts = [total >= 1 if power == 0 else total > 0 for power, total in sums.items()]
        facts += [sums[k] * sums[k] <= sums[k - 1] * sums[k + 1] for k in sums if k - 1 in sums and k + 1 in sums]
        facts += [sums[j + k] <= sums[j] * sums[k] for j in sums for k in sums if j and k and j <= k and j + k in sums]
        return facts


class MemberColumn:
    # NumPy's scalars then leave their arithmetic with it to this class.
    __array_ufunc__ = None

    def __init__(self, named: list[Any], others: Powers, sums: PowerSums) -> None:
        self.named = named
        self._others = others
        self._sums = sums

    def sum(self, axis: int | None = None, out: None = None) -> ArithRef:
        return sum(self.named) + sum(factor * self._sums[power] for power, factor in self._others.items())

    def mean(self, axis: int | None = None, dtype: None = None, out: None = None) -> ArithRef:
        return self.sum() / self._lifted(1).sum()

    def _lifted(self, value: object) -> MemberColumn:
        if isinstance(value, MemberColumn):
            return value
        if not isinstance(value, numbers.Real) and not z3().is_arith(value):
            raise NotGeneral
        return MemberColumn([z3().RealVal(0) + value] * len(self.named), {0: z3().RealVal(0) + value}, self._sums)

    def _with(self, other: MemberColumn, combine: Callable[[Any, Any], Any], others: Powers) -> MemberColumn:
        return MemberColumn(list(map(combine, self.named, other.named)), others, self._sums)

    def __add__(self, value: object) -> MemberColumn:
        other = self._lifted(value)
        powers = self._others.keys() | other._others.keys()
        return self._with(other, operator.add, {k: self._others.get(k, 0) + other._others.get(k, 0) for k in powers})

    def __mul__(self, value: object) -> MemberColumn:
        other = self._lifted(value)
        product: Powers = {}
        for j, left in self._others.items():
            for k, right in other._others.items():
                product[j + k] = product.get(j + k, 0) + left * right
        return self._with(other, operator.mul, product)

    def __truediv__(self, value: object) -> MemberColumn:
        other = self._lifted(value)
        if len(other._others) != 1:
            raise NotGeneral
        ((power, factor),) = other._others.items()
        return self._with(other, operator.truediv, {k - power: top / factor for k, top in self._others.items()})

    def __pow__(self, power: object) -> MemberColumn:
        if not isinstance(power, int) or power < 1:
            raise NotGeneral
        return self if power == 1 else self * self ** (power - 1)

    def __neg__(self) -> MemberColumn:
        return self * -1

    def __sub__(self, value: object) -> MemberColumn:
        return self + -self._lifted(value)

    def __rsub__(self, value: object) -> MemberColumn:
        return -self + value

    def __rtruediv__(self, value: object) -> MemberColumn:
        return self._lifted(value) / self

    def __matmul__(self, value: object) -> ArithRef:
        return (self * value).sum()

    __radd__ = __add__
    __rmul__ = __mul__

    def _refuse(self, *_: object, **__: object) -> NoReturn:
        raise NotGeneral

    __bool__ = __len__ = __iter__ = __getitem__ = __array__ = __eq__ = __ne__ = _refuse
