"""Signs that the model of sites fits a user's data badly, or that the report gives records away."""

from collections.abc import Iterator

import numpy as np
from scipy.special import chdtrc

from sim.sites.advice.fits import MOST_INFLATION, SiteFits
from sim.sites.data.cautions import misread_rows, quoted, suspected_codes
from sim.sites.data.records import SiteRecords
from sim.support.numeric import Flags

_FEW_SITES = 10
_ENOUGH_FOR_A_VARIANCE = 4
_UNEQUAL_VARIANCES = 4
_SKEWED = 2


def misleading(records: SiteRecords) -> Iterator[str]:
    """The warnings that stand before the answer."""
    yield from records.misleading
    is_lopsided = records.summary_table.lopsided()
    if is_lopsided.any():
        is_ratio = "ratio" in records.layout.summary
        remedy = (
            "is no ratio, give it as estimate" if is_ratio else "is a ratio, such as a hazard ratio, give it as ratio"
        )
        scale = " on the log scale" if is_ratio else ""
        yield (
            f"the interval at {_those(records.rows.names, is_lopsided)} is lopsided{scale}, "
            f"so its standard error is a guess. If {records.layout.main} {remedy} in summary."
        )


def cautions(records: SiteRecords, fits: SiteFits) -> Iterator[str]:
    yield from misleading(records)
    layout = records.layout
    is_yes_no = records.event is not None
    # Of a summary, only the means are in the outcome's unit.
    numbers = {layout.main: records.numbers[layout.main]} if layout.summary else records.numbers
    if "exposure" not in layout.summary:
        yield from suspected_codes(numbers, layout.main)
    if not is_yes_no and not layout.summary:
        yield from _skew(records, fits)
    yield from misread_rows(records.rows, layout.site)
    yield from _of_sites(fits, is_yes_no)
    if not is_yes_no and fits.has_sizes:
        yield from _variances(fits)


def _those(names: list[str], chosen: Flags) -> str:
    return quoted([names[k] for k in np.flatnonzero(chosen)])


def _of_sites(fits: SiteFits, is_yes_no: bool) -> Iterator[str]:
    names = fits.names
    if len(names) < _FEW_SITES:
        what = "r" if fits.has_sizes else "their spread"
        yield f"only {len(names)} sites show how sites differ, so {what} is rough. Go by its interval."
    if not fits.model.interval[1]:
        yield "the sites are more alike than chance allows. Do they share records, or were they standardised?"
    has_one_row = fits.n == 1
    if fits.has_sizes and has_one_row.any():
        yield (
            f"sites of one row say nothing of their own noise: {_those(names, has_one_row)}. Their means are withheld, "
            "though a reader could work them back from the blended estimates."
        )
    is_unanimous = (fits.n > 1) & np.isin(fits.means, (0, 1))
    if is_yes_no and is_unanimous.any():
        yield (
            f"the mean at {_those(names, is_unanimous)} is 0 or 1, which gives away every record there. "
            "Mind who sees this report."
        )
    if not fits.fitted.all():
        yield (
            f"{(~fits.fitted).sum():,} of {len(names):,} sites cannot be fitted alone: {_those(names, ~fits.fitted)}. "
            f"They inform r and get a blended estimate, but are not players in the game. A site needs {fits.dim + 2} "
            f"rows, and features that vary enough to keep its sampling variance within {MOST_INFLATION} times "
            "the formula's."
        )


def _variances(fits: SiteFits) -> Iterator[str]:
    """Bartlett's test, reported only where the spread is also large enough to matter."""
    varies = fits.squares > 1e-20 * fits.model.residual.squares
    is_constant = ~varies & (fits.df >= 2)
    if is_constant.any():
        yield (
            f"the outcome never varies at {_those(fits.fitted_names, is_constant)}, "
            "so the mean gives away every record there. Is it a code for missing?"
        )
    tested = varies & (fits.df >= _ENOUGH_FOR_A_VARIANCE)
    df = fits.df[tested]
    variance = fits.squares[tested] / df
    if len(df) > 1 and variance.max() > _UNEQUAL_VARIANCES * variance.min():
        statistic = df @ np.log(df @ variance / df.sum() / variance)
        if chdtrc(len(df) - 1, statistic) < 0.001:
            yield (
                f"the sites' variances are very unequal (up to {variance.max() / variance.min():,.0f}-fold), and "
                "the theory takes them to be the same. The view of these named sites allows for that."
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
