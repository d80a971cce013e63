"""A user's inequality about a coalition: proved for any number of players, or refuted by a game."""

from __future__ import annotations

import itertools
import math
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property
from typing import TYPE_CHECKING, Any

from sim.claims.outcome import Refutation
from sim.claims.proving.columns import PowerSums
from sim.claims.proving.guard import conditions
from sim.claims.proving.own import OwnCoalition
from sim.claims.proving.prover import TIMEOUT_SECONDS, ProofStatus, ProofStep, check, one_thread_in_z3, reals, solve, z3
from sim.claims.proving.symbols import Rest, SymbolicCoalition, any_rest, rest_of, rest_steps, sums_steps
from sim.claims.subjects import Subject, subject_of
from sim.game.errors.function import Loss, LossSpec
from sim.game.game import Game, game_of
from sim.learning.methods.catalogue import MethodSpec
from sim.learning.methods.own import OwnMethod
from sim.support.checks import InputError, choice, real, shown, whole
from sim.support.labels import Word
from sim.support.plugins import PluginError
from sim.theory.weights import CLOSED_FORM, WEIGHTINGS

if TYPE_CHECKING:
    from z3 import ArithRef, BoolRef, ModelRef

Statement = Callable[[Any], object]
_USUALLY_LISTED = 3
_MOST_LISTED = 8
_MOST_NAMED = 4
_MOST_COPIES = 10_000
_SECONDS_FOR_A_COUNTEREXAMPLE = 3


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

    def __call__(self) -> Iterator[ProofStep]:
        return self.steps(TIMEOUT_SECONDS)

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
        """One step covers the named members by themselves, and one covers them with any others; or one each number."""
        if isinstance(self.subject, str):
            weighting = WEIGHTINGS[self.subject]
            yield from sums_steps() if weighting.is_average else rest_steps(weighting)
        if self.covers_any_number:
            steps = [self._with_so_many("the named members alone", self.members), self._with_any_others()]
        else:
            counts = range(self.members, self.most_players + 1)
            steps = [self._with_so_many(f"a coalition of {count}", count) for count in counts]
        # A premise may rule out some of the cases, but not all.
        possible = [step for step in steps if not solve(step.premises, seconds).is_impossible]
        yield from possible or steps

    def _with_so_many(self, name: str, players: int) -> ProofStep:
        r, *sizes = reals(" ".join(["r", *(f"n{k}" for k in range(players))]))
        return self.step(name, self.coalition(r, sizes), [r > 0, *(n > 0 for n in sizes)])

    def _with_any_others(self) -> ProofStep:
        name = "with any others"
        r, *sizes = reals(" ".join(["r", *(f"n{k}" for k in range(self.members))]))
        positive = [r > 0, *(n > 0 for n in sizes)]
        if isinstance(self.subject, str):
            weighting = WEIGHTINGS[self.subject]
            rest, of_the_rest = any_rest(weighting, r)
            return self.step(name, SymbolicCoalition(weighting, r, sizes, rest), positive + of_the_rest)
        assert isinstance(self.subject, OwnMethod)
        sums = PowerSums()
        step = self.step(name, OwnCoalition(self.subject, r, sizes, tuple(range(self.members)), rest=sums), positive)
        return step._replace(premises=[*step.premises, *sums.facts()])

    def coalition(self, r: ArithRef, sizes: list[ArithRef], copies: ArithRef | int = 1) -> object:
        """The first of these players are the named members. The others come in so many copies."""
        named, others = sizes[: self.members], sizes[self.members :]
        if isinstance(self.subject, str):
            weighting = WEIGHTINGS[self.subject]
            rest = Rest(*(copies * total for total in rest_of(weighting, others, r))) if others else None
            return SymbolicCoalition(weighting, r, named, rest)
        assert isinstance(self.subject, OwnMethod | Loss)
        everyone = named + others * copies
        players = tuple(range(len(everyone)))
        return OwnCoalition(self.subject, r, everyone, players[: self.members], players[self.members :])

    def step(self, name: str, coalition: object, facts: list[BoolRef]) -> ProofStep:
        premises = [] if self.premise is None else conditions("premise", self.premise, coalition)
        return ProofStep(name, facts + premises, conditions("claim", self.claim, coalition))

    @one_thread_in_z3()
    def holds_in(self, game: Game) -> bool | Refutation | None:
        """Whether it is true of the grand coalition, whoever the named members are. None if the premise never holds."""
        was_tried = False
        if len(game.sizes) > (self.players or math.inf):
            return None
        for named in sorted(set(itertools.permutations(game.sizes, self.members))):
            others = list((Counter(game.sizes) - Counter(named)).elements())
            step = self._on_numbers(Fraction(game.exact_r), named, others)
            if not _is_true(step.premises):
                continue
            if _is_true([z3().Not(z3().And(*step.conclusions))]):
                return Refutation(f"with everyone together, the inequality is false for c.n = {list(named)}")
            was_tried = True
        return True if was_tried else None

    def _on_numbers(self, r: Fraction, named: Sequence[int], others: Sequence[int]) -> ProofStep:
        if not isinstance(self.subject, str):
            return self.step("", self.coalition(_constant(r), list(map(_constant, [*named, *others]))), [])
        # The others' sums are quicker to take in fractions.
        weighting = WEIGHTINGS[self.subject]
        rest = Rest(*map(_constant, rest_of(weighting, [Fraction(n) for n in others], r))) if others else None
        return self.step("", SymbolicCoalition(weighting, _constant(r), list(map(_constant, named)), rest), [])


def _constant(number: Fraction | int) -> ArithRef:
    return z3().RealVal(str(number))


def _is_true(comparisons: Sequence[BoolRef]) -> bool:
    """For comparisons of numbers. One that divides by 0 is not true, and nor is its opposite."""
    return bool(z3().is_true(z3().simplify(z3().And(*comparisons))))


class Decision(Word):
    PROVED = "proved"
    REFUTED = "refuted"
    UNKNOWN = "unknown"


@dataclass(frozen=True)
class Proved:
    """What came of `prove`.

    Attributes
    ----------
    status : "proved", "refuted" or "unknown"
    game : Game or None
        If refuted, a game whose grand coalition breaks the claim. Its first players are the named members.
    reason : str
    """

    status: Decision
    game: Game | None = None
    reason: str = ""


@one_thread_in_z3()
def prove(
    claim: Statement,
    premise: Statement | None = None,
    *,
    members: int = 1,
    method: MethodSpec = "uniform",
    timeout: float = TIMEOUT_SECONDS,
    loss: LossSpec | None = None,
    players: int | None = None,
) -> Proved:
    """Try to prove an inequality for every coalition of the mean task: any players, sizes and r, with σ² = 1.

    Parameters
    ----------
    claim, premise : function of a coalition `c`
        Each returns a comparison, or a list of them that must all hold. `c.n[i]`, `c.error(i)` and `c.alone(i)`
        are a named member's size, error and error alone; `c.r`, `c.total` and `c.squares` are r, Σn and Σn²;
        `c.without(i)` is the coalition less that member; under uniform federation `c.cost` is Σ n·error. They
        are z3's symbols, so write `z3.Or` and `z3.If` for `or` and `if`; asking Python for a symbol's truth is an
        error. A float is taken as the simple fraction that rounds to it, such as 1/3.
    members : int
        How many members are named, from 1 to 4. There may be any number of others, or none.
    method : "uniform", "coarse", "fine", "local", or your own with a `theory`
        A theory of arithmetic and sums, which divides its arrays only by single terms, is proved for any number.
    timeout : float
        The seconds that z3 has for each question. Running out gives "unknown".
    loss : function, optional
        In place of a method: a loss as for `Game.from_function`. The coalition is a whole game, in which the named
        members come first.
    players : int, optional
        Limit the statement to coalitions of up to so many, at most 8. A loss, and any other theory, needs this to be
        "proved": without it, it is tried on up to 3 players and is at best "unknown".

    Returns
    -------
    Proved
        With `.status`, and for a counterexample `.game`.

    Examples
    --------
    >>> prove(lambda c: c.error(0) <= c.alone(0), lambda c: 2 * c.n[0] <= c.r).status
    'proved'
    """
    inequality = Inequality(claim, premise, members, method, loss=loss, players=players)
    seconds = real("timeout", timeout, 1e-3, 1e6)
    checked = check(inequality.steps(seconds), seconds)
    if checked.status == ProofStatus.VACUOUS:
        raise InputError("no coalition meets the premise, so it would prove anything")
    how_many = "any number of" if inequality.covers_any_number else f"up to {inequality.most_players}"
    if checked.status == ProofStatus.PROVED and (inequality.covers_any_number or players is not None):
        reason = f"z3 checked {checked.steps} steps, for {how_many} players and any real sizes"
        return Proved(Decision.PROVED, None, reason)
    game = counterexample(inequality, seconds)
    if game is not None:
        return Proved(Decision.REFUTED, game, f"it fails for sizes {shown(list(game.sizes))} at r = {game.exact_r}")
    if checked.status == ProofStatus.PROVED:
        reason = f"it holds for {how_many} players, and this code cannot be followed for any number. See `players`"
    elif checked.status == ProofStatus.UNKNOWN:
        reason = f"z3 could not decide the step '{checked.step}' in {seconds:g} s"
    else:
        reason = f"the step '{checked.step}' fails for some real sums, but no game of whole sizes was found"
    return Proved(Decision.UNKNOWN, None, reason)


@one_thread_in_z3()
def counterexample(inequality: Inequality, seconds: float = TIMEOUT_SECONDS) -> Game | None:
    """Beside the named members it has no others, one, two, or else any number of one size."""
    seconds = min(seconds, _SECONDS_FOR_A_COUNTEREXAMPLE)
    shapes = [(0, 1), (1, 1), (2, 1), (1, _MOST_COPIES)]
    if inequality.players is not None:
        shapes = [(others, 1) for others in range(inequality.players - inequality.members + 1)]
    elif not isinstance(inequality.subject, str):
        # A user's code needs a definite number of players.
        shapes[-1:] = [(1, 4), (1, 12)]
    for others, most_copies in shapes:
        for whole_sizes in (False, True):
            game = _counterexample_of_shape(inequality, others, most_copies, whole_sizes, seconds)
            if game is not None:
                return game
    return None


def _counterexample_of_shape(
    inequality: Inequality, others: int, most_copies: int, whole_sizes: bool, seconds: float
) -> Game | None:
    """With so many other sizes, each in as many copies. Real sizes are quicker to find, and are then scaled up."""

    def unknown(name: str) -> ArithRef:
        return z3().ToReal(z3().Int(name)) if whole_sizes else z3().Real(name)

    (r,) = reals("r")
    sizes = [unknown(f"n{k}") for k in range(inequality.members + others)]
    facts = [r > 0, *(n >= 1 for n in sizes)]
    copies: ArithRef | int = most_copies
    if most_copies == _MOST_COPIES:
        copies = unknown("copies")
        facts += [copies >= 1, copies <= _MOST_COPIES]
    model = solve(_broken(inequality, r, sizes, copies, facts), seconds, "ALL" if whole_sizes else "QF_NRA").model
    if model is None:
        return None
    real_sizes = [_value(model, n) for n in sizes]
    scale = math.lcm(*(n.denominator for n in real_sizes))
    scaled_sizes = [int(n * scale) for n in real_sizes]
    count = copies if isinstance(copies, int) else math.ceil(_value(model, copies))
    return _game_if_broken(inequality, _value(model, r) * scale, scaled_sizes, count)


def _game_if_broken(inequality: Inequality, r: Fraction, sizes: list[int], copies: int) -> Game | None:
    """Rounding and scaling may have mended the inequality, so it is evaluated again on these very numbers."""
    broken = _broken(inequality, _constant(r), list(map(_constant, sizes)), copies, [])
    is_playable = max(sizes) <= 10**12 and 1e-50 < r < 1e50
    if not (_is_true(broken) and is_playable):
        return None
    return game_of(inequality.subject, tuple(sizes[: inequality.members] + sizes[inequality.members :] * copies), r)


def _broken(
    inequality: Inequality, r: ArithRef, sizes: list[ArithRef], copies: ArithRef | int, facts: list[BoolRef]
) -> list[BoolRef]:
    """The conditions under which the premise holds and the claim does not."""
    step = inequality.step("", inequality.coalition(r, sizes, copies), facts)
    return [*step.premises, z3().Not(z3().And(*step.conclusions))]


def _value(model: ModelRef, symbol: ArithRef) -> Fraction:
    """A symbol's value, to 8 decimals if it is irrational."""
    value = model.eval(symbol, model_completion=True)
    if z3().is_algebraic_value(value):
        value = value.approx(8)
    return Fraction(value.as_fraction())
