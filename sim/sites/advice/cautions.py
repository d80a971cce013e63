"""Signs that the model fits a user's data badly."""

import re
from collections import Counter
from collections.abc import Iterator

import numpy as np
from scipy.special import chdtrc

from sim.sites.advice.fits import MOST_INFLATION, SiteFits
from sim.sites.data.records import Records, Rows
from sim.sites.data.table import level_key
from sim.support.checks import shown
from sim.support.numeric import Floats
from sim.support.tables.columns import folded
from sim.support.tables.numbers import MISSING

_FEW_SITES, _ENOUGH_FOR_A_VARIANCE, _UNEQUAL, _SKEWED = 10, 4, 4, 2
# 0, -1, -9, and runs such as 99, -999999, 9998, 777 or 999.9.
_CODE = re.compile(r"0|-[1-9]|-?(9+[0-9]|8{2,}|7{2,}|6{3,})(\.9+)?")


def cautions(records: Records, fits: SiteFits) -> list[str]:
    layout, measured = records.layout, records.event is None
    main = layout.main
    found = list(piles({main: records.numbers[main]} if layout.summary else records.numbers, main))
    found += _skew(records, fits) if measured and not layout.summary else ()
    found += [*of_rows(records.rows, layout.site), *_of_sites(fits, measured)]
    return found + list(_variances(fits) if measured and fits.has_sizes else ())


def some(names: list[str]) -> str:
    return ", ".join(map(shown, names[:5])) + (f" and {len(names) - 5:,} more" if len(names) > 5 else "")


def of_rows(rows: Rows, column: str | None) -> Iterator[str]:
    """Signs that the rows were not read as they were meant."""
    if rows.passed_over:
        yield f"the folder also holds {some(rows.passed_over)}, which is not a table and was not read."
    if rows.emptied:
        yield f"no row is usable at {some(rows.emptied)}, so the advice leaves that out."
    if (lost := sum(rows.left_out.values())) > (lost + len(rows.site)) / 5:
        yield "over a fifth of the rows were left out. If they differ from the rest, so will the true answer."
    if alike := _alike(rows.names):
        yield f"these names look alike, and are taken as different sites: {some(alike)}."
    for name, levels in rows.levels.items():
        if alike := _alike(levels):
            yield f"these values of {shown(name)} look alike, and are taken as different categories: {some(alike)}."
    for name in (name for name in rows.names if column and folded(name) in MISSING):
        yield (
            f"{shown(name)} is taken as a site's name. If it means that the site is missing, "
            f"add missing=[{column}:{name}]."
        )


def _alike(names: list[str]) -> list[str]:
    """Those that differ from another only in case, spacing, a last stop or comma, or how a number is written."""
    keys = [level_key(name.rstrip(".,;: ")) for name in names]
    counts = Counter(keys)
    return [name for name, key in zip(names, keys, strict=True) if counts[key] > 1]


def _of_sites(fits: SiteFits, measured: bool) -> Iterator[str]:
    names, what = np.array(fits.names, dtype=object), "r" if fits.has_sizes else "their spread"
    if len(names) < _FEW_SITES:
        yield f"only {len(names)} sites show how sites differ, so {what} is rough. Go by its interval."
    if not fits.model.interval[1]:
        yield "the sites are more alike than chance allows. Do they share records, or were they standardised?"
    if fits.has_sizes and (single := fits.n == 1).any():
        yield (
            f"sites of one row say nothing of their own noise: {some(list(names[single]))}. Their means are withheld, "
            "though a reader could work them back from the blended estimates."
        )
    if not measured and (bare := (fits.n > 1) & np.isin(fits.means, (0, 1))).any():
        yield (
            f"the mean at {some(list(names[bare]))} is 0 or 1, which gives away every record there. "
            "Mind who sees this report."
        )
    if not fits.fitted.all():
        yield (
            f"{(~fits.fitted).sum():,} of {len(names):,} sites cannot be fitted alone: "
            f"{some(list(names[~fits.fitted]))}. "
            f"They inform r and get a blended estimate, but are not players in the game. A site needs {fits.dim + 2} "
            f"rows, and features that vary enough to keep its sampling variance within {MOST_INFLATION} times "
            "the formula's."
        )


def _variances(fits: SiteFits) -> Iterator[str]:
    """Bartlett's test, reported only where the spread is also large enough to matter."""
    enough = fits.df >= _ENOUGH_FOR_A_VARIANCE
    df, variance = fits.df[enough], fits.squares[enough] / fits.df[enough]
    names = np.array(fits.names, dtype=object)[fits.fitted]
    varies = fits.squares > 1e-20 * fits.model.residual[0]
    if (constant := ~varies & (fits.df >= 2)).any():
        yield (
            f"the outcome never varies at {some(list(names[constant]))}, "
            "so the mean gives away every record there. Is it a code for missing?"
        )
    flat = ~varies[enough]
    df, variance = df[~flat], variance[~flat]
    if len(df) > 1 and variance.max() > _UNEQUAL * variance.min():
        statistic = df @ np.log(df @ variance / df.sum() / variance)
        if chdtrc(len(df) - 1, statistic) < 0.001:
            yield (
                f"the sites' variances are very unequal (up to {variance.max() / variance.min():,.0f}-fold), and "
                "the theory takes them to be the same. The view of these named sites allows for that."
            )


def piles(columns: dict[str, Floats], outcome: str | None) -> Iterator[str]:
    """A usual code far from the other values, any value very far from them, or one far more common than any other."""
    for name, column in columns.items():
        values, counts = np.unique(column := column[~np.isnan(column)], return_counts=True)
        if len(values) < 3:
            continue
        second, first = np.sort(counts)[-2:]
        piled = [values[counts.argmax()]] if first >= max(5 * second, len(column) / 20) and len(values) > 10 else []
        # Several codes may be in use, such as -998 and -999, and would hide each other.
        ends = [value for value in (*values[:3], *values[-3:]) if _CODE.fullmatch(f"{value:.15g}")]
        for value in (*ends, values[0], values[-1]):
            rest = column[~np.isin(column, [value, *ends])]
            if len(np.unique(rest)) > 1 and not rest.min() < value < rest.max():
                far = (3 if len(values) >= 5 else 20) if value in ends else 50
                piled += [value] if abs(rest - value).min() > far * rest.std() else []
        for value in dict.fromkeys(piled):
            yield (
                f"{name} is {value:.15g} in {(column == value).sum():,} of {len(column):,} rows, which stands out. If "
                f"that is a code for missing, add missing=[{'' if name == outcome else f'{name}:'}{value:.15g}]; "
                "it can "
                "change the advice entirely."
            )


def _skew(records: Records, fits: SiteFits) -> Iterator[str]:
    gaps = records.y - fits.means[records.rows.site]
    if abs(skew := (gaps**3).mean() / (gaps**2).mean() ** 1.5) > _SKEWED:
        remedy = " Its logarithm may serve better." * bool(
            skew > 0 and records.y.min() > 0 and len(np.unique(records.y)) > 2
        )
        yield (
            f"the outcome is very skewed (skewness {skew:.1f}), "
            f"so a few records sway the estimates and r's interval is too narrow.{remedy}"
        )
