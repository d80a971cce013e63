"""A user's inequality about a coalition: proved for any number of players, or refuted by a game."""

from __future__ import annotations

import itertools
import math
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import TYPE_CHECKING

from sim.claims.outcome import Refutation
from sim.claims.proving.guard import conditions
from sim.claims.proving.prover import TIMEOUT_SECONDS, ProofStatus, ProofStep, check, one_thread_in_z3, reals, solve, z3
from sim.claims.proving.symbols import Rest, SymbolicCoalition, any_rest, rest_of, rest_steps, sums_steps
from sim.game.game import Game
from sim.model.weights import Weighting
from sim.support.checks import InputError, choice, real, shown, whole
from sim.support.labels import Word
from sim.theory.weights import CLOSED_FORM, WEIGHTINGS

if TYPE_CHECKING:
    from z3 import ArithRef, BoolRef, ModelRef

Statement = Callable[[SymbolicCoalition], object]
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
    method: str = "uniform"

    def __post_init__(self) -> None:
        whole("members", self.members, 1, _MOST_NAMED)
        choice("method", self.method, CLOSED_FORM)

    @property
    def weighting(self) -> Weighting:
        return WEIGHTINGS[self.method]

    def __call__(self) -> Iterator[ProofStep]:
        return self.steps(TIMEOUT_SECONDS)

    def steps(self, seconds: float) -> Iterator[ProofStep]:
        """One step covers the named members by themselves, and one covers them with any others."""
        yield from sums_steps() if self.weighting.is_average else rest_steps(self.weighting)
        (r,) = reals("r")
        sizes = [z3().Real(f"n{k}") for k in range(self.members)]
        positive = [r > 0, *(n > 0 for n in sizes)]
        rest, of_the_rest = any_rest(self.weighting, r)
        steps = [
            self.step("the named members alone", SymbolicCoalition(self.weighting, r, sizes), positive),
            self.step("with any others", SymbolicCoalition(self.weighting, r, sizes, rest), positive + of_the_rest),
        ]
        # A premise may rule out one of the two cases, but not both.
        possible = [step for step in steps if not solve(step.premises, seconds).is_impossible]
        yield from possible or steps

    def step(self, name: str, coalition: SymbolicCoalition, facts: list[BoolRef]) -> ProofStep:
        premises = [] if self.premise is None else conditions("premise", self.premise, coalition)
        return ProofStep(name, facts + premises, conditions("claim", self.claim, coalition))

    @one_thread_in_z3()
    def holds_in(self, game: Game) -> bool | Refutation | None:
        """Whether it is true of the grand coalition, whoever the named members are. None if the premise never holds."""
        was_tried = False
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
        rest = None
        if others:
            rest = Rest(*map(_constant, rest_of(self.weighting, [Fraction(n) for n in others], r)))
        return self.step("", SymbolicCoalition(self.weighting, _constant(r), list(map(_constant, named)), rest), [])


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
    method: str = "uniform",
    timeout: float = TIMEOUT_SECONDS,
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
    method : "uniform", "coarse", "fine" or "local"
    timeout : float
        The seconds that z3 has for each question. Running out gives "unknown".

    Returns
    -------
    Proved
        With `.status`, and for a counterexample `.game`.

    Examples
    --------
    >>> prove(lambda c: c.error(0) <= c.alone(0), lambda c: 2 * c.n[0] <= c.r).status
    'proved'
    """
    inequality = Inequality(claim, premise, members, method)
    seconds = real("timeout", timeout, 1e-3, 1e6)
    checked = check(inequality.steps(seconds), seconds)
    if checked.status == ProofStatus.VACUOUS:
        raise InputError("no coalition meets the premise, so it would prove anything")
    if checked.status == ProofStatus.PROVED:
        reason = f"z3 checked {checked.steps} steps, for any number of players and any real sizes"
        return Proved(Decision.PROVED, None, reason)
    game = counterexample(inequality, seconds)
    if game is not None:
        return Proved(Decision.REFUTED, game, f"it fails for sizes {shown(list(game.sizes))} at r = {game.exact_r}")
    if checked.status == ProofStatus.UNKNOWN:
        reason = f"z3 could not decide the step '{checked.step}' in {seconds:g} s"
    else:
        reason = f"the step '{checked.step}' fails for some real sums, but no game of whole sizes was found"
    return Proved(Decision.UNKNOWN, None, reason)


@one_thread_in_z3()
def counterexample(inequality: Inequality, seconds: float = TIMEOUT_SECONDS) -> Game | None:
    """Beside the named members it has no others, one, two, or else any number of one size."""
    seconds = min(seconds, _SECONDS_FOR_A_COUNTEREXAMPLE)
    for others, most_copies in ((0, 1), (1, 1), (2, 1), (1, _MOST_COPIES)):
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
    copies = unknown("copies")
    facts = [r > 0, *(n >= 1 for n in sizes), copies == 1 if most_copies == 1 else copies >= 1, copies <= _MOST_COPIES]
    model = solve(_broken(inequality, r, sizes, copies, facts), seconds, "ALL" if whole_sizes else "QF_NRA").model
    if model is None:
        return None
    real_sizes = [_value(model, n) for n in sizes]
    scale = math.lcm(*(n.denominator for n in real_sizes))
    scaled_sizes = [int(n * scale) for n in real_sizes]
    return _game_if_broken(inequality, _value(model, r) * scale, scaled_sizes, math.ceil(_value(model, copies)))


def _game_if_broken(inequality: Inequality, r: Fraction, sizes: list[int], copies: int) -> Game | None:
    """Rounding and scaling may have mended the inequality, so it is evaluated again on these very numbers."""
    broken = _broken(inequality, _constant(r), list(map(_constant, sizes)), _constant(copies), [])
    is_playable = max(sizes) <= 10**12 and 1e-50 < r < 1e50
    if not (_is_true(broken) and is_playable):
        return None
    return Game(sizes[: inequality.members] + sizes[inequality.members :] * copies, r, method=inequality.method)


def _broken(
    inequality: Inequality, r: ArithRef, sizes: list[ArithRef], copies: ArithRef, facts: list[BoolRef]
) -> list[BoolRef]:
    """The conditions under which the premise holds and the claim does not."""
    named = sizes[: inequality.members]
    others = sizes[inequality.members :]
    rest = None
    if others:
        rest = Rest(*(copies * total for total in rest_of(inequality.weighting, others, r)))
    step = inequality.step("", SymbolicCoalition(inequality.weighting, r, named, rest), facts)
    return [*step.premises, z3().Not(z3().And(*step.conclusions))]


def _value(model: ModelRef, symbol: ArithRef) -> Fraction:
    """A symbol's value, to 8 decimals if it is irrational."""
    value = model.eval(symbol, model_completion=True)
    if z3().is_algebraic_value(value):
        value = value.approx(8)
    return Fraction(value.as_fraction())
