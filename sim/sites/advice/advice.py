"""The advice for real sites: each one's estimate and gain, the game among them, and the back-test."""

from dataclasses import dataclass

import pandas as pd

from sim.sites.advice.arrangement import BestArrangement, arrange, theory_columns
from sim.sites.advice.backtest import backtest
from sim.sites.advice.estimates import site_estimates
from sim.sites.advice.estimation import Estimate, estimate_from
from sim.sites.advice.fits import SiteFits
from sim.sites.data.records import SiteRecords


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
    game: BestArrangement | None
    train: int
    backtest: pd.DataFrame | None


def advise(records: SiteRecords, fits: SiteFits, train: int, splits: int, seed: int) -> Advice:
    estimate = estimate_from(records, fits)
    sites, coefficients, overall, overall_interval = site_estimates(records, fits)
    game = None
    if len(fits.theta) >= 2:
        game = arrange(fits, estimate) if fits.has_sizes else None
        sites = sites.join(theory_columns(fits, estimate, game.optimal if game else None))
    tested = backtest(fits, estimate, train, splits, seed)
    return Advice(records, fits, estimate, sites, coefficients, overall, overall_interval, game, train, tested)
