"""The claims of the Fairness paper. A game's players form one coalition."""

import itertools
import math
from collections.abc import Iterator
from typing import Any

from gmpy2 import mpq

from sim.claims.claim import AnyClaim, Claim, Construction, formulas
from sim.claims.games import Instance, instance
from sim.claims.proving import proofs
from sim.game.errors.by_size import ErrorsBySize
from sim.game.game import Game
from sim.theory.errors import egalitarian_bound

_BOTH = ("uniform", "fine")
_VANISHING = 10**30


def _bound(game: Game) -> float:
    """The very bound that users are given."""
    bound = game.fairness().bound
    return math.nan if bound is None else bound


def egalitarian(game: Game) -> dict[str, Any]:
    """Both floats are rounded from fractions, which keeps their order."""
    found = game.fairness()
    return {game.method: found.bound is not None and (found.ratio, found.bound)}


def pair_ratio(errors: ErrorsBySize, small: Any, large: Any) -> mpq:
    """err_s/err_l when the two are alone together."""
    return errors.beside(small, errors.pool([large])) / errors.beside(large, errors.pool([small]))


def tight() -> Iterator[tuple[Instance, bool, str]]:
    for power, c, method in itertools.product((1, 3, 6), (1, 5), _BOTH):
        r = 100 * 10**power * c
        game = instance([1, c * r], r)
        solved = Game(*game, method=method)
        gap = _bound(solved) - float(pair_ratio(formulas(solved), *game.sizes))
        yield game, 0 <= gap < 10**-power, f"{method} comes within {gap:.2g} of {_bound(solved):g}"


def modular(game: Game) -> dict[str, Any]:
    """The pair's ratio is compared at the game's own sizes, and one record to either side."""
    errors, sizes = formulas(game), sorted(set(game.sizes))
    inside, (s, *_, large) = errors.coalition(game.sizes), sizes * 2
    alone = {pair: pair_ratio(errors, *pair) for pair in itertools.combinations(sizes, 2)}
    ratio = pair_ratio(errors, s, large)
    limit = egalitarian_bound(mpq(large), errors.mu_e, errors.bias)
    return {
        "1: the smaller has the larger error": all(inside[a] >= inside[b] for a, b in alone),
        "2: others only even a pair out": all(inside[a] / inside[b] <= alone[a, b] for a, b in alone),
        "3: the ratio does not fall with n_l": pair_ratio(errors, s, large + 1) >= ratio
        and all(alone[s, a] <= alone[s, b] for a, b in itertools.pairwise(sizes[1:])),
        "4: the ratio does not rise with n_s": (s == large or pair_ratio(errors, s + 1, large) <= ratio)
        and all(alone[a, large] >= alone[b, large] for a, b in itertools.pairwise(sizes[:-1])),
        "5: the ratio tends to 1 + 2 n_l / r": abs(pair_ratio(errors, errors.bias / _VANISHING, large) - limit) < 1e-12,
    }


def _classes(game: Game) -> set[Any]:
    return set(game.fairness().pairs.values())


def uniform_any() -> Iterator[tuple[Instance, bool, str]]:
    for large, wanted in ((20, "sub-proportional"), (30, "proportional"), (40, "super-proportional")):
        game = instance([6, large], 10)
        (found,) = _classes(Game(*game))
        yield game, found == wanted, found


def _unequal(game: Game) -> bool:
    return len(set(game.sizes)) > 1


CLAIMS: list[AnyClaim] = [
    Claim(
        "fairness.egalitarian",
        egalitarian,
        statement="Uniform and fine: with sizes up to c·r, no error in a coalition is over 2c + 1 times another.",
        methods=_BOTH,
        proof=proofs.egalitarian,
    ),
    Construction("fairness.tight", tight, "The bound 2c + 1 is approached to within any ε."),
    Claim(
        "fairness.modular",
        modular,
        _unequal,
        "Uniform and fine federation have the five properties of modularity.",
        methods=_BOTH,
        proof=proofs.modular,
    ),
    Claim(
        "fairness.local_proportional",
        lambda game: _classes(game) == {"proportional"},
        statement="Local learning is exactly proportional.",
        methods=("local",),
        proof=proofs.local_proportional,
    ),
    Claim(
        "fairness.fine_subproportional",
        lambda game: "super-proportional" not in _classes(game),
        statement="Fine federation is never super-proportional.",
        methods=("fine",),
        proof=proofs.fine_subproportional,
    ),
    Construction("fairness.uniform_any", uniform_any, "Uniform federation can fall in each of the three classes."),
    Claim(
        "fairness.rational_subproportional",
        lambda game: "super-proportional" not in _classes(game),
        lambda game: game.deviation("grand", "rational") is None,
        "An individually rational uniform coalition is never super-proportional.",
        proof=proofs.rational_subproportional,
    ),
]
