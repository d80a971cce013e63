"""Each site's own and blended estimate, and the overall one, with their intervals, in the outcome's own terms."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from sim.sites.advice.blended import blended, overall
from sim.sites.advice.fits import SiteFits
from sim.sites.advice.mixtures import TAILS
from sim.sites.advice.rates import BetaBinomial, GammaPoisson, Interval, RateModel
from sim.sites.data.cautions import quoted
from sim.sites.data.records import SiteRecords
from sim.sites.data.summaries import Z_95
from sim.support.numeric import Floats

# A mean of one row is a patient's record, and a mean and variance give both rows of two away.
_LEAST_FOR_MEAN = 2
LEAST_FOR_VARIANCE = 3
_COLUMNS = ("estimate", "estimate_low", "estimate_high")


class SiteEstimates(NamedTuple):
    """`sites` has a row for each site, and `coefficients` one for each site and term of a regression."""

    sites: pd.DataFrame
    coefficients: pd.DataFrame | None
    overall: float
    overall_interval: tuple[float, float]
    warnings: list[str]


def site_estimates(records: SiteRecords, fits: SiteFits) -> SiteEstimates:
    layout = records.layout
    # These are [estimate or low or high, site, term], and [estimate or low or high].
    values = np.array(blended(fits.model, fits.terms))
    values[:, :, 0] += fits.centre
    of_all = np.ravel(overall(fits.model)) + fits.centre
    rates = _rate_model(records, fits)
    if rates is not None and not layout.features and not layout.adjust:
        (low, high), (least, most) = rates.intervals()
        values[1, :, 0] = np.minimum(low, values[0, :, 0])
        values[2, :, 0] = np.maximum(high, values[0, :, 0])
        of_all[1:] = min(least, of_all[0]), max(most, of_all[0])
    warnings = _past_the_range(records, values[0, :, 0])
    values[:, :, 0] = _as_shown(records, values[:, :, 0])
    of_all = _as_shown(records, of_all)

    may_show = (fits.n >= _LEAST_FOR_MEAN) | (not fits.has_sizes)
    sites = pd.DataFrame({"site": fits.names, "n": fits.n.astype(np.int64) if fits.has_sizes else np.nan})
    sites["mean"] = np.where(may_show, _as_shown(records, fits.means), np.nan)
    if fits.dim == 1 and layout.adjust:
        sites["adjusted_mean"] = np.where(may_show, _as_shown(records, fits.centre + fits.theta[:, 0]), np.nan)
    sites = sites.assign(**dict(zip(_COLUMNS, values[:, :, 0], strict=True)))
    own_low, own_high = rates.exact_interval() if rates else _own_interval(records, fits)
    sites["own_low"] = np.where(may_show, own_low, np.nan)
    sites["own_high"] = np.where(may_show, own_high, np.nan)
    coefficients = None
    if fits.dim == 1:
        sites["own_weight"] = 1 - 1 / (1 + fits.model.ratio * fits.n)
    else:
        terms = ["at the average features", *records.x]
        coefficients = pd.DataFrame({"site": np.repeat(fits.names, fits.dim), "term": terms * len(fits.names)})
        coefficients = coefficients.assign(**dict(zip(_COLUMNS, values.reshape(3, -1), strict=True)))
    return SiteEstimates(sites, coefficients, float(of_all[0]), (float(of_all[1]), float(of_all[2])), warnings)


def _rate_model(records: SiteRecords, fits: SiteFits) -> RateModel | None:
    """With `patient`, a person's share of events counts as that part of one event."""
    columns = records.summary_table.columns
    if "exposure" in columns:
        return GammaPoisson(columns["events"], columns["exposure"])
    if records.event is None:
        return None
    return BetaBinomial(columns["events"] if columns else np.bincount(records.site, records.y).astype(float), fits.n)


def _as_shown(records: SiteRecords, values: Floats) -> Floats:
    """A ratio is blended as its logarithm. A straight line in the case mix can carry a rate past 0 or 1."""
    if "ratio" in records.layout.summary:
        return np.exp(values)
    return values if records.event is None else values.clip(0, 1)


def _past_the_range(records: SiteRecords, estimates: Floats) -> list[str]:
    is_past = abs(estimates - 0.5) > 0.5 + 1e-12
    if records.event is None or not is_past.any():
        return []
    sites = quoted([records.rows.names[k] for k in np.flatnonzero(is_past)])
    return [
        f"the model is a straight line, which puts the rate at {sites} outside 0 to 1. It is shown at that limit, "
        "and is rough: go by the site's own rate and interval as well."
    ]


def _own_interval(records: SiteRecords, fits: SiteFits) -> Interval:
    """That of each site's own mean: the one given, the normal one, or Student's from its own variance."""
    columns = records.summary_table.columns
    if "low" in columns:
        return columns["low"], columns["high"]
    if not fits.has_sizes:
        reach = Z_95 / np.sqrt(fits.n)
    else:
        squares = fits.squares if columns else np.bincount(records.site, (records.y - fits.means[records.site]) ** 2)
        df = np.where(fits.n >= LEAST_FOR_VARIANCE, fits.n - 1, np.nan)
        reach = stdtrit(df, TAILS[1]) * np.sqrt(squares / df / fits.n)
    return fits.means - reach, fits.means + reach
