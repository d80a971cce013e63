"""One strategic game's answers: how they are found, stored, and laid out as a row."""

import json
import math
from collections.abc import Hashable, Sequence
from dataclasses import asdict, dataclass, field, replace
from fractions import Fraction
from typing import Any, NamedTuple

from sim.game.concepts.answers import NO_RATIO, UNDECIDED
from sim.game.concepts.dynamics import DEFAULT_STEPS, Ending, run_dynamics
from sim.game.errors.interface import Repeats
from sim.game.strategy.solver import PricedChoice, StrategySolver, Switch
from sim.game.strategy.space import Choice
from sim.studies.game.terms import PriceAnswer, StabilityStatus
from sim.studies.shared.keys import Keys
from sim.studies.strategy.cases import Asked, Contest

_MOST_LISTED = 200
_MOST_CURVES = 8
_LONGEST_FRACTION = 10**40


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
    anarchy: PriceAnswer | None
    stability: PriceAnswer | None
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


def answer(contest: Contest, solver: StrategySolver) -> StrategyAnswer:
    given = contest.given
    found = StrategyAnswer()
    if Asked.EQUILIBRIA in contest.asked:
        found = replace(found, search=_search(solver))
    if given is not None:
        solver.losses.prefetch(solver.neighbours(given))
    if given is not None and Asked.GIVEN in contest.asked:
        found = replace(found, given=_given(solver, given))
    if given is not None and Asked.DYNAMICS in contest.asked:
        dynamics = run_dynamics(solver.actions_at(given), solver.deviation, DEFAULT_STEPS)
        found = replace(found, dynamics=PathAnswer(dynamics.outcome, len(dynamics.moves), _numbers(dynamics.path[-1])))
    held = solver.cheapest[0] if given is None else given
    return replace(found, held=_numbers(solver.actions_at(held)), curves=_curves(solver, held))


def _numbers(actions: Sequence[Hashable]) -> list[Any]:
    """A study's actions are all numbers."""
    return list(actions)


def _costed(solver: StrategySolver, choice: Choice) -> Costed:
    return Costed(_numbers(solver.actions_at(choice)), solver.cost(choice))


def _search(solver: StrategySolver) -> SearchAnswer:
    shown, undecided = (solver.choices[rows] for rows in solver.equilibria)
    worst, best = (end if isinstance(end, PricedChoice) else None for end in map(solver.extreme, (-1, 1)))
    optimal, *rivals = solver.cheapest
    return SearchAnswer(
        solver.space.count_orderings(shown),
        solver.space.count_orderings(undecided),
        _costed(solver, optimal),
        len(rivals),
        _costed(solver, worst.choice) if worst else None,
        _costed(solver, best.choice) if best else None,
        _price(worst),
        _price(best),
        [_costed(solver, choice) for choice in shown[:_MOST_LISTED].tolist()],
    )


def _price(priced: PricedChoice | None) -> PriceAnswer | None:
    if priced is None or priced.ratio is None:
        return None
    value, se = priced.ratio
    is_short = isinstance(value, Fraction) and value.denominator < _LONGEST_FRACTION
    return PriceAnswer(float(value), se, Fraction(value) if is_short else None)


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


def row_of(found: StrategyAnswer) -> Keys:
    row = _search_columns(found.search, is_measured=found.repeats is not None)
    given = found.given
    row |= _costed_columns("given", given.choice if given else None)
    row["given_status"] = given.status.value if given else ""
    row["given_deviation"] = str(given.switches[0]) if given and given.switches else ""
    if dynamics := found.dynamics:
        row["dynamics"] = dynamics.outcome.value
        row["dynamics_moves"] = dynamics.moves
        row["dynamics_end"] = json.dumps(dynamics.end)
    return row | found.repeats._asdict() if found.repeats else row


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
            row |= price.columns(name)
    if search.reason:
        row["price_reason"] = search.reason
    if is_measured:
        row |= {"shown_equilibria": search.shown, "undecided_count": search.undecided, "optimal_rivals": search.rivals}
    return row


def to_json(found: StrategyAnswer, row: Keys) -> Keys:
    """`row` is kept too, so that an unfinished run can be read."""
    stored: Keys = json.loads(json.dumps(asdict(found), default=str))
    return stored | {"row": row}


def from_json(stored: Keys) -> StrategyAnswer:
    search, given, dynamics, repeats = (stored[name] for name in ("search", "given", "dynamics", "repeats"))
    if given:
        switches = [Switch(**switch) for switch in given["switches"]]
        given = GivenAnswer(Costed(*given["choice"]), StabilityStatus(given["status"]), switches)
    return StrategyAnswer(
        search and _stored_search(search),
        given,
        dynamics and PathAnswer(Ending(dynamics[0]), *dynamics[1:]),
        stored["held"],
        [CurvePoint(*point) for point in stored["curves"]],
        repeats and Repeats(*repeats),
    )


def _stored_search(stored: Keys) -> SearchAnswer:
    fields: Keys = dict(stored, listed=[Costed(*each) for each in stored["listed"]])
    for name in ("optimal", "worst", "best"):
        fields[name] = stored[name] and Costed(*stored[name])
    for name in ("anarchy", "stability"):
        if stored[name]:
            value, se, fraction = stored[name]
            fields[name] = PriceAnswer(value, se, fraction and Fraction(fraction))
    return SearchAnswer(**fields)
