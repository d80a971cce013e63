"""Signs that the model fits a user's data badly."""

import math
from collections import Counter
from collections.abc import Iterator

import numpy as np
from scipy.special import chdtrc

from sim.model.checks import shown
from sim.sites.columns import folded
from sim.sites.estimation import Estimate
from sim.sites.fits import MOST_INFLATION, SiteFits
from sim.sites.records import Records

_FEW_SITES, _ENOUGH_FOR_A_VARIANCE, _UNEQUAL, _SKEWED = 10, 4, 4, 2
_CODES = (0, -1, -9, -99, -999, -9999, 99, 999, 9999, 99999)


def cautions(records: Records, fits: SiteFits, found: Estimate) -> list[str]:
    of_values = [] if records.layout.summarised else [*_piles(records), *_skew(records, fits)]
    return [*of_values, *_of_sites(records, fits, found), *_variances(fits)]


def _some(names: list[str]) -> str:
    return ", ".join(map(shown, names[:5])) + (f" and {len(names) - 5:,} more" if len(names) > 5 else "")


def _of_sites(records: Records, fits: SiteFits, found: Estimate) -> Iterator[str]:
    names = np.array(fits.names, dtype=object)
    if records.emptied:
        yield f"no row is usable at {_some(records.emptied)}, so the advice leaves that out."
    if (lost := sum(records.left_out.values())) > (lost + len(records.values)) / 5:
        yield "over a fifth of the rows were left out. If they differ from the rest, so will the true answer."
    if len(fits.theta) < _FEW_SITES:
        yield f"only {len(fits.theta)} sites show how sites differ, so r is rough. Go by its interval."
    if math.isinf(found.r_interval[0]):
        yield "the sites are more alike than chance allows. Do they share records, or were they standardised?"
    if (single := fits.n == 1).any():
        yield (
            "sites of one row say nothing of their own noise, "
            f"and their means are withheld: {_some(list(names[single]))}."
        )
    if not fits.fitted.all():
        yield (
            f"{(~fits.fitted).sum():,} of {len(names):,} sites cannot be fitted, and have no weight in any model: "
            f"{_some(list(names[~fits.fitted]))}. A site needs {fits.dim + 2} rows, and features that vary "
            f"enough to keep its sampling variance within {MOST_INFLATION} times the formula's."
        )
    counts = Counter(map(folded, fits.names))
    if alike := [name for name in fits.names if counts[folded(name)] > 1]:
        yield f"these names differ only in case or spacing, and are taken as different sites: {_some(alike)}."


def _variances(fits: SiteFits) -> Iterator[str]:
    """Bartlett's test, reported only where the spread is also large enough to matter."""
    enough = fits.df >= _ENOUGH_FOR_A_VARIANCE
    names = np.array(fits.names, dtype=object)[fits.fitted][enough]
    df, variance = fits.df[enough], fits.squares[enough] / fits.df[enough]
    if (flat := variance <= 1e-20 * fits.squares.sum() / fits.df.sum()).any():
        yield f"the outcome never varies at {_some(list(names[flat]))}. Is its value there a code for missing?"
    df, variance = df[~flat], variance[~flat]
    if len(df) > 1 and variance.max() > _UNEQUAL * variance.min():
        statistic = df @ np.log(df @ variance / df.sum() / variance)
        if chdtrc(len(df) - 1, statistic) < 0.001:
            yield (
                f"the sites' variances are very unequal (up to {variance.max() / variance.min():,.0f}-fold), and "
                "the theory takes them to be the same. The view of these named sites allows for that."
            )


def _piles(records: Records) -> Iterator[str]:
    """A usual code far from every other value, or one value far more common than any other."""
    for k, name in enumerate(records.layout.values):
        column = records.values[:, k]
        values, counts = np.unique(column, return_counts=True)
        if len(values) < 5:
            continue
        second, first = np.sort(counts)[-2:]
        piled = [values[counts.argmax()]] if first >= max(5 * second, len(column) / 20) and len(values) > 10 else []
        for code in np.intersect1d(values[[0, -1]], _CODES):
            rest = column[column != code]
            piled += [code] if abs(rest - code).min() > 3 * rest.std() else []
        for value in dict.fromkeys(piled):
            yield (
                f"{name} is {value:g} in {(column == value).sum():,} of {len(column):,} rows, which stands out. If "
                f"that means missing, add missing=[{f'{name}:' if k else ''}{value:g}]; it can "
                "change the advice entirely."
            )


def _skew(records: Records, fits: SiteFits) -> Iterator[str]:
    gaps = records.values[:, 0] - fits.means[records.site]
    if abs(skew := (gaps**3).mean() / (gaps**2).mean() ** 1.5) > _SKEWED:
        yield (
            f"the outcome is very skewed (skewness {skew:.1f}), so a few records sway the estimates and r's "
            "interval is too narrow. Its logarithm may serve better."
        )
