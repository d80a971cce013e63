"""The kinds of number and array that the code works with."""

from collections.abc import Callable
from fractions import Fraction
from typing import Any, Protocol, Self, SupportsInt, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Flags = NDArray[np.bool_]
# An array of Python objects: exact fractions, or texts.
Objects = NDArray[np.object_]


class Arithmetic(Protocol):
    """A float, an exact fraction, a z3 symbol, or an array of those. The formulas take any of them."""

    def __add__(self, other: Any, /) -> Self: ...
    def __radd__(self, other: Any, /) -> Self: ...
    def __sub__(self, other: Any, /) -> Self: ...
    def __rsub__(self, other: Any, /) -> Self: ...
    def __mul__(self, other: Any, /) -> Self: ...
    def __rmul__(self, other: Any, /) -> Self: ...
    def __truediv__(self, other: Any, /) -> Self: ...
    def __rtruediv__(self, other: Any, /) -> Self: ...


# A number that a formula only combines with its main arguments, and so may be a plain integer.
Constant = Arithmetic | int
Number = TypeVar("Number", bound=Arithmetic)
# An array of floats or of exact fractions. A formula returns the kind that it was given.
Vector: TypeAlias = NDArray[Any]
# `float`, `Fraction` or GMP's `mpq`: the kind of number in which a caller wants a result.
NumberType: TypeAlias = Callable[[Fraction], Number]


class Ratio(Protocol):
    """An integer, or a fraction of Python's or of GMP's."""

    @property
    def numerator(self) -> SupportsInt: ...
    @property
    def denominator(self) -> SupportsInt: ...


def fraction(value: Ratio) -> Fraction:
    """Any rational number as Python's own."""
    return Fraction(int(value.numerator), int(value.denominator))


def simplest(value: float) -> Fraction:
    """A computed float as the simple fraction that rounds to it, such as 1/3; failing that, as it is printed."""
    simple = Fraction(value).limit_denominator(10**7)
    if float(simple) == value:
        return simple
    return Fraction(repr(float(value)))


def power_of_two_below(count: int) -> int:
    """The largest power of two that is at most `count`, and at least 1."""
    return 1 << (max(count, 1).bit_length() - 1)
