"""One strategic game's answers: how they are found, and laid out as a row."""

import json
import math
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from sim.game.concepts.answers import NO_RATIO, UNDECIDED, Price
from sim.game.concepts.dynamics import DEFAULT_STEPS, Ending, run_dynamics
from sim.game.errors.interface import Repeats
from sim.game.strategy.solver import StrategySolver, Switch
from sim.game.strategy.space import Choice
from sim.studies.game.terms import StabilityStatus, price_columns, shortened
from sim.studies.shared.keys import Keys
from sim.support.labels import Word

_MOST_LISTED = 200
_MOST_CURVES = 8
_MOST_DIGITS = 40


class Asked(Word):
    # With the optimum and the prices.
    EQUILIBRIA = "equilibria"
    GIVEN = "given"
    DYNAMICS = "dynamics"


class Costed(NamedTuple):
    """Everyone's actions, and the mean of their losses."""

    actions: list[float]
    cost: float

    @property
    def label(self) -> str:
        return json.dumps(self.actions)

    @property
    def mean_action(self) -> float:
        return sum(self.actions) / len(self.actions)


class CurvePoint(NamedTuple):
    """A player's loss if it alone took this action."""

    player: int
    action: float
    loss: float
    se: float
    is_current: bool


@dataclass(frozen=True)
class SearchAnswer:
    """Counts are of every ordering. A measured game may leave choices `undecided`, and `rivals` of the optimum.

    `worst` and `best` are None if there is no equilibrium, or it is undecided which they are.
    """

    shown: int
    undecided: int
    optimal: Costed
    rivals: int
    worst: Costed | None
    best: Costed | None
    anarchy: Price | None
    stability: Price | None
    # The first few, with one for all that differ only in the order of interchangeable players.
    listed: list[Costed]

    @property
    def reason(self) -> str:
        """Why there is no price, though there is an equilibrium."""
        return NO_RATIO if self.optimal.cost < 0 and self.shown else ""


@dataclass(frozen=True)
class GivenAnswer:
    """`switches` has the best response of each player who would change."""

    choice: Costed
    status: StabilityStatus
    switches: list[Switch]


class PathAnswer(NamedTuple):
    outcome: Ending
    moves: int
    end: list[float]


@dataclass(frozen=True)
class StrategyAnswer:
    """A part that was not asked for is None. The `curves` hold the other players at the actions `held`."""

    search: SearchAnswer | None = None
    given: GivenAnswer | None = None
    dynamics: PathAnswer | None = None
    held: list[float] = field(default_factory=list)
    curves: list[CurvePoint] = field(default_factory=list)
    repeats: Repeats | None = None

    @property
    def is_undecided(self) -> bool:
        if self.search and (self.search.undecided or self.search.rivals):
            return True
        return self.given is not None and self.given.status is StabilityStatus.UNDECIDED

    def columns(self) -> Keys:
        row = _search_columns(self.search, is_measured=self.repeats is not None)
        given = self.given
        row |= _costed_columns("given", given.choice if given else None)
        row["given_status"] = given.status.value if given else ""
        row["given_deviation"] = str(given.switches[0]) if given and given.switches else ""
        if dynamics := self.dynamics:
            row["dynamics"] = dynamics.outcome.value
            row["dynamics_moves"] = dynamics.moves
            row["dynamics_end"] = json.dumps(dynamics.end)
        return row | self.repeats._asdict() if self.repeats else row


def answer(solver: StrategySolver, asked: frozenset[Asked], given: Choice | None) -> StrategyAnswer:
    search = _search(solver) if Asked.EQUILIBRIA in asked else None
    examined = path = None
    if given is not None:
        solver.losses.prefetch(solver.neighbours(given))
        examined = _given(solver, given) if Asked.GIVEN in asked else None
        path = _path(solver, given) if Asked.DYNAMICS in asked else None
    held = solver.cheapest[0] if given is None else given
    curves = _curves(solver, held)
    return StrategyAnswer(search, examined, path, _numbers(solver.actions_at(held)), curves, solver.losses.repeats)


def _path(solver: StrategySolver, start: Choice) -> PathAnswer:
    dynamics = run_dynamics(solver.actions_at(start), solver.deviation, DEFAULT_STEPS)
    return PathAnswer(dynamics.outcome, len(dynamics.moves), _numbers(dynamics.path[-1]))


def _numbers(actions: Sequence[Hashable]) -> list[Any]:
    """A study's actions are all numbers."""
    return list(actions)


def _costed(solver: StrategySolver, choice: Choice) -> Costed:
    return Costed(_numbers(solver.actions_at(choice)), solver.cost(choice))


def _search(solver: StrategySolver) -> SearchAnswer:
    shown, undecided = (solver.choices[rows] for rows in solver.equilibria)
    worst, best = (end if isinstance(end, tuple) else None for end in map(solver.extreme, (-1, 1)))
    optimal, *rivals = solver.cheapest
    return SearchAnswer(
        solver.space.count_orderings(shown),
        solver.space.count_orderings(undecided),
        _costed(solver, optimal),
        len(rivals),
        _costed(solver, worst) if worst else None,
        _costed(solver, best) if best else None,
        shortened(solver.price(worst), _MOST_DIGITS) if worst else None,
        shortened(solver.price(best), _MOST_DIGITS) if best else None,
        [_costed(solver, choice) for choice in shown[:_MOST_LISTED].tolist()],
    )


def _given(solver: StrategySolver, given: Choice) -> GivenAnswer:
    responses = [solver.best_response(given, player) for player in range(len(given))]
    switches = [response for response in responses if isinstance(response, Switch)]
    status = StabilityStatus.STABLE
    if switches:
        status = StabilityStatus.UNSTABLE
    elif UNDECIDED in responses:
        status = StabilityStatus.UNDECIDED
    return GivenAnswer(_costed(solver, given), status, switches)


def _curves(solver: StrategySolver, held: Choice) -> list[CurvePoint]:
    """Interchangeable players who hold the same action have the same curve, so the first stands for them."""
    firsts: dict[tuple[int, int], int] = {}
    for group in solver.space.groups:
        for player in group:
            firsts.setdefault((group[0], held[player]), player)
    points = []
    for player in sorted(firsts.values())[:_MOST_CURVES]:
        losses, errors = solver.line(held, player)
        for place, action in enumerate(_numbers(solver.actions[player])):
            points.append(CurvePoint(player, action, float(losses[place]), float(errors[place]), place == held[player]))
    return points


def _costed_columns(name: str, costed: Costed | None) -> Keys:
    return {name: costed.label if costed else "", f"{name}_cost": costed.cost if costed else math.nan}


def _search_columns(search: SearchAnswer | None, is_measured: bool) -> Keys:
    row: Keys = {"equilibria": search.shown if search and not search.undecided else None}
    row |= _costed_columns("best_equilibrium", search.best if search else None)
    row |= _costed_columns("worst_equilibrium", search.worst if search else None)
    row |= _costed_columns("optimal", search.optimal if search else None)
    row |= {"price_of_anarchy": math.nan, "price_of_stability": math.nan}
    if search is None:
        return row
    for name, price in (("price_of_anarchy", search.anarchy), ("price_of_stability", search.stability)):
        if price is not None:
            row |= price_columns(name, price)
    if search.reason:
        row["price_reason"] = search.reason
    if is_measured:
        row |= {"shown_equilibria": search.shown, "undecided_count": search.undecided, "optimal_rivals": search.rivals}
    return row
