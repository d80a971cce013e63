"""Try a "for all" claim on one game, and shrink a counterexample."""

import numbers
from collections.abc import Callable, Iterator
from fractions import Fraction
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from sim.claims.claim import Claim
from sim.claims.games import Instance
from sim.game.concepts.answers import LimitError
from sim.game.game import Game, PlainGame
from sim.game.search.stable_shapes import DEFAULT_BUDGET
from sim.support import plugins
from sim.support.checks import InputError, listed, shown

_MOST_TRIES = 5000
# In a hurry, a game of over 12 players gets this many steps, which is some hundredths of a second.
_CROWDED_BUDGET = 10**6


class Trial(NamedTuple):
    """`fault` says what failed, and is None if nothing did. `bounds` holds each (value, bound) by name."""

    fault: str | None
    method: str
    bounds: dict[str, tuple[Any, Any]]


def solved(game: Instance, method: str, hurried: bool = False) -> Game:
    return Game(*game, method=method, budget=_CROWDED_BUDGET if hurried and len(game.sizes) > 12 else DEFAULT_BUDGET)


def attempt(claim: Claim, game_under: Callable[[str], Game]) -> Trial | None:
    """None if the game does not meet the premise, or is crowded and past a limit."""
    try:
        return _attempt(claim, game_under)
    except plugins.PluginError as error:
        if isinstance(error.__cause__, LimitError) and len(game_under("uniform").sizes) > 12:
            return None
        raise


def _attempt(claim: Claim, game_under: Callable[[str], Game]) -> Trial | None:
    trial, who = None, f"claim {claim.id}"
    for method in listed("methods", claim.methods):
        game = game_under(method)
        if claim.premise is not None and not plugins.invoke(who, claim.premise, game):
            continue
        if (result := plugins.invoke(who, claim.check, game)) is None:
            continue
        trial = trial or Trial(None, method, {})
        for name, part in result.items() if isinstance(result, dict) else [("", result)]:
            if (fault := _fault(who, part, str(name), trial.bounds)) is not None and trial.fault is None:
                trial = Trial(": ".join(filter(None, (str(name), fault))), method, trial.bounds)
    return trial


def _fault(who: str, part: Any, name: str, bounds: dict[str, tuple[Any, Any]]) -> str | None:
    if isinstance(part, bool | np.bool_):
        return None if part else "its check is false there"
    if not (isinstance(part, tuple) and len(part) == 2 and all(isinstance(x, numbers.Real) and x == x for x in part)):
        raise InputError(f"{who} returned {shown(part)}; it must return True, False or (value, bound)")
    value, bound = part
    if name not in bounds or closeness(value, bound) > closeness(*bounds[name]):
        bounds[name] = part
    return None if value <= bound else f"{_written(value)} is over the bound {_written(bound)}"


def closeness(value: Any, bound: Any) -> float:
    """How far a value is past its bound, as a share of it."""
    return float(value - bound) / (abs(float(bound)) or 1)


def _written(value: Any) -> str:
    text = str(value)
    return f"{text} = {float(value):.7g}" if "/" in text and len(text) < 40 else f"{float(value):.7g}"


def confirm(claim: Claim, game: Instance) -> Trial | None:
    """The trial again, with every partition and every move listed in fractions."""
    return attempt(claim, lambda method: PlainGame(*game, method=method))


def complexity(game: Instance) -> tuple[int, int, Fraction]:
    return len(game.sizes), game.r.denominator, sum(game.sizes) + game.r


def shrink(claim: Claim, game: Instance) -> Instance:
    """A counterexample from which no simple step leads to a simpler one."""
    tries = 0
    while tries < _MOST_TRIES:
        for simpler in _steps(game, claim.players[0]):
            if complexity(simpler) < complexity(game):
                tries += 1
                trial = attempt(claim, partial(solved, simpler, hurried=True))
                if trial is not None and trial.fault is not None:
                    game = simpler
                    break
        else:
            break
    ordered = Instance(tuple(sorted(game.sizes)), game.r)
    trial = confirm(claim, ordered)
    return ordered if trial is not None and trial.fault is not None else game


def _steps(game: Instance, fewest: int) -> Iterator[Instance]:
    sizes, r = game
    kinds, crowded = list(dict.fromkeys(sizes)), len(sizes) > 12
    for n in kinds if crowded else ():
        for count in (0, sizes.count(n) // 2):
            if len(left := tuple(m for m in sizes if m != n) + (n,) * count) >= fewest:
                yield Instance(left, r)
    for k in (map(sizes.index, kinds) if crowded else range(len(sizes))) if len(sizes) > fewest else ():
        yield Instance(sizes[:k] + sizes[k + 1 :], r)
    for target in (*range(1, 31), r / 10, r / 2, r - 1, r + 1):
        new = Fraction(max(round(target), 1))
        yield Instance(tuple(max(round(n * new / r), 1) for n in sizes), new)
        yield Instance(sizes, new)
    # In a crowded game, the players of a size shrink together.
    for k, n in ((sizes.index(n), n) for n in kinds) if crowded else enumerate(sizes):
        for smaller in (max(m, 1) for m in (1, n // 10, n // 2, n * 9 // 10, n - 2, n - 1)):
            yield Instance(tuple(smaller if j == k or (crowded and m == n) else m for j, m in enumerate(sizes)), r)
