"""Estimate μ_e, σ² and r from real sites, and say where the model of sites fits them badly."""

import math
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from sim.sites.advice.fits import MOST_INFLATION, SiteFits, fit_sites
from sim.sites.data.cautions import quoted
from sim.sites.data.layout import make_layout
from sim.sites.data.records import SiteRecords, gather
from sim.sites.data.source import DataSource
from sim.support.numeric import Flags

_FEW_SITES = 10
_SKEWED = 2


@dataclass(frozen=True)
class Estimate:
    """How much real sites differ, and how noisy their records are.

    Attributes
    ----------
    mu_e, sigma2 : float
        The variance within sites, and between them. In regression `sigma2` is that of each whitened coefficient.
    r : float
        mu_e / sigma2, which is `math.inf` where the sites differ no more than chance explains.
    r_interval : (float, float)
        Wald's 95% interval, widened to hold `r` if need be. Given standard errors, `mu_e`, `r` and this are NaN.
    rows_used, sites : int
    left_out : dict
        The number of rows left out for each reason.
    sigma2_interval : (float, float)
        r's interval as one for `sigma2`.
    event : str or None
        What a yes/no outcome counted as the event.
    warnings : list of str
        Signs that the data were misread, or that the model fits them badly. They are the command's.
    patients : int or None
        With `patient`, the number of people. One who was seen at two sites counts at each.
    """

    mu_e: float
    sigma2: float
    r: float
    r_interval: tuple[float, float]
    rows_used: int
    sites: int
    left_out: dict[str, int]
    sigma2_interval: tuple[float, float] = (math.nan, math.nan)
    event: str | None = None
    warnings: list[str] = field(default_factory=list)
    patients: int | None = None


def estimate(
    data: DataSource,
    site: str | None = None,
    outcome: str | None = None,
    *,
    features: Iterable[str] | None = None,
    adjust: Iterable[str] | None = None,
    categories: Iterable[str] | None = None,
    positive: str | float | Iterable[str | float] | None = None,
    patient: str | None = None,
    summary: Iterable[str] | Mapping[str, str | float] | None = None,
    missing: Iterable[str | float] | None = None,
    columns: Iterable[str] | None = None,
    decimal: str | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
) -> Estimate:
    """Estimate μ_e and σ² by REML, and r with Wald's interval. Nothing is written, so every site is kept.

    Parameters
    ----------
    data : DataFrame, path or list of paths
    site : str, optional
        The column that names each row's site. Without it, each file is a site.
    outcome : str
        The column to learn: numbers, or two values such as yes and no.
    features : list of str, optional
        Columns on which to regress the outcome, with coefficients that differ by site.
    adjust : list of str, optional
        Columns of case mix, whose slopes all sites share.
    categories : list of str, optional
        Columns whose numbers are codes. A column of words is a category anyway.
    positive : optional
        The outcome's value, or a list of values, that counts as the event.
    patient : str, optional
        The column that says which rows are one person's. A person then counts once, by the mean of their rows.
        "none" says that the rows are independent.
    summary : list or dict, optional
        In place of `outcome`: the columns of each site's count, mean and standard deviation; or a dict
        from roles to columns. The roles are n, mean and se; n and events; events and exposure; estimate with se,
        with variance, or with low and high; or ratio, low and high. Low and high may name one column. They end a
        95% interval, unless `level` gives another, such as 0.9.
    missing : list, optional
        More values that mean missing. A number applies to the outcome, and "age:-99" to that column.
    columns, decimal, sheet, encoding : optional
        The column names of a file with no header, its decimal mark, a workbook's sheet, and a text's encoding.

    Returns
    -------
    Estimate
    """
    layout = make_layout(
        site, outcome, summary, positive, features=features, adjust=adjust, categories=categories, missing=missing,
        columns=columns, decimal=decimal, sheet=sheet, encoding=encoding, patient=patient,
    )  # fmt: skip
    records = gather(data, layout)
    found = estimate_from(records, fit_sites(records))
    return replace(found, warnings=[*found.warnings, *records.cautions.confidential])


def estimate_from(records: SiteRecords, fits: SiteFits) -> Estimate:
    model = fits.model
    noise = model.mu_e
    # Wald's interval weighs the sites otherwise than REML does, and can miss its estimate.
    least = min(model.interval[0], model.ratio)
    most = max(model.interval[1], model.ratio)

    def as_r(g: float) -> float:
        if not fits.has_sizes:
            return math.nan
        return 1 / g if g else math.inf

    return Estimate(
        mu_e=noise if fits.has_sizes else math.nan,
        sigma2=float(model.ratio * noise),
        r=as_r(model.ratio),
        r_interval=(as_r(most), as_r(least)),
        rows_used=int(fits.n.sum()) if fits.has_sizes and records.layout.summary else len(records.rows.site),
        sites=len(fits.n),
        left_out=records.rows.left_out,
        sigma2_interval=(float(least * noise), float(most * noise)),
        event=records.event,
        warnings=list(cautions(records, fits)),
        patients=None if records.layout.patient is None else len(records.site),
    )


def cautions(records: SiteRecords, fits: SiteFits) -> Iterator[str]:
    """None of these quotes a cell."""
    yield from records.cautions.misleading
    yield from records.cautions.warnings
    if records.event is None and not records.layout.summary:
        yield from _skew(records, fits)
    if records.event is not None and records.layout.features:
        yield (
            "with features, a yes/no outcome is fitted by a straight line, cut off at 0 and 1, which can invent "
            "differences between sites. To compare rates at one case mix, give the columns as adjust."
        )
    yield from _of_sites(records, fits)


def _those(names: list[str], chosen: Flags) -> str:
    return quoted([names[k] for k in np.flatnonzero(chosen)])


def _of_sites(records: SiteRecords, fits: SiteFits) -> Iterator[str]:
    names = fits.names
    if len(names) < _FEW_SITES:
        what = "r" if fits.has_sizes else "their spread"
        yield f"only {len(names)} sites show how sites differ, so {what} is rough. Go by its interval."
    if not fits.model.interval[1]:
        yield "the sites are more alike than chance allows. Do they share records, or were they standardised?"
    is_exposed = (fits.n <= 2) | ((fits.df > 0) & (fits.squares <= 1e-20 * fits.squares.sum()))
    if records.event is not None:
        is_exposed |= np.isin(fits.means, (0, 1))
    if fits.has_sizes and is_exposed.any():
        yield (
            f"the figures give away every record at {_those(names, is_exposed)}, where the records are all alike or "
            "no more than two. Mind who sees this report."
        )
    if not fits.fitted.all():
        yield (
            f"{(~fits.fitted).sum():,} of {len(names):,} sites cannot be fitted alone: {_those(names, ~fits.fitted)}. "
            f"They inform r and get a blended estimate, but are not players in the game. A site needs {fits.dim + 2} "
            f"rows, and features that vary enough to keep its sampling variance within {MOST_INFLATION} times "
            "the formula's."
        )


def _skew(records: SiteRecords, fits: SiteFits) -> Iterator[str]:
    gaps = records.y - fits.means[records.site]
    squares = gaps**2
    skewness = (squares * gaps).mean() / squares.mean() ** 1.5
    if abs(skewness) > _SKEWED:
        logarithm_helps = skewness > 0 and records.y.min() > 0 and len(np.unique(records.y)) > 2
        remedy = " Its logarithm may serve better." if logarithm_helps else ""
        yield (
            f"the outcome is very skewed (skewness {skewness:.1f}), "
            f"so a few records sway the estimates and r's interval is too narrow.{remedy}"
        )
