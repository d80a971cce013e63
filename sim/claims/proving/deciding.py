"""Decide an inequality. It is proved only if z3 checks every step, and real games then bear it out."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from fractions import Fraction
from typing import TYPE_CHECKING

from sim.claims.proving.inequality import Inequality, Posed, Statement, sizes_in_symbols
from sim.claims.proving.played import PlayedGame, Truth
from sim.claims.proving.prover import TIMEOUT_SECONDS, ProofStatus, check, one_thread_in_z3, solve, z3
from sim.claims.proving.terms import term_of, variable
from sim.game.errors.function import LossSpec
from sim.game.game import Game
from sim.learning.methods.catalogue import MethodSpec
from sim.support.checks import InputError, real
from sim.support.labels import Word

if TYPE_CHECKING:
    from z3 import ArithRef, BoolRef, ModelRef
_MOST_COPIES = 10_000
_MOST_SECONDS = 3
_MORE_PLAYERS_TRIED = 4
_SIZES = ((1,), (2,), (1, 2, 3), (3, 1, 2), (2, 9, 4, 1), (20, 3, 7, 50))
_RATIOS = (Fraction(1, 3), Fraction(2), Fraction(9), Fraction(100))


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
    players : int or None
        If proved only for coalitions of up to so many players, that number.
    """

    status: Decision
    game: Game | None = None
    reason: str = ""
    players: int | None = None
    # Whether something was found wrong with the statement. If not, an unknown one merely outran the prover.
    is_flawed: bool = field(default=False, repr=False)


class NoGameMeetsThePremise(InputError):
    def __init__(self) -> None:
        super().__init__("no coalition meets the premise in any game that was found, so it would prove anything")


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
        `c.without(i)` is the coalition less that member, in which the others keep their numbers; under uniform
        federation `c.cost` is Σ n·error. They are z3's symbols, so write `z3.Or` and `z3.If` for `or` and `if`;
        asking Python for a symbol's truth is an error. A float must be a short decimal or a simple fraction, such as
        1/3: write `z3.Sqrt(2)` for `math.sqrt(2)`. Only real arithmetic is accepted, and that no divisor is 0 and
        each root exists is part of what must be proved.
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
    return decide(inequality, real("timeout", timeout, 1e-3, 1e6))


@one_thread_in_z3()
def decide(inequality: Inequality, seconds: float = TIMEOUT_SECONDS) -> Proved:
    checked = check(inequality.steps(seconds), seconds)
    if checked.status == ProofStatus.VACUOUS:
        raise NoGameMeetsThePremise
    played = [(case, inequality.verdict(case)) for case in _small_games(inequality)]
    is_general = inequality.covers_any_number or inequality.players is not None
    is_checked = checked.status == ProofStatus.PROVED

    def game_that(wanted: Truth, is_ruled_out: bool = False) -> PlayedGame | None:
        small = next((case for case, verdict in played if verdict == wanted), None)
        return small or (None if is_ruled_out else _find(inequality, wanted, seconds))

    if case := game_that(Truth.FAILS, is_checked and is_general):
        return Proved(Decision.REFUTED, case.game, f"it fails for {case}", is_flawed=True)
    if case := game_that(Truth.UNDEFINED, is_checked):
        return _unknown(f"for {case}, {inequality.why_undefined(case)}", is_flawed=True)
    if checked.status == ProofStatus.UNKNOWN:
        return _unknown(f"z3 ran out of time on the step '{checked.step}', after {seconds:g} s")
    if not is_checked:
        reason = f"the step '{checked.step}' fails for some real sums, but no game of whole sizes was found"
        return _unknown(reason, is_flawed=True)
    if case := next((case for case, _ in played if not inequality.is_followed_in(case)), None):
        return _unknown(f"the errors that z3 was given are not those of the game of {case}")
    if not game_that(Truth.HOLDS):
        raise NoGameMeetsThePremise
    if not is_general:
        how_many = f"up to {inequality.most_players} players"
        return _unknown(
            f"z3 checked it for {how_many} only, as this code cannot be followed for any number. See `players`"
        )
    how_many = "any number of players" if inequality.players is None else f"up to {inequality.players} players"
    reason = f"z3 checked all {checked.steps} steps, for {how_many} and any real sizes"
    return Proved(Decision.PROVED, None, reason, inequality.players)


def _unknown(reason: str, is_flawed: bool = False) -> Proved:
    return Proved(Decision.UNKNOWN, None, reason, is_flawed=is_flawed)


def _small_games(inequality: Inequality) -> Iterator[PlayedGame]:
    """Equal and unequal sizes, on both sides of r, with each number of players from the fewest."""
    most = inequality.players or inequality.members + _MORE_PLAYERS_TRIED
    for players in range(inequality.members, most + 1):
        each = dict.fromkeys(tuple(itertools.islice(itertools.cycle(sizes), players)) for sizes in _SIZES)
        for sizes, r in itertools.product(each, _RATIOS):
            yield PlayedGame(inequality.subject, sizes, r)


def _find(inequality: Inequality, wanted: Truth, seconds: float) -> PlayedGame | None:
    """A game with this verdict. Beside the named members it has no others, one, two, or else many of one size."""
    if inequality.players is not None:
        shapes = [(others, 1) for others in range(inequality.players - inequality.members + 1)]
    elif inequality.covers_any_number:
        shapes = [(0, 1), (1, 1), (2, 1), (1, _MOST_COPIES)]
    else:
        shapes = [(0, 1), (1, 1), (2, 1), (1, 4), (1, 12)]
    for others, most_copies in shapes:
        for case in _of_shape(inequality, wanted, others, most_copies, min(seconds, _MOST_SECONDS)):
            # Rounding and scaling may have changed the verdict, so the game itself is asked.
            if case is not None and inequality.verdict(case) == wanted:
                return case
    return None


def _of_shape(
    inequality: Inequality, wanted: Truth, others: int, most_copies: int, seconds: float
) -> Iterator[PlayedGame | None]:
    """With so many other sizes, each in as many copies. Real sizes are quicker to find than whole ones."""
    r, sizes = variable("r"), sizes_in_symbols(inequality.members + others)
    copies = variable("copies") if most_copies == _MOST_COPIES else term_of(most_copies)
    posed = inequality.posed(inequality.coalition(r, sizes, copies))
    ratio, count, *unknowns = (posed.translation(term).value for term in (r, copies, *sizes))
    counted = [count, *unknowns]
    conditions = [*posed.translation.facts, _gives(wanted, posed), count <= _MOST_COPIES, *(n >= 1 for n in counted)]
    are_whole = [n == z3().ToReal(z3().Int(f"whole{k}")) for k, n in enumerate(counted)]
    for more, logic in (([], "QF_NRA"), (are_whole, "ALL")):
        model, is_impossible = solve(conditions + more, seconds, logic)
        if is_impossible:
            return
        if model is not None:
            yield _scaled_to_whole_sizes(inequality, model, ratio, unknowns, count)


def _scaled_to_whole_sizes(
    inequality: Inequality, model: ModelRef, ratio: ArithRef, unknowns: list[ArithRef], count: ArithRef
) -> PlayedGame | None:
    real_sizes = [_value(model, n) for n in unknowns]
    scale = math.lcm(*(n.denominator for n in real_sizes))
    scaled = [int(n * scale) for n in real_sizes]
    scaled_r = _value(model, ratio) * scale
    if max(scaled) > 10**12 or not 1e-50 < scaled_r < 1e50:
        return None
    everyone = scaled[: inequality.members] + scaled[inequality.members :] * math.ceil(_value(model, count))
    return PlayedGame(inequality.subject, everyone, scaled_r)


def _gives(verdict: Truth, posed: Posed) -> BoolRef:
    premise_exists = z3().And(*posed.premise.needs)
    applies = z3().And(premise_exists, posed.premise.value)
    claim_exists = z3().And(*(need for claim in posed.claims for need in claim.needs))
    is_true = z3().And(*(claim.value for claim in posed.claims))
    if verdict == Truth.UNDEFINED:
        return z3().Or(z3().Not(premise_exists), z3().And(applies, z3().Not(claim_exists)))
    return z3().And(applies, claim_exists, is_true if verdict == Truth.HOLDS else z3().Not(is_true))


def _value(model: ModelRef, symbol: ArithRef) -> Fraction:
    """A symbol's value, to 8 decimals if it is irrational."""
    value = model.eval(symbol, model_completion=True)
    if z3().is_algebraic_value(value):
        value = value.approx(8)
    return Fraction(value.as_fraction())
