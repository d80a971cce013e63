"""The claims of the Fairness paper. A game's players form one coalition."""

import itertools
import math
from collections.abc import Iterator

from gmpy2 import mpq

from sim.claims.claim import AnyClaim, Claim, Construction, Witness, formulas
from sim.claims.games import instance
from sim.claims.outcome import Bounded, Refutation
from sim.claims.statements.shared import Ruling
from sim.game.concepts.fairness import Proportionality
from sim.game.errors.by_size import ErrorsBySize
from sim.game.game import Game
from sim.theory.errors import egalitarian_bound

_BOTH = ("uniform", "fine")
_VANISHING = 10**30


def _bound(game: Game) -> float:
    """The very bound that users are given."""
    bound = game.fairness().bound
    return math.nan if bound is None else bound


def egalitarian(game: Game) -> dict[str, Bounded | Ruling]:
    """Both floats are rounded from fractions, which keeps their order."""
    fairness = game.fairness()
    if fairness.bound is None:
        return {game.method: Refutation("sharesim gives no bound for this coalition")}
    return {game.method: (fairness.ratio, fairness.bound)}


def pair_ratio(errors: ErrorsBySize, small: mpq, large: mpq) -> mpq:
    """err_s/err_l when the two are alone together."""
    return errors.beside(small, errors.pool([large])) / errors.beside(large, errors.pool([small]))


def tight() -> Iterator[Witness]:
    for power, c, method in itertools.product((1, 3, 6), (1, 5), _BOTH):
        r = 100 * 10**power * c
        game = instance([1, c * r], r)
        solved = Game(*game, method=method)
        gap = _bound(solved) - float(pair_ratio(formulas(solved), *game.sizes))
        yield Witness(game, 0 <= gap < 10**-power, f"{method} comes within {gap:.2g} of {_bound(solved):g}")


def modular(game: Game) -> dict[str, bool]:
    """The pair's ratio is compared at the game's own sizes, and one record to either side. Not all are equal."""
    errors = formulas(game)
    sizes = sorted(set(game.sizes))
    small = sizes[0]
    large = sizes[-1]
    inside = errors.coalition(game.sizes)
    as_a_pair = {pair: pair_ratio(errors, *pair) for pair in itertools.combinations(sizes, 2)}
    ratio = as_a_pair[small, large]
    rises_with_large = [pair_ratio(errors, small, large + 1) >= ratio]
    rises_with_large += [as_a_pair[small, a] <= as_a_pair[small, b] for a, b in itertools.pairwise(sizes[1:])]
    falls_with_small = [pair_ratio(errors, small + 1, large) <= ratio]
    falls_with_small += [as_a_pair[a, large] >= as_a_pair[b, large] for a, b in itertools.pairwise(sizes[:-1])]
    limit = egalitarian_bound(mpq(large), errors.mu_e, errors.bias)
    near_the_limit = pair_ratio(errors, errors.bias / _VANISHING, large)
    return {
        "1: the smaller has the larger error": all(inside[a] >= inside[b] for a, b in as_a_pair),
        "2: others only even a pair out": all(inside[a] / inside[b] <= as_a_pair[a, b] for a, b in as_a_pair),
        "3: the ratio does not fall with n_l": all(rises_with_large),
        "4: the ratio does not rise with n_s": all(falls_with_small),
        "5: the ratio tends to 1 + 2 n_l / r": abs(near_the_limit - limit) < 1e-12,
    }


def _no_pair_is(game: Game, *kinds: Proportionality) -> Ruling:
    for (small, large), kind in game.fairness().pairs.items():
        if kind in kinds:
            return Refutation(f"the errors of players {small} and {large} are {kind}")
    return True


def uniform_any() -> Iterator[Witness]:
    for large, wanted in ((20, Proportionality.SUB), (30, Proportionality.EXACT), (40, Proportionality.SUPER)):
        game = instance([6, large], 10)
        (kind,) = Game(*game).fairness().pairs.values()
        yield Witness(game, kind == wanted, str(kind))


def _unequal(game: Game) -> bool:
    return len(set(game.sizes)) > 1


CLAIMS: list[AnyClaim] = [
    Claim(
        "fairness.egalitarian",
        egalitarian,
        statement="Uniform and fine: with sizes up to c·r, no error in a coalition is over 2c + 1 times another.",
        methods=_BOTH,
        share=0.3,
    ),
    Construction("fairness.tight", tight, "The bound 2c + 1 is approached to within any ε."),
    Claim(
        "fairness.modular",
        modular,
        _unequal,
        "Uniform and fine federation have the five properties of modularity.",
        methods=_BOTH,
        share=0.3,
    ),
    Claim(
        "fairness.local_proportional",
        lambda game: _no_pair_is(game, Proportionality.SUB, Proportionality.SUPER),
        statement="Local learning is exactly proportional.",
        methods=("local",),
        share=0.3,
    ),
    Claim(
        "fairness.fine_subproportional",
        lambda game: _no_pair_is(game, Proportionality.SUPER),
        statement="Fine federation is never super-proportional.",
        methods=("fine",),
        share=0.3,
    ),
    Construction("fairness.uniform_any", uniform_any, "Uniform federation can fall in each of the three classes."),
    Claim(
        "fairness.rational_subproportional",
        lambda game: _no_pair_is(game, Proportionality.SUPER),
        lambda game: game.deviation("grand", "rational") is None,
        "An individually rational uniform coalition is never super-proportional.",
        share=0.3,
    ),
]
