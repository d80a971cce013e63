"""Real arithmetic as a tree. A proof is about nothing else, as statements and theorems are both turned into it.

A quotient by 0 and a root of a negative number have no value. `if`, `and` and `or` read from left to right, and only as
far as they need to, as Python's do.
"""

from __future__ import annotations

import math
import numbers
import operator
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from fractions import Fraction
from types import FrameType
from typing import Any, NoReturn, TypeVar

from sim.support import plugins
from sim.support.checks import raise_if_interrupted
from sim.support.exactness import Exact

ARITHMETIC: dict[str, Callable[[Any, Any], Any]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
}
COMPARISONS: dict[str, Callable[[Any, Any], Any]] = {
    "<": operator.lt,
    "<=": operator.le,
    "==": operator.eq,
    "!=": operator.ne,
    ">=": operator.ge,
    ">": operator.gt,
}
_HIGHEST_POWER = 100
_HIGHEST_ROOT = 12
_RISKY: ContextVar[list[Term]] = ContextVar("risky")
# These raise and catch errors in the course of plain arithmetic.
_LIBRARIES = sys.stdlib_module_names | {"numpy", "sim", "z3"}
_ASKS_FOR_A_TYPE = frozenset({"isinstance", "type", "hasattr", "getattr", "__class__", "ndim", "isscalar"})


class NotArithmetic(TypeError):
    """A user's code does something that no term stands for."""


def _operator(name: str, reflected: bool = False) -> Callable[[Term, object], Any]:
    def method(self: Term, other: object) -> Any:
        if not isinstance(other, Term | numbers.Real):
            return NotImplemented
        left, right = (term_of(other), self) if reflected else (self, term_of(other))
        if name in COMPARISONS:
            return COMPARISONS[name](left.number, right.number)
        return _power(left, right.number) if name == "**" else _combined(name, left, right)

    return method


class Term:
    """An operation on `parts`, with the arithmetic of a number.

    The leaves are a "constant", a "variable" that is above 0, and a "quantity" of a coalition; each has a `label`.
    "**" and "root" have their whole exponent as a label. "after" is its first part, and exists only if all parts do.
    """

    def __init__(self, operation: str, *parts: Term, label: Any = None) -> None:
        self.operation = operation
        self.parts = parts
        self.label = label
        self.is_positive: bool = self._is_plainly_positive()

    def _is_plainly_positive(self) -> bool:
        if self.operation == "constant":
            return bool(self.label > 0)
        keeps_the_sign = self.operation in ("variable", "+", "*", "/", "**", "root")
        return keeps_the_sign and all(part.is_positive for part in self.parts)

    @property
    def number(self) -> Fraction:
        if self.operation != "constant":
            raise NotArithmetic("a value that depends on the game is used where only a constant can be followed")
        return Fraction(self.label)

    __add__, __radd__ = _operator("+"), _operator("+", reflected=True)
    __sub__, __rsub__ = _operator("-"), _operator("-", reflected=True)
    __mul__, __rmul__ = _operator("*"), _operator("*", reflected=True)
    __truediv__, __rtruediv__ = _operator("/"), _operator("/", reflected=True)
    __pow__, __rpow__ = _operator("**"), _operator("**", reflected=True)
    __lt__, __le__, __gt__, __ge__ = _operator("<"), _operator("<="), _operator(">"), _operator(">=")
    __eq__, __ne__ = _operator("=="), _operator("!=")

    def __neg__(self) -> Term:
        return _combined("-", ZERO, self)

    def __pos__(self) -> Term:
        return self

    def __abs__(self) -> Term:
        return Term("if", Term("<", self, ZERO), -self, self)

    def sqrt(self) -> Term:
        """What `np.sqrt` calls."""
        return _power(self, Fraction(1, 2))

    def __bool__(self) -> bool:
        return bool(self.number)

    def __float__(self) -> float:
        return float(self.number)

    def __str__(self) -> NoReturn:
        raise NotArithmetic("a number is turned into text")


def term_of(value: object) -> Term:
    """A float is the short decimal or simple fraction that it stands for in a game. Any other is refused."""
    if isinstance(value, Term):
        return value
    if isinstance(value, numbers.Rational):
        return Term("constant", label=Fraction(int(value.numerator), int(value.denominator)))
    if isinstance(value, numbers.Real) and math.isfinite(value):
        meant = Exact(0) + float(value)
        if isinstance(meant, float):
            raise NotArithmetic(
                f"the float {meant!r} is neither a short decimal nor a simple fraction, so it may have been rounded. "
                "Write the exact number: a Fraction or, in a statement, a root such as z3.Sqrt(2)"
            )
        return term_of(meant)
    raise NotArithmetic(f"{value!r} is not a real number")


ZERO = term_of(0)
ONE = term_of(1)
TRUE = Term("and")
FALSE = Term("or")


def variable(name: str) -> Term:
    return Term("variable", label=name)


def relation(left: object, comparison: str, right: object) -> Term:
    return Term(comparison, term_of(left), term_of(right))


@contextmanager
def noting_what_may_not_exist() -> Iterator[list[Term]]:
    """The quotients and roots that are taken meanwhile, whether or not they become part of a result."""
    risky: list[Term] = []
    token = _RISKY.set(risky)
    try:
        yield risky
    finally:
        _RISKY.reset(token)


def _noted(term: Term, operand: Term) -> Term:
    if not operand.is_positive:
        _RISKY.get([]).append(term)
    return term


def _combined(name: str, left: Term, right: Term) -> Term:
    if left.operation == right.operation == "constant" and (name != "/" or right.label):
        return Term("constant", label=ARITHMETIC[name](left.label, right.label))
    if name == "+" and left.operation == "constant" and not left.label:
        return right
    term = Term(name, left, right)
    return _noted(term, right) if name == "/" else term


def _power(base: Term, exponent: Fraction) -> Term:
    if abs(exponent.numerator) > _HIGHEST_POWER or exponent.denominator > _HIGHEST_ROOT:
        raise NotArithmetic(
            f"the exponent {exponent} is not p/q with p up to {_HIGHEST_POWER} and q up to {_HIGHEST_ROOT}"
        )
    if exponent < 0:
        return _combined("/", ONE, _power(base, -exponent))
    if exponent.denominator > 1:
        base = _noted(Term("root", base, label=exponent.denominator), base)
    if base.operation == "constant":
        return term_of(base.label**exponent.numerator)
    return Term("**", base, label=exponent.numerator) if exponent else Term("after", ONE, base)


Result = TypeVar("Result")


def follow(code: Callable[[], Result], may_ask_for_types: bool = True) -> Result:
    """Run a user's code on terms, and see that it takes the path that it would take on numbers.

    A term raises an error at whatever is not arithmetic. Code that catches that error goes another way than it would on
    numbers. So this raises the first error that passed through the user's code, even one that it caught.
    """
    faults: list[BaseException] = []

    def on_call(frame: FrameType, event: str, argument: object) -> Any:
        if str(frame.f_globals.get("__name__")).partition(".")[0] in _LIBRARIES:
            return None
        if not may_ask_for_types and not _ASKS_FOR_A_TYPE.isdisjoint(frame.f_code.co_names):
            faults.append(NotArithmetic("it asks for a value's type"))
        return in_users_code

    def in_users_code(frame: FrameType, event: str, argument: Any) -> Any:
        if event == "exception" and not issubclass(argument[0], StopIteration | GeneratorExit):
            faults.append(argument[1])
        return in_users_code

    tracer = sys.gettrace()
    sys.settrace(on_call)
    try:
        result = code()
    except plugins.FAULTS as error:
        raise_if_interrupted(error)
        faults.append(error)
    finally:
        sys.settrace(tracer)
    if faults:
        raise faults[0]
    return result
