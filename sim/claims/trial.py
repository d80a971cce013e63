"""Try a "for all" claim on one game: in floats, and then in fractions if it fails."""

import math
import numbers
from collections.abc import Iterable, Mapping
from dataclasses import replace
from fractions import Fraction
from typing import Any, NamedTuple, TypeGuard, cast

import numpy as np

from sim.claims.claim import Claim
from sim.claims.games import Instance, Subject
from sim.claims.outcome import Bounded, Refutation
from sim.claims.proving.inequality import Inequality
from sim.game.concepts.answers import LimitError
from sim.game.concepts.costs import ratio_of
from sim.game.concepts.fairness import Fairness
from sim.game.game import Game, game_of
from sim.game.search.stable_shapes import DEFAULT_BUDGET
from sim.model.partition import Grouping
from sim.support import plugins
from sim.support.checks import InputError, is_list, shown
from sim.support.exactness import Exact, exactly, is_at_most
from sim.support.numeric import Vector
from sim.theory.errors import egalitarian_bound

# In a hurry, a crowded game gets this many steps of search, which is some hundredths of a second.
HURRIED_BUDGET = 10**6
_LONGEST_FRACTION_SHOWN = 40
_FEWEST_DIGITS = 7
_MOST_DIGITS = 17


class Trial(NamedTuple):
    """`fault` says what failed under `method`, and is None if nothing did. `bounds` has the closest of each name."""

    fault: str | None
    method: Subject
    bounds: dict[str, Bounded]


class _Verdict(NamedTuple):
    """What is wrong with one part of a check's result, if anything, and its value and bound if it has them."""

    fault: str | None
    bounded: Bounded | None = None


class GameByMethod:
    """One instance's game under each method. It is made once, so that several claims share what it has solved."""

    def __init__(self, instance: Instance, plain: bool = False, hurried: bool = False) -> None:
        self.instance = instance
        self._plain = plain
        self._budget = HURRIED_BUDGET if hurried and instance.is_crowded else DEFAULT_BUDGET
        self._games: dict[str | int, Game] = {}

    def under(self, subject: Subject) -> Game:
        key = subject if isinstance(subject, str) else id(subject)
        if key not in self._games:
            self._games[key] = game_of(subject, *self.instance, plain=self._plain, budget=self._budget)
        return self._games[key]


def attempt(claim: Claim, games: GameByMethod) -> Trial | None:
    """None if the game does not meet the premise, or is crowded and past a limit."""
    try:
        return _attempt(claim, games)
    except plugins.PluginError as error:
        if isinstance(error.__cause__, LimitError) and games.instance.is_crowded:
            return None
        raise


def confirm(claim: Claim, game: Instance) -> Trial | None:
    """The trial with every partition and every move listed in fractions."""
    return attempt(claim, GameByMethod(game, plain=True))


def refutes(trial: Trial | None) -> bool:
    return trial is not None and trial.fault is not None


def closeness(value: Fraction | float, bound: Fraction | float) -> float:
    """How far a value is past its bound, as a share of it."""
    return float(value - bound) / (abs(float(bound)) or 1)


def _attempt(claim: Claim, games: GameByMethod) -> Trial | None:
    trial = None
    for method in claim.subjects:
        verdicts = _verdicts_despite_rounding(claim, games.under(method))
        if not verdicts:
            continue
        trial = trial or Trial(None, method, {})
        for name, (fault, bounded) in verdicts.items():
            if bounded is not None:
                _keep_if_closest(name, bounded, trial.bounds)
            if fault is not None and trial.fault is None:
                trial = Trial(f"{name}: {fault}" if name else fault, method, trial.bounds)
    return trial


def _verdicts_despite_rounding(claim: Claim, game: Game) -> dict[str, _Verdict]:
    """What fails in floats is tried again in fractions, if the claim's code can take them."""
    verdicts = _verdicts(claim, game)
    if isinstance(claim.check, Inequality) or all(verdict.fault is None for verdict in verdicts.values()):
        return verdicts
    try:
        return _verdicts(claim, cast(Game, _ExactView(game)))
    except InputError:
        return verdicts


def _verdicts(claim: Claim, game: Game) -> dict[str, _Verdict]:
    """One for each part of the check's result. There is none if the claim says nothing about this game."""
    who = f"claim {claim.id}"
    if not all(_is_met(who, plugins.invoke(who, premise, game)) for premise in claim.premises):
        return {}
    result = plugins.invoke(who, claim.check_of_a_game, game)
    if result is None:
        return {}
    parts = result if isinstance(result, dict) else {"": result}
    return {str(name): _judge(who, part, str(name), game) for name, part in parts.items()}


def _is_met(who: str, returned: object) -> bool:
    """A list is met if each of its conditions is."""
    if isinstance(returned, Mapping):
        raise InputError(f"the premise of {who} returned {shown(returned)}; it must return True, False or a list")
    return all(_is_met(who, each) for each in returned) if is_list(returned) else bool(returned)


def _judge(who: str, part: object, name: str, game: Game) -> _Verdict:
    if isinstance(part, Refutation):
        return _Verdict(str(part.reason), part.bounded if _is_bounded(part.bounded) else None)
    if isinstance(part, bool | np.bool_):
        return _Verdict(None if part else f"{'this part' if name else 'its check'} is false there")
    if not _is_bounded(part):
        raise InputError(f"{who} returned {shown(part)}; it must return True, False or (value, bound)")
    value, bound = part
    if value <= bound:
        return _Verdict(None, part)
    # Against 0, a difference has lost the size of its terms, which are taken to be ratios or the game's errors.
    usual = 0.0 if value and bound else max(1.0, *map(abs, game.source.floats(game.checked("local"))))
    if is_at_most(value, bound, usual):
        return _Verdict(None, (bound, bound))
    return _Verdict(f"{written(value, bound)} is over the bound {written(bound, value)}", part)


def _keep_if_closest(name: str, bounded: Bounded, bounds: dict[str, Bounded]) -> None:
    if name not in bounds or closeness(*bounded) > closeness(*bounds[name]):
        bounds[name] = bounded


def _is_bounded(part: object) -> TypeGuard[Bounded]:
    if not isinstance(part, tuple) or len(part) != 2:
        return False
    if any(isinstance(number, bool) for number in part):
        return False
    # Only NaN differs from itself. `math.isnan` would overflow on a large fraction.
    return all(isinstance(number, numbers.Real) and number == number for number in part)


def written(value: Fraction | float, rival: Fraction | float = math.nan) -> str:
    """A decimal with enough digits to tell it from a rival, beside its fraction if that is short."""
    digits = _FEWEST_DIGITS
    while digits < _MOST_DIGITS and f"{float(value):.{digits}g}" == f"{float(rival):.{digits}g}":
        digits += 1
    rounded = f"{float(value):.{digits}g}"
    exact = str(value)
    is_short_fraction = "/" in exact and len(exact) < _LONGEST_FRACTION_SHOWN
    return f"{exact} = {rounded}" if is_short_fraction else rounded


class _ExactView:
    """A game that answers in `Exact` fractions where it would round, so that a check's arithmetic is exact too."""

    def __init__(self, game: Game) -> None:
        self._game = game
        self.r = self.exact_r = exactly(game.exact_r)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._game, name)

    def errors(self, partition: Grouping, *, exact: bool = True) -> Vector:
        errors: Vector = exactly(self._game.errors(partition, exact=True))
        return errors

    def cost(self, partition: Grouping, *, exact: bool = True) -> Any:
        return exactly(self._game.cost(partition, exact=True))

    def price_of_anarchy(self, notion: str = "individual") -> Any:
        return exactly(self._game.prices(notion).anarchy)

    def price_of_stability(self, notion: str = "individual") -> Any:
        return exactly(self._game.prices(notion).stability)

    def fairness(self, coalition: Iterable[int | str] | None = None) -> Fairness:
        rounded = self._game.fairness(coalition)
        errors = tuple(map(exactly, self._game.source.exactly(rounded.coalition)))
        ratio = math.nan if min(errors) < 0 else ratio_of(max(errors), min(errors))
        unrounded: Any = egalitarian_bound(Exact(max(rounded.sizes)), self.r, 1)
        # A claim is about the bound that the game gives, so only its rounding may be undone.
        bound = unrounded if float(unrounded) == rounded.bound else rounded.bound
        return replace(rounded, errors=errors, ratio=exactly(ratio), bound=bound)
