"""Decide an inequality. It is proved only if z3 checks every step, and real games then bear it out."""

from __future__ import annotations

from dataclasses import dataclass, field

from sim.claims.proving.inequality import Inequality, Statement
from sim.claims.proving.played import Case, Verdict
from sim.claims.proving.prover import TIMEOUT_SECONDS, ProofStatus, check, one_thread_in_z3
from sim.claims.proving.witnesses import find, small_games
from sim.game.errors.function import LossSpec
from sim.game.game import Game
from sim.learning.methods.catalogue import MethodSpec
from sim.support.checks import InputError, real
from sim.support.labels import Word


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
    played = [(case, inequality.verdict(case)) for case in small_games(inequality)]
    is_general = inequality.covers_any_number or inequality.players is not None
    is_checked = checked.status == ProofStatus.PROVED

    def game_that(wanted: Verdict, is_ruled_out: bool = False) -> Case | None:
        small = next((case for case, verdict in played if verdict == wanted), None)
        return small or (None if is_ruled_out else find(inequality, wanted, seconds))

    if case := game_that(Verdict.FAILS, is_checked and is_general):
        return Proved(Decision.REFUTED, case.game, f"it fails for {case}", is_flawed=True)
    if case := game_that(Verdict.UNDEFINED, is_checked):
        return _unknown(f"for {case}, {inequality.why_undefined(case)}", is_flawed=True)
    if checked.status == ProofStatus.UNKNOWN:
        return _unknown(f"z3 ran out of time on the step '{checked.step}', after {seconds:g} s")
    if not is_checked:
        reason = f"the step '{checked.step}' fails for some real sums, but no game of whole sizes was found"
        return _unknown(reason, is_flawed=True)
    if case := next((case for case, _ in played if not inequality.is_followed_in(case)), None):
        return _unknown(f"the errors that z3 was given are not those of the game of {case}")
    if not game_that(Verdict.HOLDS):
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
