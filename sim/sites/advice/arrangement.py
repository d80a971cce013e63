"""The papers' game among real sites: each one's errors and weights, and the best arrangement."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from sim.game.concepts.answers import Deviation, LimitError
from sim.game.game import Game
from sim.model.partition import Partition
from sim.sites.advice.estimation import Estimate
from sim.sites.advice.fits import SiteFits
from sim.theory.errors import coalition_errors
from sim.theory.weights import COARSE, FINE, LOCAL, UNIFORM, WEIGHTINGS, coalition_shares, pool_error, pool_terms

# The name of uniform federation within the best arrangement's coalitions, beside those of the methods.
OPTIMAL = "optimal"
_MOST_SEARCHED = 16
_MOST_PRICED = 14
_BUDGET = 2 * 10**8


@dataclass(frozen=True)
class BestArrangement:
    """Players are the fitted sites. `at_ends` has the optimum for each end of r's interval."""

    optimal: Partition | None = None
    deviation: Deviation | None = None
    price_of_anarchy: float | None = None
    left_out: list[str] = field(default_factory=list)
    at_ends: dict[float, Partition | None] = field(default_factory=dict)


def _optimum(fits: SiteFits, game: Game) -> Partition | None:
    """The greedy algorithm is not proved for regression, where only a few sites can be searched."""
    try:
        return game.optimal() if fits.dim == 1 or len(game.sizes) <= _MOST_SEARCHED else None
    except LimitError:
        return None


def arrange(fits: SiteFits, estimate: Estimate) -> BestArrangement:
    """Under uniform federation, as far as the game can be solved in a moment."""

    def game_at(sigma2: float) -> Game:
        return Game(fits.sizes.astype(int), None, sigma2, estimate.mu_e, task=fits.task, budget=_BUDGET)

    game = game_at(estimate.sigma2)
    optimal = _optimum(fits, game)
    if optimal is None:
        what = f"the optimal arrangement, which in regression is searched for up to {_MOST_SEARCHED} sites"
        return BestArrangement(left_out=[what])
    price = _price_of_anarchy(game)
    left_out = [f"the price of anarchy, which is searched for up to {_MOST_PRICED} sites"] if price is None else []
    at_ends = {r: _optimum(fits, game_at(estimate.mu_e / r)) for r in estimate.r_interval}
    return BestArrangement(optimal, game.deviation(optimal), price, left_out, at_ends)


def _price_of_anarchy(game: Game) -> float | None:
    try:
        return game.price_of_anarchy() if len(game.sizes) <= _MOST_PRICED else None
    except LimitError:
        return None


def theory_columns(fits: SiteFits, estimate: Estimate, optimal: Partition | None) -> pd.DataFrame:
    """Each site's errors and weights under the papers' methods, with REML's estimates taken as true."""
    n = fits.sizes
    e = fits.task.local_error(n, fits.model.mu_e)
    b = fits.dim * estimate.sigma2
    # Without sizes, only the fine weights are known.
    weightings = WEIGHTINGS.values() if fits.has_sizes else (LOCAL, FINE)
    rows = pd.DataFrame({f"{each.name}_error": coalition_errors(each, n, e, b) for each in weightings})
    if fits.has_sizes:
        errors = e.copy()
        homes = np.full(len(n), "alone" if optimal else "", dtype=object)
        groups = [list(coalition) for coalition in optimal or () if len(coalition) > 1]
        for number, group in enumerate(groups, 1):
            errors[group] = coalition_errors(UNIFORM, n[group], e[group], b)
            homes[group] = f"group {number}"
        if optimal:
            rows[f"{OPTIMAL}_error"] = errors
        rows["coalition"] = homes
        rows["uniform_weight"] = n / n.sum()
        coarse = coalition_shares(COARSE, n, e, b)
        rows["coarse_w"] = 1 - coarse.rest * n.sum() / coarse.mass
    fine = coalition_shares(FINE, n, e, b)
    rows["fine_own_share"] = fine.own
    rows["fine_pool_weight"] = fine.weight / fine.weight.sum()

    rows = rows.set_index(np.flatnonzero(fits.fitted)).reindex(range(len(fits.n)))
    if not fits.fitted.all():
        # A site with no fit of its own takes the others' pool as it is.
        for weighting in (UNIFORM, COARSE, FINE):
            weights, squares = pool_terms(weighting, n, e, b)
            rows.loc[~fits.fitted, f"{weighting.name}_error"] = pool_error(b, weights.sum(), squares.sum())
        rows.loc[~fits.fitted, ["uniform_weight", "fine_own_share", "fine_pool_weight"]] = 0.0
        rows.loc[~fits.fitted, "coalition"] = ""
    return rows
