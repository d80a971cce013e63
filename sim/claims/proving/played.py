"""A coalition's quantities in a real game, in fractions. They owe nothing to the formulas that z3 is given."""

from collections.abc import Sequence
from enum import Enum, auto
from fractions import Fraction
from functools import cached_property

from gmpy2 import mpq

from sim.claims.games import Instance
from sim.claims.proving.exact import Undefined
from sim.claims.proving.statements import Quantity
from sim.claims.subjects import Subject
from sim.game.game import Game, game_of
from sim.model.partition import Coalition
from sim.support.checks import InputError
from sim.support.numeric import fraction


class Verdict(Enum):
    HOLDS = auto()
    FAILS = auto()
    # The game does not meet the premise.
    SILENT = auto()
    UNDEFINED = auto()


class Case:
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
