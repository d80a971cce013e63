"""The three kinds of claim."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from sim.claims.games import Draw, Instance, Subject, anywhere, subject_of
from sim.claims.outcome import Bounded, Expectation
from sim.claims.proving.inequality import Inequality
from sim.game.errors.by_size import ErrorsBySize
from sim.game.errors.function import LossSpec
from sim.game.game import Game
from sim.learning.methods.catalogue import MethodSpec, method_entries
from sim.support.numeric import Floats

Premise = Callable[[Game], object]


@dataclass(frozen=True)
class Claim:
    """A statement about every game of the mean task, or of a loss of your own.

    Parameters
    ----------
    id : str
    check : function of a `Game`, or an `Inequality`
        An inequality is both proved and tried on games, under its own method.
        A function returns True or False; or (value, bound), which claims value <= bound and has its closest
        approach reported; or a `Refutation`, which says why it is false; or a dict of those by name; or None if the
        claim says nothing about this game.
    premise : function of a `Game`, optional
        Games for which it is false are neither checked nor counted. It may return a list of conditions, or be a list
        of such functions, all of which must hold.
    statement : str
    players : (int, int)
        The fewest and the most players in a game; at most 12.
    methods : tuple of methods
        Each game is checked under each of these: the papers', or your own with a `theory`.
    loss : function, optional
        In place of methods: a loss as for `Game.from_function`, or `{"name": f, setting: value}`.
    many : bool
        Also try games of a few sizes with many players of each, up to 200 in all: one for every 25 of the others.
        One whose search would be long is passed over.
    proof : Inequality, optional
        If z3 proves it, the claim's evidence is "argued": that it implies the check is for you to see to.
    """

    id: str
    check: Callable[[Game], object] | Inequality
    premise: Premise | Sequence[Premise] | None = None
    statement: str = ""
    players: tuple[int, int] = (2, 6)
    methods: tuple[MethodSpec, ...] = ("uniform",)
    loss: LossSpec | None = field(default=None, kw_only=True, repr=False)
    many: bool = field(default=False, kw_only=True)
    proof: Inequality | None = field(default=None, kw_only=True, repr=False)
    # A claim that is slow to check takes this fraction of the games, where they are over 500.
    share: float = field(default=1, kw_only=True, repr=False)
    draw: Draw = field(default=anywhere, kw_only=True, repr=False)
    examples: tuple[Instance, ...] = field(default=(), kw_only=True, repr=False)
    # Builds games that show the bound to be the best one.
    witnesses: Callable[[], Iterator["Witness"]] | None = field(default=None, kw_only=True, repr=False)
    expected: Expectation = field(default=Expectation.HOLDS, kw_only=True, repr=False)

    @property
    def check_of_a_game(self) -> Callable[[Game], object]:
        return self.check.holds_in if isinstance(self.check, Inequality) else self.check

    @property
    def premises(self) -> Sequence[Premise]:
        if self.premise is None:
            return []
        return self.premise if isinstance(self.premise, Sequence) else [self.premise]

    @cached_property
    def subjects(self) -> list[Subject]:
        """What each game is played under."""
        if isinstance(self.check, Inequality):
            return [self.check.subject]
        if self.loss is not None:
            return [subject_of(loss=self.loss)]
        return list(map(subject_of, method_entries(self.methods)))

    def admits(self, game: Instance) -> bool:
        """Whether the game has a number of players that this claim is tried with."""
        fewest, most = self.players
        return self.many if game.is_crowded else fewest <= len(game.sizes) <= most


class Witness(NamedTuple):
    """A game that was built for a claim, whether it does its job, what it shows, and how near it comes to a bound."""

    game: Instance
    holds: bool
    shows: str
    bounded: Bounded | None = None


@dataclass(frozen=True)
class Construction:
    """A "there exists" claim, which builds its own games."""

    id: str
    build: Callable[[], Iterator[Witness]]
    statement: str


# Draws weights for so many players, under the key `w` or `v`.
RandomWeights = Callable[[np.random.Generator, int], Mapping[str, Floats]]


@dataclass(frozen=True)
class Formula:
    """One method's error formula, which is checked by simulation: at its best weights, and at any random ones."""

    id: str
    method: str
    statement: str
    random_weights: RandomWeights | None = None


AnyClaim = Claim | Construction | Formula


def formulas(game: Game) -> ErrorsBySize:
    """The errors of any sizes under this game's method and r."""
    by_size = game.source.by_size
    assert by_size is not None
    return by_size
