"""The advice for real sites: each one's estimate and gain, the game among them, and the back-test."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from sim.model.partition import Partition
from sim.sites.advice.arrangement import BestArrangement, arrange, optimum, site_game
from sim.sites.advice.backtest import backtest
from sim.sites.advice.estimates import site_estimates
from sim.sites.advice.estimation import Estimate, estimate_from
from sim.sites.advice.fits import SiteFits
from sim.sites.data.records import SiteRecords
from sim.theory.errors import coalition_errors
from sim.theory.weights import COARSE, FINE, LOCAL, UNIFORM, WEIGHTINGS, coalition_shares, pool_error, pool_terms

# The name of uniform federation within the best arrangement's coalitions, beside those of the methods.
OPTIMAL = "optimal"


class OptimumAt(NamedTuple):
    r: float
    partition: Partition | None


class GameAdvice(NamedTuple):
    """The game among the fitted sites, and its optimum at the ends of r's interval."""

    best: BestArrangement
    at_low_r: OptimumAt
    at_high_r: OptimumAt


@dataclass(frozen=True)
class Advice:
    """`sites` has a row for each site, and `coefficients` one for each site and term of a regression.

    There is a `game` if the fitted sites have sizes and are two or more. The back-test trains on `train` rows.
    """

    records: SiteRecords
    fits: SiteFits
    estimate: Estimate
    sites: pd.DataFrame
    coefficients: pd.DataFrame | None
    overall: float
    overall_interval: tuple[float, float]
    game: GameAdvice | None
    train: int
    backtest: pd.DataFrame | None


def advise(records: SiteRecords, fits: SiteFits, train: int, splits: int, seed: int) -> Advice:
    estimate = estimate_from(records, fits)
    sites, coefficients, overall, overall_interval = site_estimates(records, fits)
    game = None
    if len(fits.theta) >= 2:
        game = _game_advice(fits, estimate) if fits.has_sizes else None
        sites = sites.join(_theory(fits, estimate, game.best.optimal if game else None))
    tested = backtest(fits, estimate, train, splits, seed)
    return Advice(records, fits, estimate, sites, coefficients, overall, overall_interval, game, train, tested)


def _game_advice(fits: SiteFits, estimate: Estimate) -> GameAdvice:
    mu_e = estimate.mu_e
    at_low_r, at_high_r = (OptimumAt(r, optimum(fits, site_game(fits, mu_e, mu_e / r))) for r in estimate.r_interval)
    return GameAdvice(arrange(fits, site_game(fits, mu_e, estimate.sigma2)), at_low_r, at_high_r)


def _theory(fits: SiteFits, estimate: Estimate, optimal: Partition | None) -> pd.DataFrame:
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
