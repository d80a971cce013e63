"""The advice for real sites: each one's own and blended estimate and its gain, with the game and the back-test."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import ndtri, stdtrit

from sim.sites.advice.arrangement import BestArrangement, arrange, theory_columns
from sim.sites.advice.backtest import backtest
from sim.sites.advice.estimation import Estimate, estimate_from
from sim.sites.advice.fits import SiteFits
from sim.sites.advice.means import mean_posterior
from sim.sites.advice.mixed import TAILS
from sim.sites.advice.rates import Binomial, rate_posterior
from sim.sites.data.records import SiteRecords
from sim.support.labels import Word
from sim.support.numeric import Floats

# A gain under this share of a site's error is not worth advice.
WORTH_NOTING = 0.01
_COLUMNS = ("estimate", "estimate_low", "estimate_high")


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


class Recommendation(Word):
    """The column `advice`."""

    FEDERATE = "federate"
    LITTLE_TO_GAIN = "little to gain"


class SiteEstimates(NamedTuple):
    """`sites` has a row for each site, and `coefficients` one for each site and term of a regression."""

    sites: pd.DataFrame
    coefficients: pd.DataFrame | None
    overall: float
    overall_interval: tuple[float, float]


def site_estimates(records: SiteRecords, fits: SiteFits) -> SiteEstimates:
    posterior = rate_posterior(fits.risk) if fits.risk else mean_posterior(fits)
    # [estimate or low or high, site, term]
    values = np.array(posterior.values)
    values[:, :, 0] = _as_shown(records, values[:, :, 0])
    sites = pd.DataFrame({"site": fits.names, "n": fits.n.astype(np.int64) if fits.has_sizes else np.nan})
    sites["mean"] = _as_shown(records, fits.means)
    if fits.dim == 1 and records.layout.adjust:
        sites["adjusted_mean"] = posterior.own
    sites[list(_COLUMNS)] = values[:, :, 0].T
    sites["own_low"], sites["own_high"] = _own_interval(records, fits)
    sites["own_weight"] = posterior.own_weight
    sites["gain"] = posterior.gain
    sites["chance_closer"] = posterior.chance_closer
    # A site with no fit of its own has no gain to state, and nothing but the blend to use.
    is_little = posterior.gain < WORTH_NOTING
    sites["advice"] = np.where(is_little, Recommendation.LITTLE_TO_GAIN.value, Recommendation.FEDERATE.value)
    overall, low, high = _as_shown(records, np.array(posterior.overall)).tolist()
    return SiteEstimates(sites, _coefficients(records, fits, values) if fits.dim > 1 else None, overall, (low, high))


def _coefficients(records: SiteRecords, fits: SiteFits, values: Floats) -> pd.DataFrame:
    terms = ["at the average features", *records.x]
    table = pd.DataFrame({"site": np.repeat(fits.names, fits.dim), "term": terms * len(fits.names)})
    table[list(_COLUMNS)] = values.reshape(3, -1).T
    return table


def _as_shown(records: SiteRecords, values: Floats) -> Floats:
    """A ratio is blended as its logarithm. A regression's straight line can carry a rate past 0 or 1."""
    if "ratio" in records.layout.summary:
        return np.exp(values)
    return values if records.event is None else values.clip(0, 1)


def _own_interval(records: SiteRecords, fits: SiteFits) -> tuple[Floats, Floats]:
    """That of each site's own mean: a rate's exact one, the given one, the normal one, or Student's."""
    if fits.risk:
        return fits.risk.exact_interval()
    if records.event is not None:
        return Binomial(np.bincount(records.site, records.y).astype(float), fits.n).exact_interval()
    if (summary := records.summary) and "low" in summary.columns and summary.level == 0.95:
        return summary.columns["low"], summary.columns["high"]
    if not fits.has_sizes:
        reach = ndtri(TAILS[1]) / np.sqrt(fits.n)
    else:
        is_summary = bool(records.layout.summary)
        squares = fits.squares if is_summary else np.bincount(records.site, (records.y - fits.means[records.site]) ** 2)
        df = np.where(fits.n > 1, fits.n - 1, np.nan)
        reach = stdtrit(df, TAILS[1]) * np.sqrt(squares / df / fits.n)
    return _as_shown(records, fits.means - reach), _as_shown(records, fits.means + reach)
