"""Columns that mean something else at some site, and features that give the outcome away."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from sim.sites.data.cautions import quoted
from sim.sites.data.table import Column
from sim.support.checks import shown
from sim.support.numeric import Floats, Ints

_MOST_CODES = 10
_LEAST_ROWS = 8
# A code is missed only if it is this common elsewhere, and its absence this unlikely.
_COMMON = 0.25
_UNLIKELY = 1e-9
# Another unit changes an amount by at least this factor, and sets a site so many standard deviations apart.
_LEAST_FACTOR = 1.5
_APART = 3
_SPREAD_FACTOR = 15
_LEAST_FOR_A_COPY = 30


def mismatch(name: str, column: Column, site: Ints, names: list[str]) -> Iterator[str]:
    """A warning if some site has the column on another scale, or in another coding."""
    values = pd.Series(column).dropna()
    if values.nunique() <= _MOST_CODES:
        yield from _coding(name, values, site[values.index], names)
    elif isinstance(column, np.ndarray):
        yield from _scale(name, values, site[values.index], names)


def _coding(name: str, values: pd.Series, site: Ints, names: list[str]) -> Iterator[str]:
    codes, levels = pd.factorize(values, sort=True)
    counts = np.zeros((len(names), len(levels)))
    np.add.at(counts, (site, codes), 1)
    has = counts > 0
    elsewhere = counts.sum(axis=0) - counts
    lacked_share = (elsewhere * ~has).sum(axis=1) / elsewhere.sum(axis=1).clip(1)
    is_unlikely = (lacked_share >= _COMMON) & ((1 - lacked_share) ** counts.sum(axis=1) < _UNLIKELY)
    # Codes that the largest site, or this one, never uses beside the other's.
    largest = has[counts.sum(axis=1).argmax()]
    has_other_codes = (has & ~largest).any(axis=1) & (largest & ~has).any(axis=1) & (counts.sum(axis=1) >= _LEAST_ROWS)
    texts = [level if isinstance(level, str) else f"{level:.15g}" for level in levels]
    is_pair = has.sum(axis=1) == 2
    is_odd = has_other_codes & is_pair & (largest.sum() == 2)
    is_odd |= ~(has & largest).any(axis=1) & (has.sum(axis=1) > 1) & is_unlikely
    if pd.api.types.is_numeric_dtype(values):
        # A yes or no where the others have a grade.
        is_odd |= is_pair & is_unlikely & has[:, :2].all(axis=1)
    if is_odd.any():
        first = int(is_odd.argmax())
        own = ", ".join(np.compress(has[first], texts))
        usual = ", ".join(np.compress(has[~is_odd].any(axis=0), texts))
        yield (
            f"{shown(name)} seems to be coded otherwise at {_those(names, is_odd)}: it has the values {own} there, "
            f"and {usual} elsewhere. Give every site one coding."
        )


def _scale(name: str, values: pd.Series, site: Ints, names: list[str]) -> Iterator[str]:
    by_site = values.groupby(site)
    sites = by_site.agg(["size", "median", "std"])
    sites = sites[sites["size"] >= _LEAST_ROWS]
    if len(sites) < 2:
        return
    # The site of the middle row, when the sites are in the order of their medians.
    ordered = sites.sort_values("median")
    usual = ordered[ordered["size"].cumsum() >= ordered["size"].sum() / 2].iloc[0]
    gap = abs(sites["median"] - usual["median"])
    is_odd = gap > _APART * np.sqrt(sites["std"] * usual["std"])
    is_odd &= _differ_by(sites["median"], usual["median"], _LEAST_FACTOR) & (values.min() >= 0)
    if len(sites) >= 5:
        is_odd &= gap > 5 * gap.median()
    has_other_spread = _differ_by(sites["std"], usual["std"], _SPREAD_FACTOR)
    if has_other_spread.any():
        is_varied = by_site.nunique()[sites.index] >= _LEAST_ROWS
        is_odd |= has_other_spread & is_varied & is_varied[usual.name]
    if is_odd.any():
        odd = sites[is_odd]
        first = odd.iloc[0]
        yield (
            f"{shown(name)} seems to be on another scale at {quoted([names[k] for k in odd.index])}: "
            f"{first['median']:.3g} ± {first['std']:.2g} (median and standard deviation), against "
            f"{usual['median']:.3g} ± {usual['std']:.2g} at {shown(names[usual.name])}. Are the units the same?"
        )


def _differ_by(values: pd.Series, usual: float, factor: float) -> pd.Series:
    return (values > factor * usual) | (usual > factor * values)


def _those(names: list[str], chosen: np.ndarray) -> str:
    return quoted([names[k] for k in np.flatnonzero(chosen)])


def copy_of_outcome(name: str, column: Column, outcome: str, y: Floats, is_class: bool) -> Iterator[str]:
    """A warning if this feature alone all but settles the outcome."""
    values = pd.Series(column)
    if len(y) >= _LEAST_FOR_A_COPY and (_settles_class(values, y) if is_class else _settles_number(values, y)):
        yield (
            f"{shown(name)} looks like a copy of the outcome {shown(outcome)}, or something known only after it: "
            "it gives the outcome away. If so, choose the columns without it."
        )


def _settles_class(values: pd.Series, y: Floats) -> bool:
    """By its few values, by being missing, or by a threshold."""
    misses_of_a_guess = len(y) - pd.Series(y).value_counts().max()
    if misses_of_a_guess < 5:
        return False
    candidates = [values.isna().to_numpy()]
    if values.nunique() <= len(y) / 10:
        candidates.append(pd.factorize(values)[0])
    if pd.api.types.is_numeric_dtype(values):
        candidates += [(values >= values[y == label].min()).to_numpy() for label in np.unique(y)[[0, -1]]]
    hits = (pd.Series(y).groupby([groups, y]).size().groupby(level=0).max().sum() for groups in candidates)
    return bool(len(y) - max(hits) <= misses_of_a_guess / 50)


def _settles_number(values: pd.Series, y: Floats) -> bool:
    """By rising or falling with it, or by words that stand for its values."""
    known = values.notna().to_numpy()
    if known.sum() < _LEAST_FOR_A_COPY or values.nunique() < 2 or np.ptp(y[known]) == 0:
        return False
    if pd.api.types.is_numeric_dtype(values):
        ranks = values[known].rank(), pd.Series(y[known]).rank()
        return bool(abs(np.corrcoef(*ranks)[0, 1]) > 0.999)
    return bool(values.nunique() <= len(y) / 10 and pd.Series(y).groupby(values, observed=True).nunique().max() == 1)
