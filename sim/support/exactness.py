"""The one rule by which the numbers of users' code are compared, in claims, games and strategies.

1. Integers and fractions are exact, and tie only if they are equal.
2. Users' code is handed `Exact` fractions where it can take them. These stay exact beside a float such as 0.1 or 1/3.
3. A float that comes back is trusted to 13 digits: of itself or, where terms may have cancelled, of a usual value of
   the same function. Floats that agree so far are one number, which is a simple fraction if one is that near.
"""

import math
import numbers
import operator
from collections.abc import Callable, Iterable
from fractions import Fraction
from functools import cached_property, lru_cache
from statistics import median
from typing import Any

import numpy as np
from gmpy2 import mpq

from sim.support.numeric import fraction

# It goes into the stored key of every answer that this rule decides. Change it with the rule.
RULE = "13 digits"
# Floats that differ by less than this share of their size differ only by rounding.
ROUNDING = 4e-14
# The same for a float inside a formula, which has been through a step or two, as 0.1 * 3 has.
_LITERAL_ROUNDING = 1e-15
# A fraction is simple if an arbitrary number has at most this chance of being so near to one like it.
_COINCIDENCE = 1e-5
_LARGEST_DENOMINATOR = 10**7
_SHORT_DECIMAL = 9
_TYPED_DECIMAL = 12
# A power of more bits than this is taken in floats.
_LONGEST_POWER = 10**5
# What is left when terms cancel is below the first of these, and the second times smaller than any real value.
_LARGEST_RESIDUE = 1e-9
_RESIDUE_GAP = 1e10
_RESIDUE_BITS = 24
_MOST_ABOVE_LEAST = 1000

Real = Fraction | float
_Parts = tuple[int, int]


def _simple(value: float, tolerance: float) -> Fraction | None:
    """The simple fraction or short decimal that a finite float stands for, if there is one."""
    if value.is_integer():
        return Fraction(int(value)) if abs(value) < 2**53 else _decimal(value, _TYPED_DECIMAL, tolerance)
    if abs(value) <= tolerance:
        return _decimal(value, _TYPED_DECIMAL, 0) or Fraction(0)
    return (
        _convergent(value, tolerance, math.sqrt(_COINCIDENCE / max(tolerance, 1e-300)))
        or _decimal(value, _SHORT_DECIMAL, tolerance)
        or _decimal(value, _TYPED_DECIMAL, 0)
    )


def _nearest(value: float, tolerance: float) -> mpq:
    """A simple fraction; failing that, one that rounds to just this float; and failing that, its decimals."""
    simple = _simple(value, tolerance)
    if simple is None:
        simple = _convergent(value, 0, _LARGEST_DENOMINATOR)
    return mpq(repr(value) if simple is None else simple)


def _convergent(value: float, tolerance: float, largest: float) -> Fraction | None:
    """The first convergent of the continued fraction that is within the tolerance, up to a `largest` denominator."""
    top, bottom = value.as_integer_ratio()
    p, q, p_before, q_before = 1, 0, 0, 1
    while bottom:
        term, rest = divmod(top, bottom)
        top, bottom = bottom, rest
        p, p_before = term * p + p_before, p
        q, q_before = term * q + q_before, q
        if q > largest:
            break
        if abs(p / q - value) <= tolerance:
            return Fraction(p, q)
    return None


def _decimal(value: float, digits: int, tolerance: float) -> Fraction | None:
    text = f"{value:.{digits}g}"
    return Fraction(text) if abs(float(text) - value) <= tolerance else None


@lru_cache(maxsize=2**12)
def _literal(value: float) -> _Parts | None:
    """None for a float that nobody typed, such as a root."""
    simple = _simple(float(value), _LITERAL_ROUNDING * abs(value)) if math.isfinite(value) else None
    return None if simple is None else simple.as_integer_ratio()


def intended(value: Real) -> Fraction:
    """One finite number by itself as a fraction: 0.1 + 0.2 is three tenths."""
    if isinstance(value, numbers.Rational):
        return fraction(value)
    return fraction(_nearest(float(value), ROUNDING * abs(float(value))))


def is_at_most(value: Real, bound: Real, usual: float = 0.0) -> bool:
    """Whether value ≤ bound, or is over it only by the rounding of a float. `usual` is the size of their terms."""
    if value <= bound:
        return True
    if isinstance(value, numbers.Rational) and isinstance(bound, numbers.Rational):
        return False
    return math.isclose(value, bound, rel_tol=ROUNDING, abs_tol=ROUNDING * usual)


def _parts(value: object) -> _Parts | None:
    if type(value) is int:
        return value, 1
    if isinstance(value, float):
        return _literal(value)
    if isinstance(value, numbers.Rational):
        return int(value.numerator), int(value.denominator)
    return None


def _reduced(top: int, bottom: int) -> "Exact":
    """`Exact(top, bottom)`, in a third of the time."""
    if not bottom:
        raise ZeroDivisionError("division by zero")
    common = math.gcd(top, bottom) if bottom > 0 else -math.gcd(top, bottom)
    number: Any = object.__new__(Exact)
    number._numerator = top // common
    number._denominator = bottom // common
    return number  # type: ignore[no-any-return]


def _operators(on_parts: Callable[[int, int, int, int], Any], on_floats: Callable[[float, float], Any]) -> Any:
    """An operator and its reflection, from what it does to a/b and c/d."""

    def forward(self: Any, other: Any) -> Any:
        if type(other) is Exact:
            return on_parts(self._numerator, self._denominator, other._numerator, other._denominator)  # type: ignore[attr-defined]
        if parts := _parts(other):
            return on_parts(self._numerator, self._denominator, *parts)
        return on_floats(float(self), float(other)) if isinstance(other, numbers.Real) else NotImplemented

    def reflected(self: Any, other: Any) -> Any:
        if parts := _parts(other):
            return on_parts(*parts, self._numerator, self._denominator)
        return on_floats(float(other), float(self)) if isinstance(other, numbers.Real) else NotImplemented

    return forward, reflected


def _power(a: int, b: int, c: int, d: int) -> Any:
    bits = max(abs(a), b).bit_length() - 1
    if d != 1 or bits * abs(c) > _LONGEST_POWER:
        return (a / b) ** (c / d)
    return _reduced(a**c, b**c) if c >= 0 else _reduced(b**-c, a**-c)


class Exact(Fraction):
    """A fraction that takes a float such as 0.1 or 1/3 as what was meant. Beside any other float, it is a float."""

    __slots__ = ()

    __add__, __radd__ = _operators(lambda a, b, c, d: _reduced(a * d + c * b, b * d), operator.add)
    __sub__, __rsub__ = _operators(lambda a, b, c, d: _reduced(a * d - c * b, b * d), operator.sub)
    __mul__, __rmul__ = _operators(lambda a, b, c, d: _reduced(a * c, b * d), operator.mul)
    __truediv__, __rtruediv__ = _operators(lambda a, b, c, d: _reduced(a * d, b * c), operator.truediv)
    __floordiv__, __rfloordiv__ = _operators(lambda a, b, c, d: a * d // (b * c), operator.floordiv)
    __mod__, __rmod__ = _operators(lambda a, b, c, d: _reduced(a * d % (b * c), b * d), operator.mod)
    __pow__, __rpow__ = _operators(_power, operator.pow)
    __le__, __ge__ = _operators(lambda a, b, c, d: a * d <= c * b, is_at_most)
    __lt__, __gt__ = _operators(lambda a, b, c, d: a * d < c * b, lambda x, y: x < y and not is_at_most(y, x))
    __eq__, _ = _operators(lambda a, b, c, d: a * d == c * b, lambda x, y: is_at_most(x, y) and is_at_most(y, x))
    __hash__ = Fraction.__hash__

    def __neg__(self) -> "Exact":
        return _reduced(-self.numerator, self.denominator)

    def __pos__(self) -> "Exact":
        return self

    def __abs__(self) -> "Exact":
        return _reduced(abs(self.numerator), self.denominator)

    def __repr__(self) -> str:
        return repr(fraction(self))

    def __mpq__(self) -> mpq:
        return mpq(self.numerator, self.denominator)


def exactly(value: Any) -> Any:
    """A fraction, or an array of them, as users' code is handed it. Anything else stays as it is."""
    if isinstance(value, np.ndarray) and value.dtype == object:
        return np.fromiter(map(_as_exact, value.flat), object, value.size).reshape(value.shape)
    return value if isinstance(value, numbers.Integral) else _as_exact(value)


def _as_exact(value: Any) -> Any:
    if type(value) is mpq or isinstance(value, numbers.Rational):
        return _reduced(int(value.numerator), int(value.denominator))
    return value


def _is_residue(value: float) -> bool:
    """What is left when terms cancel is tiny, and has lost most of its binary digits."""
    mantissa, _ = math.frexp(value)
    return abs(value) < _LARGEST_RESIDUE and math.ldexp(mantissa, _RESIDUE_BITS).is_integer()


class Rounding:
    """Reads what one function returns. `sample` gives some of its values, and is asked only if it returns floats."""

    def __init__(self, sample: Callable[[], Iterable[Real]] = tuple) -> None:
        self._sample = sample
        self._seen: dict[float, tuple[float, mpq]] = {}

    @cached_property
    def _values(self) -> list[float]:
        return [float(value) for value in self._sample() if value and math.isfinite(value)]

    @cached_property
    def _cancels(self) -> bool:
        """Whether its terms are seen to cancel. A value such as exp(−60) is small without that."""
        return any(value < 0 or _is_residue(value) for value in self._values)

    @cached_property
    def usual(self) -> float:
        """The size of a usual value. Neither a vast penalty nor what is left of cancelled terms counts."""
        sizes = sorted(abs(value) for value in self._values if not _is_residue(value))
        if self._values and not sizes:
            return 1.0
        for k in reversed(range(1, len(sizes))):
            if sizes[k - 1] < min(_LARGEST_RESIDUE, sizes[k] / _RESIDUE_GAP):
                if _decimal(sizes[k - 1], _SHORT_DECIMAL, 0) is None:
                    sizes = sizes[k:]
                break
        return min(median(sizes), _MOST_ABOVE_LEAST * sizes[0]) if sizes else 0.0

    def read(self, value: Real) -> mpq:
        """A finite number as a fraction. Floats that differ only by rounding give the same one."""
        if type(value) is not float and isinstance(value, numbers.Rational):
            return mpq(int(value.numerator), int(value.denominator))
        value = float(value)
        if value.is_integer() and abs(value) < 2**53:
            return mpq(value)
        has_cancelled = self._cancels or value < 0 or _is_residue(value)
        tolerance = ROUNDING * max(abs(value), self.usual if has_cancelled else 0.0)
        step = math.ldexp(1, math.frexp(tolerance)[1] - 1) if tolerance else math.ulp(0)
        place = round(value / step) * step
        for near in (place, place - step, place + step):
            if near in self._seen and abs(self._seen[near][0] - value) <= tolerance:
                return self._seen[near][1]
        number = _nearest(value, tolerance)
        self._seen[place] = value, number
        return number
