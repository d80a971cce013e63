"""Signs that the model of sites fits a user's data badly, or that the report gives records away."""

from collections.abc import Iterator

import numpy as np

from sim.sites.advice.fits import MOST_INFLATION, SiteFits
from sim.sites.data.cautions import quoted
from sim.sites.data.records import SiteRecords
from sim.support.numeric import Flags

_FEW_SITES = 10
_SKEWED = 2


def cautions(records: SiteRecords, fits: SiteFits) -> Iterator[str]:
    """None of these quotes a cell."""
    yield from records.misleading
    yield from records.warnings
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
