"""A term's value in a real game, in fractions. It owes nothing to a solver, or to the formulas that z3 is given."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from enum import Enum, auto
from fractions import Fraction
from functools import cached_property
from typing import Any

from gmpy2 import iroot, mpq

from sim.claims.games import Instance, Subject
from sim.claims.proving.prover import z3
from sim.claims.proving.statements import Quantity
from sim.claims.proving.terms import ARITHMETIC, COMPARISONS, Term
from sim.game.game import Game, game_of
from sim.model.partition import Coalition
from sim.support.checks import InputError
from sim.support.numeric import fraction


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


class Truth(Enum):
    HOLDS = auto()
    FAILS = auto()
    # The game does not meet the premise.
    SILENT = auto()
    UNDEFINED = auto()


class PlayedGame:
    """A game whose first players are the named members. `asked` has the quantities that were needed so far."""

    def __init__(self, subject: Subject, sizes: Sequence[int], r: Fraction) -> None:
        self._subject = subject
        self.sizes = tuple(sizes)
        self.r = r
        self.asked: dict[Quantity, Fraction] = {}

    def __str__(self) -> str:
        return str(Instance(self.sizes, self.r))

    @cached_property
    def game(self) -> Game:
        return game_of(self._subject, self.sizes, self.r)

    def quantity(self, quantity: Quantity) -> Fraction:
        if quantity not in self.asked:
            self.asked[quantity] = Fraction(self._computed(quantity))
        return self.asked[quantity]

    def _computed(self, quantity: Quantity) -> Fraction | int:
        members = tuple(i for i in range(len(self.sizes)) if i not in quantity.gone)
        sizes = [self.sizes[i] for i in members]
        match quantity.name:
            case "r":
                return self.r
            case "n":
                return self.sizes[quantity.member]
            case "total":
                return sum(sizes)
            case "squares":
                return sum(n * n for n in sizes)
            case "cost":
                return sum(n * error for n, error in zip(sizes, self._errors(members), strict=True))
            case "alone":
                return self._errors((quantity.member,))[0]
        return self._errors(members)[members.index(quantity.member)]

    def _errors(self, coalition: Coalition) -> list[Fraction]:
        try:
            return [fraction(mpq(error)) for error in self.game.source.of(coalition)] if coalition else []
        except InputError as error:
            raise Undefined(f"needs an error that the game does not have: {error}") from error
