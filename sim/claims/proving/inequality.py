"""A user's inequality about a coalition: the steps that would prove it, and whether it is true in a game."""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cache, cached_property, partial
from typing import Any, NamedTuple

from sim.claims.games import Subject, name_of, subject_of
from sim.claims.outcome import Refutation
from sim.claims.proving.own import OwnCoalition, PowerSums
from sim.claims.proving.played import PlayedGame, Truth, Undefined, value_of
from sim.claims.proving.prover import ProofStep, Translated, Translation, one_thread_in_z3, solve
from sim.claims.proving.statements import Quantity, read, term_of_quantity
from sim.claims.proving.symbols import Rest, SymbolicCoalition, any_rest, cost_steps, rest_of, rest_steps
from sim.claims.proving.terms import ONE, TRUE, Term, term_of, variable
from sim.game.errors.function import Loss, LossSpec
from sim.game.game import Game, game_of
from sim.learning.methods.catalogue import MethodSpec
from sim.learning.methods.own import OwnMethod
from sim.support.checks import choice, whole
from sim.support.plugins import PluginError
from sim.theory.weights import CLOSED_FORM, WEIGHTINGS

Statement = Callable[[Any], object]
_USUALLY_LISTED = 3
_MOST_LISTED = 8
_MOST_NAMED = 4
# A game rounds the errors of a theorem that takes a root, by less than this share of them.
_ROUNDING = Fraction(1, 10**12)


class Posed(NamedTuple):
    """An inequality about one coalition, for z3. `translation.facts` are what is known of its symbols."""

    translation: Translation
    premise: Translated
    claims: list[Translated]


@dataclass(frozen=True)
class Inequality:
    """A statement about every coalition of the mean task, in the form that `prove` describes.

    As a `Claim`'s check, it is both proved and tried on games. As the `proof` beside another check, it only argues.
    """

    claim: Statement
    premise: Statement | None = None
    members: int = 1
    method: MethodSpec = "uniform"
    loss: LossSpec | None = field(default=None, kw_only=True)
    players: int | None = field(default=None, kw_only=True)

    def __post_init__(self) -> None:
        whole("members", self.members, 1, _MOST_NAMED)
        if self.players is not None:
            whole("players", self.players, self.members, _MOST_LISTED)
        if not isinstance(self.subject, OwnMethod | Loss):
            choice("method", self.method, CLOSED_FORM)
        game_of(self.subject, (1,), Fraction(1))

    @cached_property
    def subject(self) -> Subject:
        return subject_of(self.method, self.loss)

    @cached_property
    def _premise(self) -> Term:
        return TRUE if self.premise is None else read("premise", self.premise, name_of(self.subject), self.members)

    @cached_property
    def _claim(self) -> Term:
        return read("claim", self.claim, name_of(self.subject), self.members)

    @property
    def most_players(self) -> int:
        """The most that are tried one number at a time."""
        return self.players or max(self.members + 1, _USUALLY_LISTED)

    @cached_property
    def covers_any_number(self) -> bool:
        """Whether its steps are about any number of players. A user's code must keep to plain arithmetic for that."""
        if self.players is not None or isinstance(self.subject, Loss):
            return False
        try:
            with one_thread_in_z3():
                self._with_any_others()
        except PluginError:
            return False
        return True

    def steps(self, seconds: float) -> Iterator[ProofStep]:
        """For the named members by themselves, and with any others; or for each number of players."""
        if isinstance(self.subject, str):
            weighting = WEIGHTINGS[self.subject]
            yield from cost_steps() if weighting.is_average else rest_steps(weighting)
        if self.covers_any_number:
            cases = {
                "the named members alone": self._with_so_many(self.members),
                "with any others": self._with_any_others(),
            }
        else:
            counts = range(self.members, self.most_players + 1)
            cases = {f"a coalition of {count}": self._with_so_many(count) for count in counts}
        steps = []
        for name, (translation, premise, claims) in cases.items():
            if premise.needs:
                yield ProofStep(f"{name}, the premise has a value", translation.facts, premise.needs)
            conclusions = [condition for claim in claims for condition in (*claim.needs, claim.value)]
            steps.append(ProofStep(name, [*translation.facts, premise.value], conclusions))
        # A premise may rule out some of the cases, but not all.
        possible = [step for step in steps if not solve(step.premises, seconds).is_impossible]
        yield from possible or steps

    def _with_so_many(self, players: int) -> Posed:
        return self.posed(self.coalition(variable("r"), sizes_in_symbols(players)))

    def _with_any_others(self) -> Posed:
        r, sizes = variable("r"), sizes_in_symbols(self.members)
        if isinstance(self.subject, str):
            weighting = WEIGHTINGS[self.subject]
            rest, facts = any_rest(weighting, r)
            posed = self.posed(SymbolicCoalition(weighting, r, sizes, rest))
        else:
            assert isinstance(self.subject, OwnMethod)
            sums = PowerSums()
            posed = self.posed(OwnCoalition(self.subject, r, sizes, tuple(range(self.members)), rest=sums))
            facts = sums.facts()
        posed.translation.facts.append(posed.translation(Term("and", *facts)).value)
        return posed

    def posed(self, coalition: object) -> Posed:
        translation = Translation(cache(partial(term_of_quantity, coalition)))
        return Posed(translation, translation(self._premise), [translation(part) for part in self._claim.parts])

    def coalition(self, r: Term, sizes: Sequence[Term], copies: Term = ONE) -> object:
        """In the form that the steps use. The first players are the named members; the others come in copies."""
        named, others = sizes[: self.members], sizes[self.members :]
        if isinstance(self.subject, str):
            weighting = WEIGHTINGS[self.subject]
            rest = Rest(*(copies * total for total in rest_of(weighting, others, r))) if others else None
            return SymbolicCoalition(weighting, r, named, rest)
        assert isinstance(self.subject, OwnMethod | Loss)
        places = tuple(range(self.members))
        if others and self.covers_any_number:
            return OwnCoalition(self.subject, r, named, places, rest=lambda k: copies * sum(n**k for n in others))
        everyone = [*named, *list(others) * int(copies.number)]
        return OwnCoalition(self.subject, r, everyone, places, tuple(range(self.members, len(everyone))))

    @one_thread_in_z3()
    def verdict(self, case: PlayedGame) -> Truth:
        """In fractions, with the game's own errors. Where the game has rounded them, that refutes nothing."""
        try:
            verdict = self._verdict(case.quantity)
            if verdict == Truth.FAILS and not isinstance(self.subject, str) and self.is_followed_in(case):
                return self._verdict(self._formulas(case))
        except Undefined:
            return Truth.UNDEFINED
        return verdict

    def _verdict(self, quantities: Callable[[Quantity], object]) -> Truth:
        if not value_of(self._premise, quantities):
            return Truth.SILENT
        return Truth.HOLDS if value_of(self._claim, quantities) else Truth.FAILS

    @one_thread_in_z3()
    def why_undefined(self, case: PlayedGame) -> str:
        for name, statement in (("premise", self._premise), ("claim", self._claim)):
            try:
                value_of(statement, case.quantity)
            except Undefined as why:
                return f"the {name} {why}"
        return "the theorem divides by 0 or takes a root of a negative number"

    def is_followed_in(self, case: PlayedGame) -> bool:
        """Whether the formulas that z3 is given yield this game's own numbers, of those that `verdict` asked for."""
        formulas = self._formulas(case)
        try:
            pairs = [(formulas(quantity), value) for quantity, value in case.asked.items()]
        except Undefined:
            return False
        return all(value - abs(value) * _ROUNDING <= ours <= value + abs(value) * _ROUNDING for ours, value in pairs)

    def _formulas(self, case: PlayedGame) -> Callable[[Quantity], Any]:
        coalition = self.coalition(term_of(case.r), [term_of(n) for n in case.sizes])
        return lambda quantity: value_of(term_of_quantity(coalition, quantity))

    def holds_in(self, game: Game) -> bool | Refutation | None:
        """Whether it is true of the grand coalition, whoever the named members are. None if the premise never holds."""
        was_tried = False
        if len(game.sizes) > (self.players or math.inf):
            return None
        for named in sorted(set(itertools.permutations(game.sizes, self.members))):
            others = list(game.sizes)
            for n in named:
                others.remove(n)
            verdict = self.verdict(PlayedGame(self.subject, (*named, *others), Fraction(game.exact_r)))
            if verdict == Truth.FAILS:
                return Refutation(f"with everyone together, the inequality is false for c.n = {list(named)}")
            was_tried |= verdict == Truth.HOLDS
        return True if was_tried else None


def sizes_in_symbols(players: int) -> list[Term]:
    return [variable(f"n{k}") for k in range(players)]
