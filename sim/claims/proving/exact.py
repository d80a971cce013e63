"""The value of a term in fractions. No solver is asked."""

from __future__ import annotations

from collections.abc import Callable
from fractions import Fraction
from typing import Any

from gmpy2 import iroot

from sim.claims.proving.prover import z3
from sim.claims.proving.terms import ARITHMETIC, COMPARISONS, Term


class Undefined(ArithmeticError):
    """A term has no value. The text says why."""


def value_of(term: Term, quantities: Callable[[Any], Any] | None = None) -> Any:
    """A truth, a fraction, or z3's exact numeral for an irrational root. `quantities` gives each one's value."""
    known: dict[int, Any] = {}

    def value(term: Term) -> Any:
        if id(term) not in known:
            known[id(term)] = computed(term)
        return known[id(term)]

    def computed(term: Term) -> Any:
        match term.operation:
            case "constant":
                return term.label
            case "quantity":
                assert quantities is not None
                return quantities(term.label)
            case "and":
                return all(map(value, term.parts))
            case "or":
                return any(map(value, term.parts))
            case "if":
                condition, if_so, if_not = term.parts
                return value(if_so if value(condition) else if_not)
        return _applied(term, [value(part) for part in term.parts])

    return value(term)


def _applied(term: Term, operands: list[Any]) -> Any:
    match term.operation:
        case "not":
            return not operands[0]
        case "after":
            return operands[0]
        case "**":
            return operands[0] ** term.label
        case "root":
            return _root(operands[0], term.label)
        case "/" if operands[1] == 0:
            raise Undefined("divides by 0")
    return (ARITHMETIC | COMPARISONS)[term.operation](*operands)


def _root(number: Any, degree: int) -> Any:
    if number < 0:
        raise Undefined("takes a root of a negative number")
    if not isinstance(number, Fraction):
        return number.root(degree)
    root = Fraction(int(iroot(number.numerator, degree)[0]), int(iroot(number.denominator, degree)[0]))
    return root if root**degree == number else z3().z3num.Numeral(number).root(degree)
