"""Try a "for all" claim on one game."""

import math
import numbers
from fractions import Fraction
from typing import NamedTuple, TypeGuard

import numpy as np

from sim.claims.claim import Claim
from sim.claims.games import Instance
from sim.claims.outcome import Bounded, Refutation
from sim.claims.subjects import Subject
from sim.game.concepts.answers import LimitError
from sim.game.game import Game, game_of
from sim.game.search.stable_shapes import DEFAULT_BUDGET
from sim.support import plugins
from sim.support.checks import InputError, shown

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
    who = f"claim {claim.id}"
    trial = None
    for method in claim.subjects:
        game = games.under(method)
        if claim.premise is not None and not plugins.invoke(who, claim.premise, game):
            continue
        result = plugins.invoke(who, claim.check_of_a_game, game)
        if result is None or (isinstance(result, dict) and not result):
            continue
        trial = trial or Trial(None, method, {})
        parts = result if isinstance(result, dict) else {"": result}
        for name, part in parts.items():
            fault = _judge(who, part, str(name), trial.bounds)
            if fault is not None and trial.fault is None:
                trial = Trial(f"{name}: {fault}" if str(name) else fault, method, trial.bounds)
    return trial


def _judge(who: str, part: object, name: str, bounds: dict[str, Bounded]) -> str | None:
    """What is wrong with one part of a check's result, if anything. A closer bound replaces that in `bounds`."""
    if isinstance(part, Refutation):
        if _is_bounded(part.bounded):
            _keep_if_closest(name, part.bounded, bounds)
        return str(part.reason)
    if isinstance(part, bool | np.bool_):
        return None if part else f"{'this part' if name else 'its check'} is false there"
    if not _is_bounded(part):
        raise InputError(f"{who} returned {shown(part)}; it must return True, False or (value, bound)")
    _keep_if_closest(name, part, bounds)
    value, bound = part
    return None if value <= bound else f"{written(value, bound)} is over the bound {written(bound, value)}"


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
